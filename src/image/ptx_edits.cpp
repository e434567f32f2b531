#include "image/ptx_edits.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "image/ptx_tokens.hpp"

#include <cstring>
#include <map>

namespace kiln {
namespace {

// ld.const.v2.u32 {%r1, %r2}, [table+8];
struct Load {
    char kind = 'b'; // of the type: b, u, s or f
    std::uint32_t size = 0;
    std::vector<std::string_view> registers;
    std::string_view variable;
    std::uint32_t offset = 0;
};

/// Nothing unless the line is one such load, with no comment.
std::optional<Load> parse_load(std::string_view line) {
    PtxTokens tokens(Bytes("the PTX", line));
    if (!tokens.take_if("ld") || !tokens.take_if(".const") || !line.ends_with("];") ||
        !contains(line, "[") || line.find_first_of("/\"") != std::string_view::npos) {
        return std::nullopt;
    }
    std::string_view type;
    while (tokens.peek().starts_with('.')) {
        type = tokens.take();
    }
    Load load;
    while (!tokens.take_if("[")) {
        if (const std::string_view word = tokens.take(); !contains("{,}", word)) {
            load.registers.push_back(word);
        }
    }
    load.variable = tokens.take();
    const std::uint32_t bits =
        type.size() > 2 ? parse_whole<std::uint32_t>(type.substr(2)).value_or(0) : 0;
    const auto offset = tokens.take_if("+") ? parse_whole<std::uint32_t>(tokens.take()) : 0U;
    if (bits > 64 || bits < 8 || !offset || load.registers.empty() || !tokens.take_if("]") ||
        !tokens.take_if(";") || !tokens.at_end()) {
        return std::nullopt;
    }
    load.kind = type[1];
    load.size = bits / 8;
    load.offset = *offset;
    return load;
}

// A load may fill a wider register, whose width NVVM's names tell: %rs1, %r1, %f1, %rd1, %fd1.
std::uint32_t register_size(std::string_view name) {
    const std::string_view family = name.substr(0, name.find_first_of("0123456789"));
    if (family == "%rs") {
        return 2;
    }
    if (family == "%r" || family == "%f") {
        return 4;
    }
    return family == "%rd" || family == "%fd" ? 8 : 0;
}

std::string move_literal(std::string_view target, char kind, std::string_view bytes) {
    std::uint64_t bits = 0;
    if (kind == 's' && static_cast<signed char>(bytes.back()) < 0) {
        std::memset(&bits, 0xff, register_size(target));
    }
    std::memcpy(&bits, bytes.data(), bytes.size());
    return fmt::format("\tmov.b{} {}, {:#x};\n", 8 * register_size(target), target, bits);
}

// The folded parts of one variable, by their offsets.
using Parts = std::map<std::uint64_t, std::string>;

// A vector load that reaches beyond a value stays, and moves then replace the parts within it.
std::string fold_load(std::string_view line, const Load& load, const Parts& parts) {
    std::string moves;
    std::size_t moved = 0;
    std::uint64_t start = load.offset;
    for (const std::string_view target : load.registers) {
        if (auto part = parts.upper_bound(start); part != parts.begin()) {
            const auto& [offset, value] = *--part;
            if (start + load.size <= offset + value.size() && register_size(target) >= load.size) {
                moves += move_literal(target, load.kind, value.substr(start - offset, load.size));
                ++moved;
            }
        }
        start += load.size;
    }
    return moved == load.registers.size() ? moves : fmt::format("{}\n{}", line, moves);
}

} // namespace

std::string fold_in_ptx(const Image& ptx, const std::vector<ConstantBytes>& constants) {
    const std::optional<Blob> redefined = InitialValues(ptx).with(constants);
    if (!redefined) {
        fail(
            JITKILN_ERROR_UNSUPPORTED,
            "cannot fold into '{}': this nvJitLink defines it in a form that jitkiln does not know",
            constants.front().variable);
    }
    std::map<std::string_view, Parts> variables;
    for (const auto& [variable, offset, bytes] : constants) {
        variables[variable][offset] = bytes;
    }
    std::string folded;
    for (const std::string_view line : split(redefined->view(), '\n')) {
        const std::optional<Load> load = parse_load(line);
        if (const auto found = load ? variables.find(load->variable) : variables.end();
            found != variables.end()) {
            folded += fold_load(line, *load, found->second);
        } else {
            folded.append(line).push_back('\n');
        }
    }
    return folded;
}

std::string forbid_fusing_in_ptx(std::string_view ptx) {
    std::string result;
    const char* next = ptx.data();
    for (PtxTokens tokens(Bytes("the PTX", ptx)); !tokens.at_end();) {
        const std::string_view opcode = tokens.take();
        if (opcode != "mul" && opcode != "add" && opcode != "sub") {
            continue;
        }
        bool is_float = false;
        bool states_rounding = false;
        while (tokens.peek().starts_with('.')) {
            const std::string_view word = tokens.take();
            is_float |= starts_with_any(word, {".f16", ".bf16", ".f32"}) || word == ".f64";
            states_rounding |= word == ".rn" || word == ".rz" || word == ".rm" || word == ".rp";
        }
        if (is_float && !states_rounding) {
            result.append(next, opcode.data() + opcode.size()).append(".rn");
            next = opcode.data() + opcode.size();
        }
    }
    return result.append(next, ptx.data() + ptx.size());
}

} // namespace kiln
