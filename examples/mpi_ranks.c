/* Every rank of an MPI job builds the same program, and only one of them compiles it. The ranks
 * agree through the cache folder alone, so there is no "rank 0 builds first" and no broadcast.
 * MPI is used here only to add up the counters.
 *
 *     JITKILN_CACHE_DIR=/scratch/$USER/jitkiln mpirun -n 16 mpi_ranks sm_90
 *
 * The target is named, so this needs no GPU, and can fill the cache from a login node. */
#include <jitkiln/jitkiln.h>
#include <mpi.h>

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char source[] =
    "#include <cub/block/block_reduce.cuh>\n"
    "\n"
    "template <class T> __global__ void block_sums(const T* values, T* sums) {\n"
    "    using Reduce = cub::BlockReduce<T, 256>;\n"
    "    __shared__ typename Reduce::TempStorage storage;\n"
    "    T sum = Reduce(storage).Sum(values[blockIdx.x * 256 + threadIdx.x]);\n"
    "    if (threadIdx.x == 0) sums[blockIdx.x] = sum;\n"
    "}\n";

static jitkiln_error* error;

static void check(jitkiln_status status) {
    if (status != JITKILN_OK) {
        fprintf(stderr, "%s\n", jitkiln_error_get_message(error));
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static jitkiln_binary* build(jitkiln_compiler* compiler, const char* target) {
    jitkiln_program* program = NULL;
    jitkiln_binary* binary = NULL;
    check(jitkiln_program_create(compiler, &program, &error));
    check(jitkiln_program_add_source(program, "sums.cu", source, strlen(source), NULL, 0, &error));
    check(jitkiln_program_add_name(program, "block_sums<double>", &error));
    check(jitkiln_program_add_target(program, target, &error));
    check(jitkiln_program_build(program, &binary, &error));
    jitkiln_program_release(program);
    return binary;
}

static uint64_t sum_over_ranks(uint64_t mine) {
    uint64_t sum = 0;
    MPI_Allreduce(&mine, &sum, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    return sum;
}

int main(int argc, char** argv) {
    int rank = 0;
    int ranks = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    jitkiln_compiler* compiler = NULL;
    check(jitkiln_compiler_create(&compiler, &error));
    jitkiln_binary* binary = build(compiler, argc > 1 ? argv[1] : "sm_90");
    /* A real job would now call jitkiln_module_load, and launch on its own GPU. */

    jitkiln_target_info target = {.struct_size = sizeof target};
    jitkiln_counters counters = {.struct_size = sizeof counters};
    check(jitkiln_binary_get_target_info(binary, 0, &target, &error));
    check(jitkiln_compiler_get_counters(compiler, &counters, &error));
    const uint64_t served = sum_over_ranks(target.kernel_count > 0);
    const uint64_t compiles = sum_over_ranks(counters.compiles);
    if (rank == 0) {
        printf("%" PRIu64 " of %d ranks have the kernel; compiles: %" PRIu64 "\n", served, ranks,
               compiles);
    }

    jitkiln_binary_release(binary);
    jitkiln_compiler_release(compiler);
    MPI_Finalize();
    return 0;
}
