cache_site = static_library('cache-site', 'site.cpp',
  dependencies: [test_dep, core_dep], override_options: test_options)

wrapped_calls = []
foreach call : ['fcntl64', 'fstatat64', 'mkdir', 'open64', 'opendir', 'read', 'rename', 'stat64',
                'unlink', 'write']
  wrapped_calls += '-Wl,--wrap=' + call
endforeach

test('cache', executable('test-cache',
    'bounds.cpp', 'damage.cpp', 'file_calls.cpp', 'sharing.cpp', 'staleness.cpp',
    link_with: cache_site, link_args: wrapped_calls,
    dependencies: [test_dep, core_dep], override_options: test_options),
  suite: 'host', timeout: 300)
