# Its functions all have one type, which UBSan would hold against their callers.
threaded_nvrtc = shared_module('threaded-nvrtc', 'threaded_nvrtc.cpp', dependencies: [dl, threads],
  cpp_args: '-fno-sanitize=all')

failing_calls = []
foreach call : ['chdir', 'fstat64', 'fstatfs64', 'open64', 'read', 'stat64']
  failing_calls += '-Wl,--wrap=' + call
endforeach
failing_worker = executable('failing-worker', 'failing_worker.cpp',
  objects: worker.extract_all_objects(recursive: false),
  link_args: failing_calls, dependencies: core_dep, export_dynamic: true)

test('trace', executable('test-trace', 'reads.cpp', link_with: pool_rig,
    dependencies: [test_dep, core_dep], override_options: test_options),
  depends: [worker, failing_worker, threaded_nvrtc],
  suite: ['host', 'threads'],
  timeout: 600)
