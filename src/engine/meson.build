core_sources += files(
  'compiler.cpp',
  'engine.cpp',
  'identity.cpp',
  'settings.cpp',
  'state.cpp',
)
