# A libcuda.so.1 for tests, which find it through LD_LIBRARY_PATH. standin.h describes it.
standin = shared_library('cuda',
  'contexts.cpp', 'control.cpp', 'devices.cpp', 'graphs.cpp', 'launches.cpp', 'libraries.cpp',
  'memory.cpp', 'streams.cpp',
  include_directories: include_directories('../..'),
  dependencies: core_dep,
  gnu_symbol_visibility: 'inlineshidden',
  link_args: ['-Wl,--exclude-libs,ALL', '-Wl,-z,nodelete'],
  soversion: '1')
standin_folder = meson.current_build_dir()
