#include "image/initial_values.hpp"

#include "base/limits.hpp"
#include "base/text.hpp"
#include "base/tokens.hpp"
#include "image/ptx_tokens.hpp"

#include <bit>
#include <map>

namespace kiln {
namespace {

/// 0f and 0d give the exact bits of a float and of a double.
std::optional<std::uint64_t> float_bits(std::string_view word, bool is_negative, bool is_double) {
    const bool is_exact_float = word.starts_with("0f") || word.starts_with("0F");
    const bool is_exact_double = word.starts_with("0d") || word.starts_with("0D");
    std::optional<double> magnitude;
    if (!is_exact_float && !is_exact_double) {
        magnitude = is_digit(word[0]) ? parse_whole<double>(word) : std::nullopt;
    } else if (const auto bits = parse_whole<std::uint64_t>(word.substr(2), 16)) {
        if (is_exact_double == is_double && !is_negative) {
            return bits;
        }
        magnitude = is_exact_double ? std::bit_cast<double>(*bits)
                                    : std::bit_cast<float>(static_cast<std::uint32_t>(*bits));
    }
    if (!magnitude) {
        return std::nullopt;
    }
    const double value = is_negative ? -*magnitude : *magnitude;
    return is_double ? std::bit_cast<std::uint64_t>(value)
                     : std::bit_cast<std::uint32_t>(static_cast<float>(value));
}

std::optional<std::uint64_t> element_bits(PtxTokens& tokens, std::string_view type) {
    const bool is_negative = tokens.take_if("-");
    const std::string_view word = tokens.take();
    if (type == ".f32" || type == ".f64") {
        return float_bits(word, is_negative, type == ".f64");
    }
    const auto value = type.starts_with(".f") ? std::nullopt : parse_ptx_integer(word);
    return value && is_negative ? 0 - *value : value;
}

std::optional<std::string> read_initializer(const PtxVariable& variable,
                                            std::string_view image_name) {
    if (variable.size > limits::input_bytes || variable.element_bytes > sizeof(std::uint64_t)) {
        return std::nullopt;
    }
    std::string bytes;
    std::size_t braces = 0;
    PtxTokens tokens(Bytes(image_name, variable.initializer));
    while (!tokens.at_end()) {
        if (tokens.take_if("{")) {
            ++braces;
        } else if (!tokens.take_if("}") && !tokens.take_if(",")) {
            const auto bits = element_bits(tokens, variable.type);
            if (!bits || (!tokens.at_end() && tokens.peek() != "," && tokens.peek() != "}")) {
                return std::nullopt;
            }
            bytes.append(reinterpret_cast<const char*>(&*bits), variable.element_bytes);
        }
    }
    // Zeros fill up a short list, but in nested lists they may belong in the middle.
    if (bytes.size() > variable.size || (braces > 1 && bytes.size() != variable.size)) {
        return std::nullopt;
    }
    bytes.resize(variable.size);
    return bytes;
}

std::optional<std::string> write_initializer(const PtxVariable& variable, std::string_view bytes) {
    const bool is_float = variable.type == ".f32" || variable.type == ".f64";
    if (variable.rank > 1 || (!is_float && contains(variable.type, "f"))) {
        return std::nullopt;
    }
    std::string list;
    for (std::size_t at = 0; at < bytes.size(); at += variable.element_bytes) {
        std::uint64_t bits = 0;
        std::memcpy(&bits, bytes.data() + at, variable.element_bytes);
        list += at == 0 ? "" : ", ";
        list += !is_float                     ? std::to_string(bits)
                : variable.element_bytes == 4 ? fmt::format("0f{:08X}", bits)
                                              : fmt::format("0d{:016X}", bits);
    }
    return (variable.initializer.empty() ? " = " : "") +
           (variable.rank == 0 ? list : "{" + list + "}");
}

} // namespace

InitialValues::InitialValues(Image image) : image_(std::move(image)) {
    const Bytes bytes(image_.name, image_.bytes.view());
    if (image_.format == JITKILN_FORMAT_CUBIN) {
        in_cubin_ = Cubin(bytes).variables();
    } else if (image_.format == JITKILN_FORMAT_PTX) {
        for (const PtxVariable& variable : read_ptx(bytes).variables) {
            in_ptx_.emplace(variable.name, variable);
        }
    }
}

bool InitialValues::has(std::string_view lowered_name) const {
    return in_cubin_.contains(lowered_name) || in_ptx_.contains(lowered_name);
}

std::optional<std::string> InitialValues::of(std::string_view lowered_name) const {
    if (const auto found = in_ptx_.find(lowered_name); found != in_ptx_.end()) {
        return read_initializer(found->second, image_.name);
    }
    const auto found = in_cubin_.find(lowered_name);
    if (found == in_cubin_.end() || found->second.holds_address ||
        found->second.size > limits::input_bytes) {
        return std::nullopt;
    }
    const CubinVariable& variable = found->second;
    return variable.bytes.empty() ? std::string(variable.size, '\0') : std::string(variable.bytes);
}

std::optional<Blob> InitialValues::with(const std::vector<ConstantBytes>& changes) const {
    std::map<std::string_view, std::optional<std::string>> values;
    for (const auto& [variable, offset, bytes] : changes) {
        std::optional<std::string>& value = values[variable];
        if (!value) {
            value = of(variable);
        }
        if (!value || offset + bytes.size() > value->size()) {
            return std::nullopt;
        }
        value->replace(offset, bytes.size(), bytes);
    }
    // The length of each old part and what replaces it, by where it starts.
    std::map<const char*, std::pair<std::size_t, std::string>> parts;
    for (const auto& [name, value] : values) {
        const auto ptx = in_ptx_.find(name);
        const bool is_ptx = ptx != in_ptx_.end();
        const std::string_view old = is_ptx ? ptx->second.initializer : in_cubin_.at(name).bytes;
        const std::optional<std::string> text =
            is_ptx ? write_initializer(ptx->second, *value) : value;
        if (!text || (!is_ptx && old.empty())) {
            return std::nullopt;
        }
        parts[old.data()] = {old.size(), *text};
    }
    std::string result;
    const char* next = image_.bytes.data();
    for (const auto& [start, part] : parts) {
        if (start < next) {
            return std::nullopt; // the variables overlap
        }
        result.append(next, start).append(part.second);
        next = start + part.first;
    }
    return Blob(std::move(result.append(next, image_.bytes.data() + image_.bytes.size())));
}

} // namespace kiln
