core_sources += files(
  'values.cpp',
)
