core_sources += files(
  'driver.cpp',
  'nvjitlink.cpp',
  'nvrtc.cpp',
  'search.cpp',
  'shared_library.cpp',
)
