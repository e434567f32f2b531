core_sources += files(
  'code_options.cpp',
  'failure.cpp',
  'inputs.cpp',
  'link.cpp',
  'link_options.cpp',
  'linker.cpp',
  'symbols.cpp',
)
