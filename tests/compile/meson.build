test('compile', executable('test-compile', 'inputs.cpp', 'names.cpp', 'reading.cpp', 'runs.cpp', 'support.cpp',
    'text.cpp',
    dependencies: [test_dep, core_dep], override_options: test_options),
  depends: worker, suite: 'host', timeout: 900)
