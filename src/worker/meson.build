core_sources += files(
  'channel.cpp',
  'in_process.cpp',
  'pool.cpp',
  'process.cpp',
  'protocol.cpp',
  'resources.cpp',
  'roster.cpp',
  'step_thread.cpp',
  'worker.cpp',
)
worker_sources += files(
  'main.cpp',
  'server.cpp',
)
