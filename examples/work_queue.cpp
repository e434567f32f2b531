// One source whose shared-memory work queue is as large as each card allows. Every block explores a
// binary tree, breadth first, with as many nodes as its queue can hold.
#include <jitkiln/jitkiln.hpp>

#include <iostream>

namespace {

const char* const source = R"(
    struct Queue {
        static constexpr unsigned capacity = JITKILN_MAX_SHARED_BYTES / sizeof(unsigned);
        unsigned nodes[capacity];
    };

    // Visits the nodes 1 to Queue::capacity, and sums those that fall to this block.
    __global__ void explore(unsigned long long* sum) {
        extern __shared__ Queue queue[];
        __shared__ unsigned tail;
        if (threadIdx.x == 0) {
            queue->nodes[0] = 1;
            tail = 1;
        }
        for (unsigned head = 0;;) {
            __syncthreads();
            const unsigned end = tail;
            __syncthreads();
            if (head == end) return;
            for (unsigned i = head + threadIdx.x; i < end; i += blockDim.x) {
                const unsigned node = queue->nodes[i];
                if (node % gridDim.x == blockIdx.x) atomicAdd(sum, node);
                for (unsigned child = 2 * node; child <= min(2 * node + 1, Queue::capacity); ++child) {
                    queue->nodes[atomicAdd(&tail, 1)] = child;
                }
            }
            head = end;
        }
    })";

bool run(const jitkiln::Program& program) {
    const jitkiln::Module module = program.build().load();
    const jitkiln::Buffer<unsigned long long> sum(std::vector{0ULL});
    module.kernel("explore").launch(jitkiln::Launch(8, 256).program_shared(), sum);
    const unsigned long long nodes = module.target().max_shared_bytes() / sizeof(unsigned);
    const bool right = sum.read()[0] == nodes * (nodes + 1) / 2;
    std::cout << jitkiln::device_info().name << " queued " << nodes << " nodes, and their sum is "
              << (right ? "right\n" : "WRONG\n");
    return right;
}

} // namespace

int main() try {
    jitkiln::Program program{jitkiln::Compiler()};
    program.add_source("work_queue.cu", source).set_shared_needs(32 * 1024);
    for (const char* target : {"sm_75", "sm_80", "sm_89", "sm_90", "sm_120"}) {
        const jitkiln::Binary binary = jitkiln::Program(program).add_target(target).build();
        std::cout << target << ": a queue of " << binary.target().max_shared_bytes() << " bytes\n";
    }
    if (!jitkiln::has_device()) {
        std::cout << "Running it needs a GPU.\n";
        return 77;
    }
    return run(program) ? 0 : 1;
} catch (const jitkiln::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
