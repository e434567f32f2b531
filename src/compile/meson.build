core_sources += files(
  'build_options.cpp',
  'command_line.cpp',
  'compile.cpp',
  'compile_options.cpp',
  'encoding.cpp',
  'examine.cpp',
  'messages.cpp',
  'nvrtc_run.cpp',
)
