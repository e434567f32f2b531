test('binary', executable('test-binary', 'bundles.cpp', 'lookup.cpp',
    link_with: api_support, dependencies: [test_dep, jitkiln_dep],
    override_options: test_options),
  depends: worker, suite: 'host', timeout: 300)

test('binary-core', executable('test-binary-core', 'bundle_format.cpp', 'occupancy.cpp',
    dependencies: [test_dep, core_dep, get_variable('cuda_headers', [])],
    override_options: test_options),
  depends: worker, suite: 'host', timeout: 300)
