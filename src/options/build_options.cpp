#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "options/options.hpp"

#include <algorithm>
#include <charconv>
#include <map>

namespace kiln {
namespace {

// Libraries that nvcc command lines name for the host's sake. The link step adds cudadevrt itself.
constexpr std::string_view host_libraries =
    " c m dl rt pthread stdc++ gomp cuda cudart cudart_static cudadevrt culibos nvrtc nvJitLink"
    " nvToolsExt nvidia-ml cublas cublasLt cufft curand cusolver cusparse cudnn nccl mpi ";

class BuildOptionReader {
public:
    void read(const Option& option) {
        if (option.second_reading) {
            result_.refusals.push_back(*option.second_reading);
        }
        if (option.use == OptionUse::unknown) {
            read_tile_option(option.words[0]);
        } else if (option.use == OptionUse::whole_build) {
            read_whole_build(option);
        } else if (option.name == "-lineinfo" || option.name == "-G") {
            for_link_[option.name == "-G" ? "-g" : "-lineinfo"] = "";
        } else if (option.name == "-use_fast_math") {
            // An option that is spelt out wins wherever it stands, as under nvcc.
            for_link_.insert({{"-ftz", "=1"}, {"-prec-div", "=0"}, {"-prec-sqrt", "=0"}});
        } else if (option.name == "-ftz" || option.name == "-prec-div" ||
                   option.name == "-prec-sqrt" || option.name == "-fmad") {
            for_link_[option.name == "-fmad" ? "-fma" : option.name] = flag(option) ? "=1" : "=0";
        } else if (option.name == "-maxrregcount") {
            for_link_[option.name] = "=" + option.value;
        } else if (option.name == "-Xptxas") {
            for (const std::string& item : split_list(option.value, ", \t")) {
                result_.code_options.push_back("-Xptxas=" + item);
            }
        } else if (option.name == "-jtd") {
            for_link_["-jump-table-density"] = "=" + option.value;
        } else if (option.name == "-res-usage") {
            result_.link_options.emplace_back("-Xptxas=-v");
        } else if (option.name == "-w" ||
                   (option.name == "-Werror" && contains(option.value, "all-warnings"))) {
            result_.link_options.emplace_back(option.name);
        } else if (option.name == "-restrict" || (option.name == "-Ofc" && option.value != "0")) {
            result_.lost_in_lto.emplace_back(option.name);
        }
    }

    BuildOptions finish() {
        if (!codes_.empty()) {
            for (const Option& option : codes_) {
                add_codes(option, option.value, architecture_ ? architecture_->value : "");
            }
        } else if (architecture_ && architecture_->value != "native" &&
                   !architecture_->value.starts_with("all")) {
            add_codes(*architecture_, architecture_->value, "");
        }
        for (const auto& [name, value] : for_link_) {
            result_.code_options.push_back(name + value);
        }
        if (!tile_option_.empty() && !is_simt_only_) {
            result_.refusals.push_back(
                {"__tile_global__",
                 fmt::format(
                     "the code has a __tile_global__ kernel, which '{}' compiles to Tile IR, "
                     "and jitkiln cannot load that; to build the other kernels without it, "
                     "give --simt-only",
                     tile_option_)});
        }
        return std::move(result_);
    }

private:
    static bool flag(const Option& option) {
        if (option.value != "true" && option.value != "false" && option.value != "1" &&
            option.value != "0") {
            fail(JITKILN_ERROR_INVALID_ARGUMENT, "the option '{}' takes true or false",
                 option.typed());
        }
        return option.value == "true" || option.value == "1";
    }

    // Tile kernels go into an output of their own, and the cubin lacks them without a word.
    void read_tile_option(std::string_view word) {
        const std::string_view name =
            word.substr(std::min(word.find_first_not_of('-'), word.size()));
        is_simt_only_ |= name == "simt-only";
        if (name == "enable-tile" || name == "default-tile" || name.starts_with("tile-")) {
            tile_option_ = word;
        }
    }

    void read_whole_build(const Option& option) {
        if (option.name == "-arch") {
            architecture_ = &option;
        } else if (option.name == "-code") {
            codes_.push_back(option);
        } else if (option.name == "-gencode") {
            read_gencode(option);
        } else if (option.name == "-rdc") {
            result_.relocatable = flag(option);
        } else if (option.name == "-dc" || option.name == "-dw") {
            result_.relocatable = option.name == "-dc";
        } else if (option.name == "-dlto" || option.name == "-lto") {
            result_.lto = true;
        } else if (option.name == "-l") {
            for (const std::string& name : split_list(option.value, ",")) {
                if (!contains(host_libraries, fmt::format(" {} ", name))) {
                    result_.libraries.push_back(name);
                }
            }
        } else if (option.name == "-L") {
            append(result_.library_paths, split_list(option.value, ","));
        } else if (option.name == "-Xnvlink") {
            append(result_.link_options, split_list(option.value, ", \t"));
        }
    }

    // arch=compute_80,code=[sm_80,compute_80], in either order.
    void read_gencode(const Option& option) {
        std::string codes;
        std::string architecture;
        bool has_code = false;
        for (const std::string& item : split_list(option.value, ",")) {
            has_code = has_code || item.starts_with("code=");
            if (item.starts_with("arch=")) {
                architecture = item.substr(5);
            } else {
                codes += "," + item.substr(item.starts_with("code=") ? 5 : 0);
            }
        }
        if (architecture.empty() || !has_code) {
            fail(JITKILN_ERROR_INVALID_ARGUMENT,
                 "the option '{}' is incomplete; write it like -gencode arch=compute_90,code=sm_90",
                 option.typed());
        }
        add_codes(option, codes, architecture);
    }

    void add_codes(const Option& option, std::string_view list, std::string_view architecture) {
        std::uint32_t number = 0;
        architecture.remove_prefix(architecture.find('_') + 1);
        std::from_chars(architecture.data(), architecture.data() + architecture.size(), number);
        const std::vector<std::string> codes = split_list(list, ", []\"'\\");
        if (codes.empty()) {
            fail(JITKILN_ERROR_INVALID_ARGUMENT, "the option '{}' names no architecture",
                 option.typed());
        }
        for (std::string code : codes) {
            if (code.starts_with("lto_")) {
                result_.lto = true;
                code.replace(0, 3, "sm");
            }
            const Architecture target = parse_target(option, code);
            if (std::ranges::count(result_.targets, target) == 0) {
                result_.targets.push_back(target);
            }
            if (result_.targets.size() > limits::targets) {
                fail(JITKILN_ERROR_LIMIT,
                     "the options name more than {0} targets; the limit is {0}", limits::targets);
            }
            if (number != 0 && number != target.number) {
                result_.asked_for.emplace(target.number, number);
            }
        }
    }

    static Architecture parse_target(const Option& option, std::string_view code) {
        try {
            return Architecture::parse(code);
        } catch (const Error& error) {
            fail(error.status, "in the option '{}', {}", option.typed(), error.message);
        }
    }

    static void append(std::vector<std::string>& to, const std::vector<std::string>& items) {
        to.insert(to.end(), items.begin(), items.end());
    }

    BuildOptions result_;
    const Option* architecture_ = nullptr;
    std::vector<Option> codes_;
    std::string tile_option_;
    bool is_simt_only_ = false;
    std::map<std::string, std::string> for_link_;
};

} // namespace

BuildOptions read_build_options(const std::vector<Option>& options, bool exact) {
    BuildOptionReader reader;
    for (const Option& option : options) {
        if (!exact || is_nvrtc_build_option(option) || option.use != OptionUse::whole_build) {
            reader.read(option);
        }
    }
    return reader.finish();
}

} // namespace kiln
