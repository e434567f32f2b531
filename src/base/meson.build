core_sources += files(
  'architecture.cpp',
  'executor.cpp',
  'file.cpp',
  'fmt.cpp',
  'hash.cpp',
  'log.cpp',
  'sized_struct.cpp',
  'stamp.cpp',
  'text.cpp',
  'tokens.cpp',
)
core_sources += vcs_tag(
  command: [meson.project_source_root() / 'scripts/source-hash'],
  input: 'build_id.cpp.in',
  output: 'build_id.cpp')
