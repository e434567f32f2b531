capi_sources = files(
  'binary.cpp',
  'compiler.cpp',
  'error.cpp',
  'guard.cpp',
  'job.cpp',
  'program.cpp',
)
