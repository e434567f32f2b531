driver_rig = static_library('test-driver-rig', 'rig.cpp',
  dependencies: [test_dep, jitkiln_dep], override_options: test_options)
driver_dep = declare_dependency(link_with: [driver_rig, standin],
  dependencies: [test_dep, jitkiln_dep])
driver_env = environment()
driver_env.prepend('LD_LIBRARY_PATH', standin_folder)

run_bundle = executable('run-bundle', 'run_bundle.c', dependencies: jitkiln_dep)

test_driver = executable('test-driver',
  'arguments.cpp', 'launches.cpp', 'machines.cpp', 'specialization.cpp',
  dependencies: driver_dep, override_options: test_options)
test('driver', test_driver,
  env: driver_env, depends: [worker, run_bundle], suite: ['driver', 'threads'], timeout: 600)

# A program of its own, since it replaces operator new and pthread_mutex_lock, as TSan does too.
if get_option('b_sanitize') != 'thread'
  test_driver_faults = executable('test-driver-faults', 'costs.cpp', 'faults.cpp', 'heap.cpp',
    dependencies: [driver_dep, dl], override_options: test_options)
  test('driver-faults', test_driver_faults,
    env: driver_env, depends: worker, suite: 'driver', timeout: 600)
endif
