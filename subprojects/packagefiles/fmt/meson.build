project('fmt', version: '9.1.0', license: 'MIT')
fmt_dep = declare_dependency(include_directories: include_directories('include', is_system: true))
