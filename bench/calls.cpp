// The calls of languages.py from C++, and their floors: the driver's own calls, or reading the
// file.
#include "measure.hpp"

#include <filesystem>

using namespace jitkiln;

namespace {

struct Params {
    float a;
    float* x;
    int n;
};

constexpr std::size_t large_count = 1 << 20;

template <class Call>
void time_call(const char* name, int count, Call call) {
    std::vector<double> times;
    for (int round = 0; round < 10; ++round) {
        times.push_back(bench::seconds([&] {
            for (int i = 0; i < count; ++i) {
                call();
            }
        }));
        CU(cuCtxSynchronize);
    }
    bench::report(name, bench::median({times.begin() + 1, times.end()}) / count * 1e6);
}

CUlibrary load_library(const std::string& path) {
    const std::string cubin = bench::read_file(path);
    CUlibrary library = nullptr;
    CU(cuLibraryLoadData, &library, cubin.data(), nullptr, nullptr, 0, nullptr, nullptr, 0);
    return library;
}

} // namespace

void bench::calls(const Arguments& arguments) {
    std::filesystem::current_path(arguments.at(0));
    enter_primary_context();
    const Compiler compiler;
    const Program small = Program(compiler).add_source_file("small.cu");
    const Module code = small.build().load();
    const Kernel one = code.kernel("one");
    Buffer<float> x(large_count);
    const Stream stream;
    const Launch launch(1, 1, 0, stream);
    one.launch(launch, x);
    stream.synchronize();
    if (arguments.size() > 1) {
        return;
    }
    const Program large = Program(compiler).add_source_file("large.cu");
    const Program linked = Program(compiler).add_source_file("caller.cu").add_input_file("large.a");
    time_call("hit_small", 20, [&] { small.build(); });
    time_call("hit_large", 1, [&] { large.build(); });
    time_call("hit_archive", 1, [&] { linked.build(); });
    time_call("open_small", 20, [&] { Binary::open_file(compiler, "small.jkb"); });
    time_call("open_large", 1, [&] { Binary::open_file(compiler, "large.jkb"); });
    const Module many = large.build().load();
    time_call("find_kernel", 100, [&] { many.kernel("k777"); });
    time_call("find_symbol", 100, [&] { many.symbol("v777"); });

    const Kernel thirty = code.kernel("thirty");
    const Kernel packed = code.kernel("packed");
    const std::tuple three(x.data(), 3, 1.0F);
    const auto all = std::tuple_cat(three, three, three, three, three, //
                                    three, three, three, three, three);
    time_call("launch_1", 400, [&] { one.launch(launch, x); });
    time_call("launch_30", 400,
              [&] { std::apply([&](auto... each) { thirty.launch(launch, each...); }, all); });
    time_call("launch_struct", 400, [&] { packed.launch(launch, Params{1, x.data(), 3}); });

    const Symbol table = code.symbol("table");
    std::vector<float> host(large_count);
    time_call("write_symbol", 50, [&] { table.write(std::array<float, 4>{}); });
    time_call("write_small", 50, [&] { x.write(0, host.data(), 4); });
    time_call("read_small", 50, [&] { x.read(0, host.data(), 4); });
    time_call("write_large", 2, [&] { x.write(host); });

    const Kernel folded =
        Program(compiler).add_source_file("folded.cu").build().load().kernel("one");
    folded.set_spec_mode(JITKILN_SPEC_MODE_FOLDED);
    int turn = 0;
    time_call("launch_folded", 400, [&] {
        folded.set_spec("bias", ++turn % 2);
        folded.launch(launch, x);
    });
    const Batch batch;
    time_call("batch", 25, [&] {
        for (int i = 0; i < 16; ++i) {
            batch.add(packed, {1, 1}, Params{static_cast<float>(++turn), x.data(), 3});
        }
        batch.submit(stream);
    });
    const Tuner tuned(Program(compiler).add_source_file("tuned.cu"),
                      TuneOptions().parameter("BLOCK", {32, 64}).block("BLOCK").elements("n"));
    time_call("launch_tuned", 400, [&] { tuned.launch(Launch::on(stream), x, 32); });
}

void bench::floors(const Arguments& arguments) {
    std::filesystem::current_path(arguments.at(0));
    enter_primary_context();
    CUlibrary code = load_library("small.cubin");
    CUdeviceptr x = 0;
    CUstream stream = nullptr;
    CU(cuMemAlloc, &x, large_count * sizeof(float));
    CU(cuStreamCreate, &stream, 0);
    const auto launcher = [&](const char* name, std::vector<void*> values) {
        CUkernel kernel = nullptr;
        CUfunction function = nullptr;
        CU(cuLibraryGetKernel, &kernel, code, name);
        CU(cuKernelGetFunction, &function, kernel);
        const CUlaunchConfig config{1, 1, 1, 1, 1, 1, 0, stream, nullptr, 0};
        return [=]() mutable { CU(cuLaunchKernelEx, &config, function, values.data(), nullptr); };
    };
    auto one = launcher("one", {&x});
    one();
    CU(cuStreamSynchronize, stream);
    if (arguments.size() > 1) {
        return;
    }
    time_call("hit_small", 20, [] { read_file("small.cubin"); });
    time_call("hit_large", 1, [] { read_file("large.cubin"); });
    time_call("hit_archive", 1, [] { read_file("large.a"); });
    time_call("open_small", 20, [] { read_file("small.jkb"); });
    time_call("open_large", 1, [] { read_file("large.jkb"); });
    CUlibrary many = load_library("large.cubin");
    CUkernel found = nullptr;
    CUdeviceptr table = 0;
    std::size_t size = 0;
    time_call("find_kernel", 100, [&] { CU(cuLibraryGetKernel, &found, many, "k777"); });
    time_call("find_symbol", 100, [&] { CU(cuLibraryGetGlobal, &table, &size, many, "v777"); });

    Params params{1, reinterpret_cast<float*>(x), 3}; // NOLINT(performance-no-int-to-ptr)
    std::vector<void*> all;
    while (all.size() < 30) {
        all.insert(all.end(), {&x, &params.n, &params.a});
    }
    time_call("launch_1", 400, one);
    time_call("launch_30", 400, launcher("thirty", all));
    time_call("launch_struct", 400, launcher("packed", {&params}));

    // A small write from pageable memory returns before it has landed.
    std::vector<float> host(large_count);
    const auto write = [&](CUdeviceptr to, std::size_t count) {
        CU(cuMemcpyHtoDAsync, to, host.data(), count * sizeof(float), nullptr);
        CU(cuStreamSynchronize, nullptr);
    };
    CU(cuLibraryGetGlobal, &table, &size, code, "table");
    time_call("write_symbol", 50, [&] { write(table, 4); });
    time_call("write_small", 50, [&] { write(x, 4); });
    time_call("read_small", 50, [&] {
        CU(cuMemcpyDtoHAsync, host.data(), x, 4 * sizeof(float), nullptr);
        CU(cuStreamSynchronize, nullptr);
    });
    time_call("write_large", 2, [&] { write(x, large_count); });
    time_call("launch_folded", 400, one);
    time_call("batch", 25, [packed = launcher("packed", {&params})]() mutable {
        for (int i = 0; i < 16; ++i) {
            packed();
        }
    });
    time_call("launch_tuned", 400, one);
}
