// Loaded code: its kernels with their attributes, and its variables in each context.
#include "base/error.hpp"
#include "driver/standin/state.hpp"
#include "image/cubin.hpp"
#include "image/initial_values.hpp"

#include <elf.h>

#include <cstring>

namespace standin {
namespace {

constexpr int max_dynamic = JITKILN_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;

// The driver is given no size. A cubin ends with its tables of sections and segments.
kiln::Image image_at(const char* data) {
    if (std::strncmp(data, ELFMAG, SELFMAG) != 0) {
        return {"PTX", JITKILN_FORMAT_PTX, kiln::Blob(data)};
    }
    Elf64_Ehdr header;
    std::memcpy(&header, data, sizeof header);
    const std::size_t size = std::max(header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr),
                                      header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr));
    return {"cubin", JITKILN_FORMAT_CUBIN, kiln::Blob(std::string(data, size))};
}

std::shared_ptr<const Code> read_code(const void* data) {
    try {
        const kiln::Image image = image_at(static_cast<const char*>(data));
        const kiln::Code code = kiln::list_code(image).at(0);
        require(code.is_complete, invalid_image);
        require(static_cast<int>(code.cuda_version) <= state().version, unsupported_ptx_version);
        if (image.format == JITKILN_FORMAT_CUBIN) {
            const kiln::Cubin cubin(kiln::Bytes(image.name, image.bytes.view()));
            require(static_cast<int>(cubin.cuda_version() / 1000) <= state().version / 1000,
                    invalid_image);
        }
        kiln::Reflection reflection = kiln::reflect(image);
        for (kiln::KernelInfo& kernel : reflection.kernels) {
            kernel.registers += state().extra_registers;
        }
        return std::make_shared<Code>(Code{image, code.architecture, std::move(reflection)});
    } catch (const kiln::Error& error) {
        misuse(invalid_image, error.message);
    }
}

cu::Address add_variable(Handle library, Handle context, const Code& code,
                         const kiln::SymbolInfo& symbol) {
    const std::string initial =
        kiln::InitialValues(code.image).of(symbol.lowered_name).value_or("");
    Memory memory;
    memory.context = context;
    memory.library = library;
    memory.bytes.assign(initial.begin(), initial.end());
    memory.bytes.resize(symbol.size);
    memory.constant = symbol.space == JITKILN_SPACE_CONSTANT ? symbol.name : "";
    return add_memory(std::move(memory));
}

/// Each context loads the library when it first uses it.
Library& load_here(Handle handle) {
    Library& library = find(state().libraries, handle, "library");
    const Device& device = find_device(usable_context(current_handle()).device);
    require(library.code->architecture.runs_on(device.capability), no_binary_for_gpu);
    if (library.variables.try_emplace(current_handle()).second) {
        for (const kiln::SymbolInfo& symbol : library.code->reflection.symbols) {
            Handle home = symbol.space == JITKILN_SPACE_MANAGED ? nullptr : current_handle();
            cu::Address& address = library.variables[home][symbol.lowered_name];
            address = address != 0 ? address : add_variable(handle, home, *library.code, symbol);
        }
    }
    return library;
}

void find_variable(cu::Address* address, std::size_t* size, Handle library, Handle context,
                   const char* name) {
    const std::map<std::string, cu::Address>& variables = load_here(library).variables[context];
    const auto found = variables.find(name);
    require(found != variables.end(), cu::not_found);
    *address = found->second;
    *size = state().memory.at(found->second).bytes.size();
}

int max_threads(const kiln::KernelInfo& info) {
    const unsigned warp_registers = (std::max(info.registers, 1U) + 7) / 8 * 8 * 32;
    const unsigned fitting = std::min(65536 / warp_registers / 4 * 4 * 32, 1024U);
    return static_cast<int>(info.max_threads != 0 ? std::min(info.max_threads, fitting) : fitting);
}

unsigned built_in_attribute(const kiln::KernelInfo& info, const Code& code, int device, int which) {
    switch (which) {
    case JITKILN_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
        return max_threads(info);
    case JITKILN_ATTRIBUTE_SHARED_SIZE_BYTES:
        return info.static_shared_bytes;
    case JITKILN_ATTRIBUTE_LOCAL_SIZE_BYTES:
        return info.local_bytes;
    case JITKILN_ATTRIBUTE_NUM_REGS:
        return info.has_resources ? info.registers : 32;
    case JITKILN_ATTRIBUTE_PTX_VERSION:
        return code.architecture.number;
    case JITKILN_ATTRIBUTE_BINARY_VERSION:
        return code.architecture.is_virtual ? find_device(device).capability
                                            : code.architecture.number;
    case max_dynamic:
        return 48 * 1024 - info.static_shared_bytes;
    case JITKILN_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
        return UINT32_MAX;
    case JITKILN_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:
    case JITKILN_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT:
    case JITKILN_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH:
        return info.cluster[which - JITKILN_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH];
    default:
        return 0;
    }
}

bool can_set(const Kernel& kernel, const Device& device, int which, int value) {
    if (which == max_dynamic) {
        const auto fixed = static_cast<int>(kernel.info->static_shared_bytes);
        return value >= 0 && value <= device.shared_per_block() - fixed;
    }
    if (which == JITKILN_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT) {
        return value >= -1 && value <= 100;
    }
    return which > JITKILN_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET && value >= 0;
}

void unload(Handle handle) {
    State& all = state();
    const Library& library = find(all.libraries, handle, "library");
    refuse_while_capturing();
    for (const auto& [name, kernel] : library.kernels) {
        for (const auto& [context, function] : all.kernels.at(kernel).functions) {
            all.functions.erase(function);
        }
        all.kernels.erase(kernel);
    }
    std::erase_if(all.memory, [&](const auto& each) { return each.second.library == handle; });
    all.libraries.erase(handle);
}

} // namespace

void forget_code_in(Handle context) {
    State& all = state();
    for (auto& [handle, library] : all.libraries) {
        library.variables.erase(context);
    }
    for (auto& [handle, kernel] : all.kernels) {
        kernel.functions.erase(context);
    }
    std::erase_if(all.functions, [&](const auto& each) { return each.second.context == context; });
}

int kernel_attribute(const Kernel& kernel, int device, int which) {
    if (const auto set = kernel.attributes.find({device, which}); set != kernel.attributes.end()) {
        return set->second;
    }
    const Code& code = *state().libraries.at(kernel.library).code;
    return static_cast<int>(built_in_attribute(*kernel.info, code, device, which));
}

extern "C" {

int cuLibraryLoadData(cu::Library* handle, const void* data, int* /*jit_options*/,
                      void** /*jit_values*/, unsigned /*jit_count*/, int* /*options*/,
                      void** /*values*/, unsigned /*count*/) {
    return call(__func__, [&] {
        const std::shared_ptr<const Code> code = read_code(data);
        *handle = static_cast<cu::Library>(new_handle());
        Library& library = state().libraries[*handle];
        library.code = code;
        for (const kiln::KernelInfo& info : code->reflection.kernels) {
            Handle kernel = new_handle();
            library.kernels[info.lowered_name] = kernel;
            state().kernels[kernel] = {*handle, &info, {}, {}};
        }
    });
}

int cuLibraryUnload(cu::Library library) {
    return call(
        __func__, [&] { unload(library); }, OnFailure::work_anyway);
}

int cuLibraryGetKernel(cu::Kernel* kernel, cu::Library handle, const char* name) {
    return call(__func__, [&] {
        const Library& library = find(state().libraries, handle, "library");
        const auto found = library.kernels.find(name);
        require(found != library.kernels.end(), cu::not_found);
        *kernel = static_cast<cu::Kernel>(found->second);
    });
}

int cuLibraryGetGlobal(cu::Address* address, std::size_t* size, cu::Library library,
                       const char* name) {
    return call(__func__, [&] { find_variable(address, size, library, current_handle(), name); });
}

int cuLibraryGetManaged(cu::Address* address, std::size_t* size, cu::Library library,
                        const char* name) {
    return call(__func__, [&] { find_variable(address, size, library, nullptr, name); });
}

int cuKernelGetFunction(cu::Function* function, cu::Kernel handle) {
    return call(__func__, [&] {
        Kernel& kernel = find(state().kernels, handle, "kernel");
        load_here(kernel.library);
        Handle& known = kernel.functions[current_handle()];
        known = known != nullptr ? known : new_handle();
        state().functions[known] = {handle, current_handle()};
        *function = static_cast<cu::Function>(known);
    });
}

int cuKernelSetAttribute(int which, int value, cu::Kernel handle, int device) {
    return call(__func__, [&] {
        Kernel& kernel = find(state().kernels, handle, "kernel");
        require(which < state().attribute_count &&
                    can_set(kernel, find_device(device), which, value),
                cu::invalid_value);
        kernel.attributes[{device, which}] = value;
    });
}

int cuKernelSetCacheConfig(cu::Kernel handle, int preference, int device) {
    return call(__func__, [&] {
        find(state().kernels, handle, "kernel");
        find_device(device);
        require(preference >= 0 && preference <= 3, cu::invalid_value);
    });
}

int cuFuncGetAttribute(int* value, int which, cu::Function handle) {
    return call(__func__, [&] {
        const Function& function = find(state().functions, handle, "function");
        require(which >= 0 && which < state().attribute_count, cu::invalid_value);
        *value = kernel_attribute(state().kernels.at(function.kernel),
                                  usable_context(function.context).device, which);
    });
}

} // extern "C"
} // namespace standin
