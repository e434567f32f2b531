# A program outside the build could not load a library that was built with a sanitizer.
if have_cli and get_option('b_sanitize') == 'none'
  test('install', python, args: files('prefix.py'), depends: [cli, worker], suite: 'host',
    timeout: 300, env: python_env + {'BUILD_DIR': meson.project_build_root()})
endif
