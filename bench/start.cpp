// Times that are taken once in a process: a warm start, a cold build, and hits in a full cache.
#include "measure.hpp"

using namespace jitkiln;

// start FILE KERNEL: from source text to the first result. A cubin in place of text is the floor.
void bench::start(const Arguments& arguments) {
    const std::string& path = arguments.at(0);
    const std::string& name = arguments.at(1);
    const bool is_floor = path.ends_with(".cubin");
    const std::string source = is_floor ? "" : read_file(path);
    enter_primary_context();
    // Through the driver, so that jitkiln's first call is timed.
    CUdeviceptr x = 0;
    CUdeviceptr y = 0;
    std::vector<float> values(32, 1);
    for (CUdeviceptr* array : {&x, &y}) {
        CU(cuMemAlloc, array, 128);
        CU(cuMemcpyHtoD, *array, values.data(), 128);
    }
    CU(cuCtxSynchronize);
    float a = 2;
    int n = 32;
    Kernel kernel;
    const auto ours = [&] {
        kernel = Program(Compiler()).add_source(source).build().load().kernel(name);
        kernel.launch({1, 32}, a, Address(x), Address(y), n);
        synchronize();
    };
    const auto floor = [&] {
        const std::string cubin = read_file(path);
        CUlibrary library = nullptr;
        CUkernel entry = nullptr;
        std::array<void*, 4> pointers{&a, &x, &y, &n};
        CU(cuLibraryLoadData, &library, cubin.data(), nullptr, nullptr, 0, nullptr, nullptr, 0);
        CU(cuLibraryGetKernel, &entry, library, name.c_str());
        CU(cuLaunchKernel, reinterpret_cast<CUfunction>(entry), 1, 1, 1, 32, 1, 1, 0, nullptr,
           pointers.data(), nullptr);
        CU(cuCtxSynchronize);
    };
    report("ms", (is_floor ? seconds(floor) : seconds(ours)) * 1e3);
    CU(cuMemcpyDtoH, values.data(), y, 128);
    report("result", values[0]);
}

// cold FILE ARCHITECTURE [raw] [OPTION...]: the first build of a process, with an empty cache.
void bench::cold(const Arguments& arguments) {
    const std::string source = read_file(arguments.at(0));
    const std::string& target = arguments.at(1);
    const bool is_raw = arguments.size() > 2 && arguments[2] == "raw";
    const Arguments options(arguments.begin() + (is_raw ? 3 : 2), arguments.end());
    if (is_raw) {
        RawNvrtc nvrtc(Compiler().toolkit_info(), target);
        nvrtc.add_options(options);
        report("ms", seconds([&] { nvrtc.compile(source); }) * 1e3);
        return;
    }
    Binary binary;
    report("ms", 1e3 * seconds([&] {
                     Program program = Program(Compiler()).add_source(source).add_target(target);
                     for (const std::string& option : options) {
                         program.add_option(option);
                     }
                     binary = program.build();
                 }));
}

// hit FEW MANY: a disk hit in each of two cache folders.
void bench::hit(const Arguments& arguments) {
    const std::string source = read_file("saxpy.cu");
    const auto in = [&](const std::string& folder) {
        return [&source, folder] {
            return seconds([&] {
                Program(Compiler().set_cache_directory(folder))
                    .add_source(source)
                    .add_target("sm_90")
                    .build();
            });
        };
    };
    report("full_cache", compare(501, in(arguments.at(1)), in(arguments.at(0))));
}
