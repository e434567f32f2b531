cli_option = get_option('cli').disable_auto_if(meson.is_subproject())
cli11 = dependency('CLI11', required: cli_option)
json = dependency('nlohmann_json', required: cli_option)
have_cli = cli11.found() and json.found()
if not have_cli
  subdir_done()
endif

# Optimizing CLI11 takes a minute, and gains nothing.
cli_arguments = static_library('cli-arguments', 'arguments.cpp',
  dependencies: [jitkiln_dep, cli11], override_options: ['optimization=0'])

cli = executable('jitkiln',
  'code.cpp',
  'compile.cpp',
  'depfile.cpp',
  'embed.cpp',
  'files.cpp',
  'json.cpp',
  'main.cpp',
  'messages.cpp',
  'progress.cpp',
  'report.cpp',
  'text.cpp',
  link_with: cli_arguments,
  dependencies: [jitkiln_dep, json, threads],
  install: true,
  install_rpath: '$ORIGIN' / relative['bindir_to_libdir'])
meson.override_find_program('jitkiln', cli)
install_man('jitkiln.1')
