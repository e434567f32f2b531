core_sources += files(
  'channel.cpp',
  'in_process.cpp',
  'line_reader.cpp',
  'pool.cpp',
  'prefix.cpp',
  'process.cpp',
  'protocol.cpp',
  'resources.cpp',
  'roster.cpp',
  'source_scan.cpp',
  'step_thread.cpp',
  'worker.cpp',
)
worker_sources += files(
  'file_record.cpp',
  'libc_wrappers.cpp',
  'main.cpp',
  'pch_files.cpp',
  'precompiled_header.cpp',
  'seam.cpp',
  'seam_check.cpp',
  'server.cpp',
)
