core_sources += files(
  'names.cpp',
  'spelling.cpp',
  'type.cpp',
  'type_bytes.cpp',
  'type_names.cpp',
  'value_text.cpp',
  'values.cpp',
)
