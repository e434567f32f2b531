core_sources += files(
  'build_options.cpp',
  'code_options.cpp',
  'command_line.cpp',
  'compile_options.cpp',
  'link_options.cpp',
)
