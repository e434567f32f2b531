test('api', executable('test-api', 'arguments.cpp', 'builds.cpp', 'bundles.cpp', 'inputs.cpp',
    'jobs.cpp', 'line_info.cpp', 'shared_memory.cpp', 'specs.cpp', 'support.cpp',
    dependencies: [test_dep, jitkiln_dep], override_options: test_options),
  depends: worker, suite: ['host', 'threads'], timeout: 300)

test('exit-with-jobs', executable('exit-with-jobs', 'exit_with_jobs.c', dependencies: jitkiln_dep),
  depends: worker, suite: 'host')
