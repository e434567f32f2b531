core_sources += files(
  'binary.cpp',
  'bundle_read.cpp',
  'bundle_write.cpp',
  'describe.cpp',
  'hardware.cpp',
  'lookup.cpp',
  'markers.cpp',
  'occupancy.cpp',
  'open.cpp',
  'specs.cpp',
  'target_types.cpp',
  'type_source.cpp',
)
