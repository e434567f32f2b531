core_sources += files(
  'channel.cpp',
  'in_process.cpp',
  'pool.cpp',
  'process.cpp',
  'protocol.cpp',
  'resources.cpp',
  'roster.cpp',
  'run_step.cpp',
  'step_thread.cpp',
  'worker.cpp',
)
