threaded_nvrtc = shared_module('threaded-nvrtc', 'threaded_nvrtc.cpp', dependencies: [dl, threads])

test('worker', executable('test-worker',
    'host.cpp', 'in_process.cpp', 'pool.cpp', 'precompiled.cpp', 'reads.cpp', 'resources.cpp',
    'rig.cpp', 'source_scan.cpp',
    dependencies: [test_dep, core_dep], override_options: test_options),
  depends: [worker, threaded_nvrtc],
  suite: 'host',
  timeout: 600)
