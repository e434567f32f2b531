// From the images of a link to the one piece of code that each translation unit contributes.
#pragma once

#include "image/linkage.hpp"
#include "link/link.hpp"
#include "toolkit/nvjitlink.hpp"

#include <span>

namespace kiln {

struct LinkUnit {
    enum class Role : std::uint8_t {
        required,
        member,  // of an archive: linked if it is needed, or has kernels
        runtime, // of libcudadevrt.a: linked if it is needed
    };

    Image code; // a cubin, PTX, LTO-IR, or a fatbin around LTO-IR
    Architecture architecture;
    CodeOptions options;
    Role role = Role::required;
    bool must_have_code = false; // it is all that a host object has for the device
    std::uint64_t unpacked_size = 0;
    std::optional<Linkage> linkage; // nothing for LTO-IR that has not been revealed

    std::span<const LinkSymbol> symbols() const {
        return linkage ? linkage->symbols : std::span<const LinkSymbol>();
    }
    bool is_lto_ir() const {
        return code.format == JITKILN_FORMAT_LTO_IR || code.format == JITKILN_FORMAT_FATBIN;
    }
};

struct LinkInputs {
    std::vector<LinkUnit> units;
    std::vector<std::string> left_out; // why members of archives are not in the link
    std::vector<std::string> warnings; // about their options

    bool has_device_runtime() const;
};

/// Adds the code that suits the request. Throws if `image` has none that can be linked.
void add_input(LinkInputs& inputs, const Image& image, const CodeOptions& options,
               const LinkRequest& request, std::uint32_t linker_version);

/// Adds the toolkit's libcudadevrt.a, if it has one.
void add_device_runtime(LinkInputs& inputs, const Toolkit& toolkit, FileRecord& files,
                        const LinkRequest& request, std::uint32_t linker_version);

/// Throws for the empty code that nvcc puts into an object whose source has only host code.
void check_has_code(const LinkUnit& unit);

/// Whether libcudadevrt.a is the place to look for that function.
bool is_device_runtime_name(std::string_view lowered_name);

/// Learns the linkage of LTO-IR by turning it into PTX, unless that would take long. Throws if
/// nvJitLink cannot read it.
void reveal_lto_ir(LinkUnit& unit, const NvJitLink& api, Architecture target);

/// Turns LTO-IR into the PTX that a build without LTO would have made of its source.
void take_out_of_lto(LinkUnit& unit, const NvJitLink& api, const LinkRequest& request);

} // namespace kiln
