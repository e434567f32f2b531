if have_cli
  test('cases', python, args: files('run.py'), depends: [cli, worker],
    env: python_env + {'JITKILN': cli.full_path()}, suite: 'host', timeout: 600)
endif
