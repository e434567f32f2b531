toy_cache = static_library('toy-cache', 'toy_cache.cpp',
  dependencies: [test_dep, core_dep], override_options: test_options)

wrapped_calls = []
foreach call : ['close', 'fcntl64', 'fstat64', 'fsync', 'ftruncate64', 'futimens',
                'getcwd', 'lstat64', 'mkdir', 'open64', 'opendir', 'pipe2', 'posix_spawn', 'read',
                'realpath', 'rename', 'socketpair', 'stat64', 'statx', 'unlink', 'write']
  wrapped_calls += '-Wl,--wrap=' + call
endforeach

test('cache', executable('test-cache',
    'bounds.cpp', 'damage.cpp', 'file_calls.cpp', 'kept_files.cpp', 'sharing.cpp', 'staleness.cpp',
    link_with: toy_cache, link_args: wrapped_calls,
    dependencies: [test_dep, core_dep], override_options: test_options),
  suite: ['host', 'threads'], timeout: 300)

test('cache-faults', executable('test-cache-faults', 'faults.cpp', 'file_calls.cpp',
    objects: libjitkiln.extract_all_objects(recursive: false),
    link_with: toy_cache, link_args: wrapped_calls,
    dependencies: [test_dep, core_dep], override_options: test_options),
  depends: worker, suite: 'host', timeout: 900)

test('cache-steps', executable('test-cache-steps', 'steps.cpp',
    link_with: toy_cache, dependencies: [test_dep, core_dep], override_options: test_options),
  depends: worker, suite: ['host', 'threads'], timeout: 300)

test('cache-settings', executable('test-cache-settings', 'settings.cpp',
    dependencies: [test_dep, jitkiln_dep], override_options: test_options),
  depends: worker, suite: 'host')

# Open MPI is not built for ThreadSanitizer, which takes its atomics for races.
mpirun = find_program('mpirun', required: false)
has_mpi = mpirun.found() and is_variable('mpi_ranks') and get_option('b_sanitize') != 'thread'
test('cache-mpi', find_program('mpi.sh'), args: has_mpi ? [mpirun.full_path(), mpi_ranks] : [],
  depends: worker, suite: 'host', timeout: 300, is_parallel: false)
