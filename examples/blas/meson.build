toolkit = cuda_include / '..'
nvcc = find_program(toolkit / 'bin/nvcc', required: false)
ar = find_program('ar', required: false)
if not nvcc.found() or not ar.found()
  subdir_done()
endif
# PTX links for this architecture and every later one.
nvcc_dc = [nvcc, '-dc', '-arch=compute_75']
# nvcc refuses host compilers that are newer than it is, which must not stop the build.
if run_command(nvcc_dc, files('small_blas.cu'), '-o', meson.current_build_dir() / 'probe.o',
               check: false).returncode() != 0
  warning('nvcc does not work here, so the BLAS example is not built')
  subdir_done()
endif

small_blas_object = custom_target(input: 'small_blas.cu', output: 'small_blas.o',
  command: [nvcc_dc, '@INPUT@', '-o', '@OUTPUT@'])
small_blas = custom_target(input: small_blas_object, output: 'libsmall_blas.a',
  command: [ar, 'rcs', '@OUTPUT@', '@INPUT@'])
test('example-batched-gemv',
  executable('batched_gemv', 'batched_gemv.cpp', dependencies: jitkiln_dep,
    link_depends: small_blas),
  env: {'JITKILN_TOOLKIT': toolkit}, suite: 'gpu', depends: worker)
