core_sources += files(
  'file_record.cpp',
  'file_trace.cpp',
  'imports.cpp',
  'pch_files.cpp',
)
