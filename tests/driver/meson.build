driver_rig = static_library('test-driver-rig', 'rig.cpp',
  dependencies: [test_dep, jitkiln_dep], override_options: test_options)
driver_dep = declare_dependency(link_with: [driver_rig, standin],
  dependencies: [test_dep, jitkiln_dep])
driver_env = environment()
driver_env.prepend('LD_LIBRARY_PATH', standin_folder)

run_bundle = executable('run-bundle', 'run_bundle.c', dependencies: jitkiln_dep)

test_driver = executable('test-driver', 'launches.cpp', 'machines.cpp', 'specialization.cpp',
  dependencies: driver_dep, override_options: test_options)
test('driver', test_driver,
  env: driver_env, depends: [worker, run_bundle], suite: ['driver', 'threads'], timeout: 600)
