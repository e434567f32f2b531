test('types', executable('test-types', 'names.cpp', 'numbers.cpp', 'value_text.cpp', 'values.cpp',
    dependencies: [test_dep, core_dep],
    override_options: test_options),
  depends: worker, suite: 'host', timeout: 300)
