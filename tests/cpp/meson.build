test('cpp', executable('test-cpp', 'every_template.cpp', 'handles.cpp', 'names.cpp', 'values.cpp',
    dependencies: [test_dep, jitkiln_dep], override_options: test_options),
  suite: 'host', timeout: 120)
