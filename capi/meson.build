capi_sources = files(
  'binary.cpp',
  'compiler.cpp',
  'error.cpp',
  'guard.cpp',
  'job.cpp',
  'program.cpp',
  'type.cpp',
)
capi_sources += files(
  'device.cpp',
  'family.cpp',
  'kernel.cpp',
  'module.cpp',
  'symbol.cpp',
  'value.cpp',
)
