core_sources += files(
  'build_options.cpp',
  'command_line.cpp',
  'compile_options.cpp',
)
