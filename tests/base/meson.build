test('base', executable('test-base', 'base.cpp', 'executor.cpp', 'once_per_key.cpp',
    dependencies: [test_dep, core_dep], override_options: test_options),
  suite: ['host', 'threads'], timeout: 120)
