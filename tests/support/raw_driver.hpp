// The real driver API for programs that must also start where there is no driver:
//
//     CU(cuStreamCreate, &stream, 0);           throws if the call fails
//     CU_FUNCTION(cuStreamQuery)(stream)        gives its result
#pragma once

#include <cuda.h>
#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace test {

inline void* find_function(const std::string& library, const char* name) {
    void* const handle = dlopen(library.c_str(), RTLD_LAZY);
    void* const function = handle != nullptr ? dlsym(handle, name) : nullptr;
    if (function == nullptr) {
        throw std::runtime_error(library + " has no " + name);
    }
    return function;
}

inline void must_succeed(int result, const char* name) {
    if (result != 0) {
        throw std::runtime_error(std::string(name) + " failed with " + std::to_string(result));
    }
}

} // namespace test

// Two steps, so that the name is the versioned one that cuda.h maps it to.
#define CU_NAME(name) #name
#define CU_FUNCTION(name)                                                                          \
    ([] {                                                                                          \
        static const auto function = reinterpret_cast<decltype(&(name))>(                          \
            test::find_function("libcuda.so.1", CU_NAME(name)));                                   \
        return function;                                                                           \
    }())
#define CU(name, ...) test::must_succeed(CU_FUNCTION(name)(__VA_ARGS__), #name)
