core_sources += files(
  'driver.cpp',
  'search.cpp',
  'shared_library.cpp',
)
