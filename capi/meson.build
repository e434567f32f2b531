capi_sources = files(
  'error.cpp',
  'guard.cpp',
)
