test('base', executable('test-base', 'base.cpp',
    dependencies: [test_dep, core_dep], override_options: test_options),
  suite: 'host')
