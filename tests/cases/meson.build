if have_cli
  test('cases', python, args: files('run.py'), depends: [cli, worker],
    env: python_env + {'JITKILN': cli.full_path()}, suite: 'host', timeout: 600)
  test('cases-precompiled', python, args: files('precompiled.py'), depends: [cli, worker],
    env: python_env + {'JITKILN': cli.full_path()}, suite: 'host', timeout: 3600)
endif
