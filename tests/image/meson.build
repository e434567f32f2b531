test('image', executable('test-image', 'readers.cpp', 'reflection.cpp',
    link_with: [link_support, api_support], dependencies: [test_dep, jitkiln_dep, core_dep],
    override_options: test_options),
  depends: worker, suite: 'host', timeout: 600)
