instrumented = get_option('b_sanitize') != 'none' or get_option('b_coverage')
test('abi', python, args: files('library.py'), depends: libjitkiln, suite: 'host', timeout: 300,
  env: python_env + {'LIBRARY': libjitkiln.full_path(), 'INSTRUMENTED': instrumented.to_string()})
