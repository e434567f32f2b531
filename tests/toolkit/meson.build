test('toolkit', executable('test-toolkit', 'search.cpp',
    dependencies: [test_dep, core_dep], override_options: test_options),
  suite: 'host')
