core_sources += files(
  'driver.cpp',
  'nvjitlink.cpp',
  'search.cpp',
  'shared_library.cpp',
)
