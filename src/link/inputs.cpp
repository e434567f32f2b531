#include "link/inputs.hpp"

#include "base/file.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "image/cubin.hpp"
#include "image/fatbin.hpp"
#include "image/host_libraries.hpp"
#include "image/ptx.hpp"
#include "image/units.hpp"
#include "link/failure.hpp"

#include <algorithm>
#include <variant>

namespace kiln {
namespace {

// Revealing compiles every function, where a link compiles only those that kernels call. For a
// library of 9 MB that is minutes against seconds.
constexpr std::uint64_t largest_revealed_lto_ir = std::uint64_t{1} << 20U;

constexpr std::string_view device_runtime = "libcudadevrt.a";

/// A unit's code, or why it has none for this link.
using Choice = std::variant<LinkUnit, Error>;

/// Reads "cublas" from "/usr/lib/libcublas.so.13".
std::string hint_for_file(std::string_view path) {
    const std::string_view name = file_name(path);
    return name.starts_with("lib") ? host_library_hint(name.substr(3)) : "";
}

Error no_device_code(const std::string& name) {
    const std::string hint = hint_for_file(name);
    return {JITKILN_ERROR_LINK,
            fmt::format("'{}' has no device code; {}", name,
                        hint.empty() ? "only what nvcc -dc made from __device__ and __global__ "
                                       "code can be linked"
                                     : hint)};
}

Error not_relocatable(const Unit& unit) {
    if (const std::string hint = hint_for_file(unit.name); !hint.empty()) {
        return {JITKILN_ERROR_LINK, fmt::format("'{}' cannot be linked; {}", unit.name, hint)};
    }
    return {JITKILN_ERROR_LINK,
            fmt::format("'{}' was built without -rdc, or is linked already, so it cannot be linked "
                        "with other code; build it with nvcc -dc or -rdc=true",
                        unit.name)};
}

Error wrong_architecture(const Unit& unit, Architecture target) {
    std::vector<std::string> names;
    for (const PackedCode& code : unit.code) {
        const std::string name = code.architecture.name();
        if (std::ranges::find(names, name) == names.end()) {
            names.push_back(name);
        }
    }
    return {JITKILN_ERROR_BAD_IMAGE,
            fmt::format("'{}' has code for {}, but the target is {}; build it for the target",
                        unit.name, join(names, ", "), target.name())};
}

Error too_new(const Unit& unit, const PackedCode& code, std::uint32_t version,
              std::uint32_t linker_version) {
    std::string what = "machine code";
    std::string linker = cuda_version_text(linker_version);
    if (code.format == JITKILN_FORMAT_PTX) {
        const std::uint32_t newest = ptx_version_of_cuda(linker_version);
        what = "PTX " + code.version;
        linker += fmt::format(" and reads up to PTX {}.{}", newest / 10, newest % 10);
    } else if (code.format == JITKILN_FORMAT_LTO_IR) {
        what = "LTO-IR " + code.version;
    }
    return {JITKILN_ERROR_BAD_IMAGE,
            fmt::format("'{}' is {} that needs CUDA {} or later, but nvJitLink is {}; use a newer "
                        "toolkit, or build the input with this one",
                        unit.name, what, cuda_version_text(version), linker)};
}

Choice try_code(const Unit& unit, const PackedCode& packed, const CodeOptions& options,
                Architecture target, std::uint32_t linker_version) {
    const Code code = unpack(unit, packed);
    std::uint32_t version = code.cuda_version;
    if (code.format == JITKILN_FORMAT_CUBIN) {
        if (code.is_complete) {
            return not_relocatable(unit); // nvJitLink would drop it without a word
        }
        version = Cubin(Bytes(unit.name, code.bytes.view())).cuda_version();
        // nvJitLink 13.0 alone refuses sm_100 code in a link for sm_103, and the like.
        if (linker_version == 13000 && target.number >= 100 &&
            code.architecture.number != target.number) {
            return wrong_architecture(unit, target);
        }
    }
    if (version > linker_version) {
        return too_new(unit, packed, version, linker_version);
    }
    LinkUnit result;
    const bool is_wrapped = code.format == JITKILN_FORMAT_LTO_IR && packed.is_fatbin_entry;
    result.code = {unit.name, is_wrapped ? JITKILN_FORMAT_FATBIN : code.format, code.bytes};
    result.architecture = code.architecture;
    result.unpacked_size = packed.unpacked_size;
    const std::optional<std::string_view> own =
        packed.is_fatbin_entry && code.format != JITKILN_FORMAT_CUBIN
            ? fatbin_entry_options(Bytes(unit.name, packed.bytes))
            : std::nullopt;
    result.options = own ? with_program_options(read_entry_options(*own), options) : options;
    if (!result.is_lto_ir()) {
        result.linkage = read_linkage(result.code);
    }
    return result;
}

Choice choose_code(const Unit& unit, const CodeOptions& options, const LinkRequest& request,
                   std::uint32_t linker_version) {
    if (unit.is_whole_program) {
        return not_relocatable(unit);
    }
    std::array<jitkiln_format, 3> formats{JITKILN_FORMAT_CUBIN, JITKILN_FORMAT_PTX,
                                          JITKILN_FORMAT_LTO_IR};
    if (request.lto || request.format == JITKILN_FORMAT_PTX) {
        std::rotate(formats.begin(), formats.end() - 1, formats.end());
    }
    std::optional<Error> first_obstacle;
    for (const jitkiln_format format : formats) {
        const PackedCode* code = best_code(unit, format, request.architecture);
        if (code == nullptr) {
            continue;
        }
        Choice choice = try_code(unit, *code, options, request.architecture, linker_version);
        // PTX beside linked machine code was built without -rdc too, and lacks the functions.
        if (!std::holds_alternative<Error>(choice) ||
            std::get<Error>(choice).status == JITKILN_ERROR_LINK) {
            return choice;
        }
        if (!first_obstacle) {
            first_obstacle = std::get<Error>(std::move(choice));
        }
    }
    return first_obstacle ? *first_obstacle : wrong_architecture(unit, request.architecture);
}

LinkerRun compile_alone(const LinkUnit& unit, const NvJitLink& api, Architecture target,
                        std::vector<std::string> options) {
    if (unit.architecture.suffix == 'a') {
        target.suffix = 'a';
    }
    options.insert(options.end(),
                   {"-arch=" + target.as_real().name(), "-lto", "-ptx", keep_linkage_option});
    return run_linker(api, std::move(options), {&unit.code});
}

} // namespace

bool LinkInputs::has_device_runtime() const {
    return std::ranges::any_of(
        units, [](const LinkUnit& unit) { return unit.role == LinkUnit::Role::runtime; });
}

void add_input(LinkInputs& inputs, const Image& image, const CodeOptions& options,
               const LinkRequest& request, std::uint32_t linker_version) {
    const std::vector<Unit> units = list_units(image);
    if (units.empty()) {
        throw no_device_code(image.name);
    }
    const bool is_archive = image.format == JITKILN_FORMAT_ARCHIVE;
    const LinkUnit::Role role = !is_archive                               ? LinkUnit::Role::required
                                : file_name(image.name) == device_runtime ? LinkUnit::Role::runtime
                                                                          : LinkUnit::Role::member;
    std::vector<Error> obstacles;
    for (const Unit& unit : units) {
        Choice choice = choose_code(unit, options, request, linker_version);
        if (LinkUnit* chosen = std::get_if<LinkUnit>(&choice)) {
            chosen->must_have_code = image.format == JITKILN_FORMAT_OBJECT && units.size() == 1;
            chosen->role = role;
            inputs.units.push_back(std::move(*chosen));
        } else {
            obstacles.push_back(std::get<Error>(std::move(choice)));
        }
    }
    if (!obstacles.empty() && (!is_archive || obstacles.size() == units.size())) {
        throw Error(obstacles.front());
    }
    for (const Error& obstacle : obstacles) {
        inputs.left_out.push_back(obstacle.message);
    }
}

void add_device_runtime(LinkInputs& inputs, const Toolkit& toolkit, FileRecord& files,
                        const LinkRequest& request, std::uint32_t linker_version) {
    for (const std::string& folder : toolkit.library_paths) {
        const std::string path = join_path(folder, device_runtime);
        if (struct stat status{}; files.look_up(path, status) == 0) {
            add_input(inputs, {path, JITKILN_FORMAT_ARCHIVE, files.read(path, limits::input_bytes)},
                      {}, request, linker_version);
            return;
        }
    }
}

void check_has_code(const LinkUnit& unit) {
    if (unit.must_have_code && unit.linkage && unit.linkage->symbols.empty() &&
        std::ranges::all_of(unit.linkage->hidden, is_supplied_by_cuda)) {
        throw no_device_code(unit.code.name);
    }
}

bool is_device_runtime_name(std::string_view name) {
    return name.starts_with("__cuda") ||
           (name.starts_with("cuda") && name.size() > 4 && name[4] >= 'A' && name[4] <= 'Z');
}

void reveal_lto_ir(LinkUnit& unit, const NvJitLink& api, Architecture target) {
    if (unit.unpacked_size > largest_revealed_lto_ir) {
        return;
    }
    const LinkerRun run = compile_alone(unit, api, target, {"-O0"});
    if (!run.succeeded) {
        check_inputs_were_read(run, {&unit.code}, api.version);
        return;
    }
    try {
        unit.linkage = read_linkage({unit.code.name, JITKILN_FORMAT_PTX, Blob(run.image)});
    } catch (const Error&) {
        unit.linkage.reset(); // PTX of a later kind: the link goes on with nvJitLink's own checks
    }
}

void take_out_of_lto(LinkUnit& unit, const NvJitLink& api, const LinkRequest& request) {
    LinkerRun run = compile_alone(unit, api, request.architecture, request.options);
    if (!run.succeeded) {
        throw linker_error(run, {&unit.code});
    }
    unit.code = {unit.code.name, JITKILN_FORMAT_PTX, Blob(std::move(run.image))};
    unit.linkage = read_linkage(unit.code);
}

} // namespace kiln
