pool_rig = static_library('pool-rig', 'rig.cpp',
  dependencies: [test_dep, core_dep], override_options: test_options)

test('pool', executable('test-pool',
    'children.cpp', 'host.cpp', 'in_process.cpp', 'pool.cpp', 'resources.cpp',
    link_with: pool_rig, dependencies: [test_dep, core_dep], override_options: test_options),
  depends: worker, suite: ['host', 'threads'], timeout: 600)

test('pool-precompiled', executable('test-pool-precompiled', 'precompiled.cpp',
    link_with: pool_rig, dependencies: [test_dep, core_dep], override_options: test_options),
  depends: worker, suite: 'host', timeout: 600)

# A program of its own, since it limits its address space, of which sanitizers take terabytes.
test('pool-pending-jobs', executable('test-pool-pending-jobs', 'pending_jobs.cpp',
    cpp_args: '-DKILN_TEST_SANITIZED=@0@'.format(get_option('b_sanitize') != 'none'),
    dependencies: [test_dep, jitkiln_dep], override_options: test_options),
  depends: worker, suite: ['host', 'threads'], timeout: 300)
