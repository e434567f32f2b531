test('abi', python, args: files('library.py'), depends: libjitkiln,
  suite: ['host', 'release'], timeout: 300,
  env: python_env + {'LIBRARY': libjitkiln.full_path(),
                     'INSTRUMENTED': get_option('b_coverage').to_string()})
