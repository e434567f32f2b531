core_sources += files(
  'failure.cpp',
  'inputs.cpp',
  'link.cpp',
  'linker.cpp',
  'symbols.cpp',
  'warnings.cpp',
)
