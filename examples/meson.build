demo = executable('demo', 'demo.c', dependencies: jitkiln_dep)
scale = executable('scale', 'scale.cpp', dependencies: jitkiln_dep,
  override_options: ['cpp_std=c++17'])
test('example-scale', scale, suite: 'gpu')
test('work queue example', executable('work_queue', 'work_queue.cpp', dependencies: jitkiln_dep),
  suite: 'gpu', depends: worker, timeout: 120)
test('heat example', executable('heat', 'heat.cpp', dependencies: jitkiln_dep),
  suite: 'gpu', depends: worker, timeout: 120)

subdir('blas')

mpi = dependency('mpi', language: 'c', required: false)
if mpi.found()
  mpi_ranks = executable('mpi_ranks', 'mpi_ranks.c', dependencies: [jitkiln_dep, mpi])
endif
