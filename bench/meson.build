# bench/run compiles these itself, against any installed tree. Here they are only kept building.
if cuda_headers.found()
  executable('bench', 'calls.cpp', 'kernels.cpp', 'launches.cpp', 'main.cpp', 'measure.cpp',
    'raw_launch.cpp', 'rebuilds.cpp', 'start.cpp', 'steps.cpp', 'struct_start.cpp',
    include_directories: include_directories('../tests'),
    dependencies: [jitkiln_dep, cuda_headers, threads],
    override_options: ['optimization=0'])
  executable('calls', 'languages/calls.c', dependencies: jitkiln_dep)
endif
