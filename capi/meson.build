capi_sources = files(
  'compiler.cpp',
  'error.cpp',
  'guard.cpp',
)
