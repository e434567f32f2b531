test_toolkit = executable('test-toolkit', 'search.cpp',
    cuda_headers.found() ? ['declarations.cpp'] : [],
    dependencies: [test_dep, core_dep, cuda_headers], override_options: test_options)
test('toolkit', test_toolkit, suite: 'host')

foreach name, variables : {'new': {}, 'old': {'STANDIN_VERSION': '12080'}}
  test('toolkit-@0@-driver'.format(name), test_toolkit, args: '[driver]',
    env: variables + {'LD_LIBRARY_PATH': standin_folder}, depends: standin, suite: 'driver')
endforeach
