/* Returns from main with jobs at every stage, which must not crash the process as it ends. */
#include <jitkiln/jitkiln.h>

#include <stdio.h>
#include <string.h>

enum { job_count = 8 };

/* Reachable at exit, so that a leak checker has no complaint. */
jitkiln_job* jobs[job_count];

int main(void) {
    jitkiln_compiler* compiler = NULL;
    int failed = jitkiln_compiler_create(&compiler, NULL) ||
                 jitkiln_compiler_set_cache_mode(compiler, JITKILN_CACHE_OFF, NULL) ||
                 jitkiln_compiler_set_worker_count(compiler, 2, NULL);
    for (int i = 0; i < job_count && !failed; ++i) {
        char text[64];
        snprintf(text, sizeof text, "__global__ void k(int* p) { *p = %d; }", i);
        jitkiln_program* program = NULL;
        failed = jitkiln_program_create(compiler, &program, NULL) ||
                 jitkiln_program_add_source(program, NULL, text, strlen(text), NULL, 0, NULL) ||
                 jitkiln_program_add_target(program, "sm_90", NULL) ||
                 jitkiln_program_start(program, &jobs[i], NULL);
        jitkiln_program_release(program);
    }
    jitkiln_compiler_release(compiler);
    jitkiln_binary* binary = NULL;
    failed = failed || jitkiln_job_get_binary(jobs[0], &binary, NULL);
    jitkiln_binary_release(binary);
    return failed;
}
