worker_sources += files('main.cpp')
