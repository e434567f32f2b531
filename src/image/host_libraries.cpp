#include "image/host_libraries.hpp"

#include <fmt/core.h>

namespace kiln {
namespace {

bool starts_word(std::string_view name, std::string_view prefix) {
    return name.starts_with(prefix) &&
           (name.size() == prefix.size() || name[prefix.size()] < 'a' || name[prefix.size()] > 'z');
}

} // namespace

std::string host_library_hint(std::string_view name) {
    if (starts_word(name, "cublas")) {
        return "cuBLAS is a host library, and CUDA has had no device-side cuBLAS since version 10: "
               "call it from the host, or link device routines such as cuBLASDx's or your own";
    }
    constexpr std::pair<std::string_view, std::string_view> libraries[] = {
        {"cufft", "cuFFT"},   {"cusolver", "cuSOLVER"}, {"cusparse", "cuSPARSE"},
        {"cudnn", "cuDNN"},   {"nccl", "NCCL"},         {"cutensor", "cuTENSOR"},
        {"curand", "cuRAND"}, {"cudss", "cuDSS"},       {"nppi", "NPP"},
        {"npps", "NPP"},      {"nvjpeg", "nvJPEG"},     {"nvrtc", "NVRTC"},
        {"cblas", "CBLAS"},   {"LAPACKE", "LAPACKE"},   {"MPI", "MPI"}};
    for (const auto& [prefix, library] : libraries) {
        if (starts_word(name, prefix)) {
            return fmt::format("it looks like a part of {}, a host library that kernels cannot "
                               "call: call it from the host",
                               library);
        }
    }
    if (name.size() > 2 && name.starts_with("cu") && name[2] >= 'A' && name[2] <= 'Z') {
        return "it looks like a function of CUDA's driver, which only the host can call";
    }
    return {};
}

} // namespace kiln
