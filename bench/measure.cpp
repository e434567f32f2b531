#include "measure.hpp"

#include <nvrtc.h>

#include <filesystem>
#include <fstream>
#include <iostream>

namespace bench {

double median(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    return values.at(values.size() / 2);
}

Comparison compare(int rounds, const std::function<double()>& ours,
                   const std::function<double()>& baseline) {
    std::vector<double> ratios;
    std::vector<double> our_times;
    std::vector<double> baseline_times;
    for (int round = 0; round < rounds; ++round) {
        if (round % 2 == 0) {
            our_times.push_back(ours());
            baseline_times.push_back(baseline());
        } else {
            baseline_times.push_back(baseline());
            our_times.push_back(ours());
        }
        ratios.push_back(our_times.back() / baseline_times.back());
    }
    return {median(ratios), median(our_times), median(baseline_times)};
}

void report(const std::string& name, double value) {
    std::cout << name << ' ' << value << '\n' << std::flush;
}

void report(const std::string& name, const Comparison& comparison) {
    report(name, comparison.ratio);
    report(name + ".jitkiln_ms", comparison.ours * 1e3);
    report(name + ".baseline_ms", comparison.baseline * 1e3);
}

std::string read_file(const std::string& path) {
    std::string bytes(std::filesystem::file_size(path), '\0');
    if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
        throw std::runtime_error("cannot read " + path);
    }
    return bytes;
}

std::string architecture() {
    return jitkiln::has_device() ? jitkiln::device_info().architecture : "sm_90";
}

void enter_primary_context() {
    CUcontext context = nullptr;
    CU(cuInit, 0);
    CU(cuDevicePrimaryCtxRetain, &context, 0);
    CU(cuCtxSetCurrent, context);
}

RawNvrtc::RawNvrtc(const jitkiln::ToolkitInfo& toolkit, const std::string& architecture)
    : library_(toolkit.nvrtc_path), options_{"-arch=" + architecture} {
    if (toolkit.nvrtc_version >= 12090) {
        options_.emplace_back("--no-cache");
    }
    for (const std::string& path : toolkit.include_paths) {
        options_.push_back("-I" + path);
    }
}

#define NVRTC(name, ...)                                                                           \
    test::must_succeed(                                                                            \
        reinterpret_cast<decltype(&(name))>(test::find_function(library_, #name))(__VA_ARGS__),    \
        #name)

std::string RawNvrtc::compile(const std::string& source, const std::string& name) const {
    std::vector<const char*> options(options_.size());
    std::transform(options_.begin(), options_.end(), options.begin(),
                   [](const std::string& option) { return option.c_str(); });
    nvrtcProgram program = nullptr;
    std::size_t size = 0;
    NVRTC(nvrtcCreateProgram, &program, source.c_str(), "raw.cu", 0, nullptr, nullptr);
    if (!name.empty()) {
        NVRTC(nvrtcAddNameExpression, program, name.c_str());
    }
    NVRTC(nvrtcCompileProgram, program, static_cast<int>(options.size()), options.data());
    NVRTC(nvrtcGetCUBINSize, program, &size);
    std::string cubin(size, '\0');
    NVRTC(nvrtcGetCUBIN, program, cubin.data());
    NVRTC(nvrtcDestroyProgram, &program);
    return cubin;
}

} // namespace bench
