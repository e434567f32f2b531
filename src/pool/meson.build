core_sources += files(
  'channel.cpp',
  'in_process.cpp',
  'pool.cpp',
  'process.cpp',
  'resources.cpp',
  'run_step.cpp',
  'step_table.cpp',
  'step_thread.cpp',
  'worker.cpp',
)
