test('scripts', python, args: files('counts.py'), env: python_env, suite: 'host')
