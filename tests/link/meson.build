link_support = static_library('link-support', 'kinds.cpp', link_with: api_support,
  dependencies: [test_dep, jitkiln_dep], override_options: test_options)
test('link', executable('test-link', 'archives.cpp', 'inputs.cpp', 'mistakes.cpp',
    link_with: [link_support, api_support], dependencies: [test_dep, jitkiln_dep], override_options: test_options),
  depends: worker, suite: 'host', timeout: 600)
