test('program', executable('test-program', 'bundle.cpp', 'fold.cpp', 'frozen.cpp', 'occupancy.cpp',
    'spec_text.cpp', 'values.cpp',
    dependencies: [test_dep, core_dep, get_variable('cuda_headers', [])],
    override_options: test_options),
  depends: worker, suite: ['host', 'threads'], timeout: 300)
