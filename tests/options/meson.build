test('options', executable('test-options', 'options.cpp',
    dependencies: [test_dep, core_dep], override_options: test_options),
  suite: 'host')
