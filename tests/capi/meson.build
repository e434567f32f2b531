test('capi', executable('test-capi', 'arguments.cpp',
    link_with: api_support, dependencies: [test_dep, jitkiln_dep],
    override_options: test_options),
  depends: worker, suite: 'host', timeout: 300)

test('exit-with-jobs', executable('exit-with-jobs', 'exit_with_jobs.c', dependencies: jitkiln_dep),
  depends: worker, suite: 'host')
