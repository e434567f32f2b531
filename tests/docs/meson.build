if have_cli
  test('docs', python, args: files('examples.py'), depends: [cli, worker],
    suite: ['host', 'release'], timeout: 600,
    env: python_env + {'JITKILN': cli.full_path(), 'CUDA_INCLUDE': cuda_include})
endif
