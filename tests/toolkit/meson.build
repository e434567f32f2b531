test('toolkit', executable('test-toolkit', 'search.cpp',
    cuda_headers.found() ? ['declarations.cpp'] : [],
    dependencies: [test_dep, core_dep, cuda_headers], override_options: test_options),
  suite: 'host')
