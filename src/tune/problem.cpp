#include "tune/problem.hpp"

#include "base/text.hpp"
#include "base/tokens.hpp"
#include "binary/target_types.hpp"
#include "tune/parts.hpp"
#include "types/members.hpp"
#include "types/mismatch.hpp"
#include "types/numbers.hpp"
#include "types/values.hpp"

#include <bit>
#include <cstring>
#include <set>

namespace kiln {
namespace {

// An alignment has this many bits for powers of two, and as many for powers of odd primes.
constexpr int alignment_bits = 16;

bool is_plain_integer(const Type& type) {
    return (type.form == JITKILN_FORM_NUMBER || type.form == JITKILN_FORM_ENUM) &&
           is_integer_scalar(type.scalar) && type.size <= sizeof(std::int64_t);
}

Alignment powers_of_two(std::int64_t value, int bits) {
    const auto number = static_cast<std::uint64_t>(value);
    return static_cast<Alignment>((number - 1) & ~number) & ((1U << bits) - 1);
}

/// The exponent of the power of two that it rounds up to.
int bits_to_count(std::int64_t value) {
    return value < 1 ? 0 : static_cast<int>(std::bit_width(static_cast<std::uint64_t>(value) - 1));
}

// A tile of 96 may be right for multiples of 3 only. Each launch divides by these, so they are only
// those that some value has.
std::vector<std::pair<std::int64_t, Alignment>> odd_divisors_of(const Space& space) {
    std::vector<std::pair<std::int64_t, Alignment>> divisors;
    Alignment bit = 1U << alignment_bits;
    for (const std::int64_t power : {3, 5, 7, 9, 11, 13, 17, 19, 23, 25, 27, 29, 31, 49, 81, 125}) {
        const auto has_multiple = [&](const TuningParameter& parameter) {
            return std::ranges::any_of(parameter.values, [&](const std::string& text) {
                const std::int64_t value = integer_of_text(text).value_or(0);
                return value != 0 && value % power == 0;
            });
        };
        if (std::ranges::any_of(space.parameters(), has_multiple)) {
            divisors.emplace_back(power, bit);
        }
        bit <<= 1U;
    }
    return divisors;
}

// Bit k stands for a tile that reaches k/32 of the way through a bucket, as 768 reaches halfway. It
// is set if a product of the parameters' values does so.
Alignment partial_tiles_of(const Space& space) {
    constexpr std::size_t most_tiles = 1024;
    constexpr Alignment whole_tile = 1;
    std::set<std::uint64_t> odd_parts{1};
    for (const TuningParameter& parameter : space.parameters()) {
        const std::vector earlier(odd_parts.begin(), odd_parts.end());
        for (const std::string& text : parameter.values) {
            const auto value = static_cast<std::uint32_t>(integer_of_text(text).value_or(0));
            for (std::size_t i = 0; value != 0 && i < earlier.size(); ++i) {
                const std::uint64_t product = earlier[i] * (value >> std::countr_zero(value));
                odd_parts.insert(product <= UINT32_MAX ? product : 1);
            }
            if (odd_parts.size() > most_tiles) {
                return ~whole_tile;
            }
        }
    }
    Alignment tiles = 0;
    for (const std::uint64_t part : odd_parts) {
        tiles |= 1U << (part * 64 >> std::bit_width(part)) % 32;
    }
    return tiles & ~whole_tile;
}

} // namespace

bool is_as_aligned(std::span<const Alignment> values, std::span<const Alignment> others) {
    return std::ranges::equal(
        values, others, [](Alignment value, Alignment other) { return (other & ~value) == 0; });
}

ProblemReader::ProblemReader(const Space& space, const Target& target, const KernelInfo& kernel)
    : space_(space), odd_divisors_(odd_divisors_of(space)),
      partial_tiles_(partial_tiles_of(space)) {
    const std::vector<std::string>& names = space.input_names();
    for (std::size_t i = 1; i < names.size(); ++i) {
        inputs_.push_back(find_input(names[i], target, kernel));
    }
    for (std::size_t i = 0; i < kernel.params.size(); ++i) {
        add_fields(i, param_type(target, kernel, i));
    }
    for (const Expression& size : space.problem()) {
        size_names_.push_back(size.text());
    }
    if (size_names_.empty()) {
        size_names_.assign(names.begin() + 1, names.end());
    }
    if (size_names_.empty()) {
        for (const Field& field : aligned_) {
            if (field.scalar != JITKILN_SCALAR_NONE && size_fields_.size() < most_inputs) {
                size_fields_.push_back(field);
                size_names_.push_back(fmt::format("argument {}", field.argument + 1));
            }
        }
    }
    find_unnamed();
}

// A block of 128 that is right for rows of 128 may be wrong for rows of 512, and nothing may name
// that length. So its magnitude is checked too, up to the largest tile that the parameters can
// make.
void ProblemReader::find_unnamed() {
    std::vector<Field> named = size_fields_;
    for (const Product& input : inputs_) {
        named.insert(named.end(), input.fields.begin(), input.fields.end());
    }
    for (const Field& field : aligned_) {
        const auto is_same = [&](const Field& other) {
            return other.argument == field.argument && other.offset == field.offset;
        };
        if (field.scalar != JITKILN_SCALAR_NONE && !field.is_switch &&
            std::ranges::none_of(named, is_same)) {
            unnamed_.push_back(field);
        }
    }
    for (const TuningParameter& parameter : space_.parameters()) {
        std::int64_t largest = 1;
        for (const std::string& text : parameter.values) {
            largest = std::max(largest, integer_of_text(text).value_or(1));
        }
        tile_bits_ = std::min(tile_bits_ + bits_to_count(largest), 30);
    }
}

ProblemReader::Product ProblemReader::find_input(const std::string& name, const Target& target,
                                                 const KernelInfo& kernel) const {
    const std::string_view root = first_word(name);
    std::vector<std::string> known;
    for (std::size_t i = 0; i < kernel.params.size(); ++i) {
        known.push_back(param_name(target, kernel, i));
    }
    const std::size_t argument = std::ranges::find(known, root) - known.begin();
    if (argument == known.size()) {
        std::erase(known, "");
        for (const TuningParameter& parameter : space_.parameters()) {
            known.push_back(parameter.name);
        }
        fail(JITKILN_ERROR_INVALID_ARGUMENT,
             "the tuner's expressions name '{}', which is neither a tuning parameter nor a known "
             "parameter of kernel '{}'{}",
             root, kernel.name, nearest_names(root, known));
    }
    const std::size_t end = name.ends_with(')') ? name.rfind('.') : name.size();
    const std::string_view method = std::string_view(name).substr(std::min(end, name.size()));
    Member part;
    try {
        part = follow_path(param_type(target, kernel, argument),
                           std::string_view(name).substr(0, end).substr(root.size()));
    } catch (const Mismatch& wrong) {
        fail(JITKILN_ERROR_INVALID_ARGUMENT, "the tuner's expressions name '{}', but '{}{}' {}; {}",
             name, root, wrong.path, wrong.wanted, wrong.advice);
    }
    if (method.empty() && is_plain_integer(*part.type) && part.bit_count == 0) {
        return {{{argument, part.offset, part.type->scalar}}};
    }
    Product product;
    bool is_known = false;
    const View& view = part.type->view;
    for (std::size_t i = 0; i < view.dimensions.size(); ++i) {
        if (method == ".size()" || method == fmt::format(".extent({})", i)) {
            is_known = true;
            if (const auto fixed = view.dimensions[i].fixed_extent) {
                product.constant *= static_cast<std::int64_t>(*fixed);
            } else {
                product.fields.push_back(
                    {argument, part.offset + view.dimensions[i].extent_offset, view.index});
            }
        }
    }
    if (!is_known) {
        fail(JITKILN_ERROR_INVALID_ARGUMENT,
             "the tuner's expressions name '{}', of type '{}'; they can use only integers, and "
             "size() and extent(i) of a span or an mdspan",
             name, part.type->name);
    }
    return product;
}

void ProblemReader::add_fields(std::size_t argument, const Type& type) {
    const auto add = [&](std::uint64_t offset, jitkiln_scalar scalar, bool is_switch = false) {
        if (aligned_.size() < Problem::most_aligned) {
            aligned_.push_back({argument, offset, scalar, is_switch});
        }
    };
    for_each_part(type, 0, 1, [&](const Type& part, std::uint64_t start, std::uint64_t count) {
        constexpr std::uint64_t longest_shape = 8; // a longer array is data
        for (std::uint64_t i = 0; i < count && count <= longest_shape; ++i) {
            const std::uint64_t offset = start + i * part.size;
            if (is_plain_integer(part)) {
                add(offset, part.scalar,
                    part.form == JITKILN_FORM_ENUM || part.scalar == JITKILN_SCALAR_BOOL);
            } else if (is_pointer_like(part)) {
                add(offset + part.view.data_offset, JITKILN_SCALAR_NONE);
            }
            for (const Dimension& dimension : part.view.dimensions) {
                if (!dimension.fixed_extent) {
                    add(offset + dimension.extent_offset, part.view.index);
                }
                if (part.view.order == JITKILN_ORDER_STRIDED) {
                    add(offset + dimension.stride_offset, part.view.index);
                }
            }
        }
    });
}

inline std::int64_t ProblemReader::load(const Field& field, const void* const* values) {
    const auto as = [&](auto number) {
        std::memcpy(&number, static_cast<const char*>(values[field.argument]) + field.offset,
                    sizeof number);
        return static_cast<std::int64_t>(number);
    };
    switch (field.scalar) {
    case JITKILN_SCALAR_INT32:
        return as(std::int32_t{});
    case JITKILN_SCALAR_UINT32:
        return as(std::uint32_t{});
    case JITKILN_SCALAR_INT16:
        return as(std::int16_t{});
    case JITKILN_SCALAR_UINT16:
        return as(std::uint16_t{});
    case JITKILN_SCALAR_INT8:
        return as(std::int8_t{});
    case JITKILN_SCALAR_UINT8:
    case JITKILN_SCALAR_BOOL:
        return as(std::uint8_t{});
    default:
        return as(std::int64_t{});
    }
}

inline Alignment ProblemReader::alignment_of(std::int64_t value) const {
    Alignment alignment = powers_of_two(value, alignment_bits);
    for (const auto& [divisor, bit] : odd_divisors_) {
        alignment |= value % divisor == 0 ? bit : 0;
    }
    return alignment;
}

// A block of 768 that is right for 600 elements may be wrong for 1,000, which is the same bucket.
// The bits of tiles that the space lacks are set.
inline Alignment ProblemReader::tiles_that_hold(std::int64_t value) const {
    const int bits = bits_to_count(value);
    if (bits == 0 || bits > tile_bits_) {
        return ~0U;
    }
    const std::int64_t reach = ((value * 64 - 1) >> bits) - 31; // from 1 to 32
    return ~partial_tiles_ | static_cast<Alignment>(UINT64_MAX << reach);
}

void ProblemReader::read(const void* const* values, const jitkiln_launch_config& config,
                         std::uint32_t multiprocessors, Problem& problem) const {
    std::int64_t* input = problem.inputs.data();
    *input++ = multiprocessors;
    for (const Product& product : inputs_) {
        auto value = static_cast<std::uint64_t>(product.constant);
        for (const Field& field : product.fields) {
            value *= static_cast<std::uint64_t>(load(field, values));
        }
        *input++ = static_cast<std::int64_t>(value);
    }

    std::size_t count = 0;
    const auto add_size = [&](std::int64_t size) {
        problem.sizes[count] = size;
        problem.words[count++] = size < 1 ? 0 : 1 + bits_to_count(size);
    };
    for (const Expression& size : space_.problem()) {
        bool is_defined = true;
        add_size(size.evaluate(nullptr, problem.inputs.data(), is_defined));
    }
    for (std::size_t i = 0; space_.problem().empty() && i < inputs_.size(); ++i) {
        add_size(problem.inputs[i + 1]);
    }
    for (const Field& field : size_fields_) {
        add_size(load(field, values));
    }
    const std::size_t own_sizes = count;
    if ((config.elements | config.grid[0] | config.block[0] | config.shared_bytes) != 0) {
        add_size(static_cast<std::int64_t>(config.elements));
        std::ranges::for_each(config.grid, add_size);
        std::ranges::for_each(config.block, add_size);
        add_size(config.shared_bytes);
    }
    problem.size_count = count;

    for (const Field& field : aligned_) {
        const std::int64_t value = load(field, values);
        problem.words[count++] = field.scalar == JITKILN_SCALAR_NONE
                                     ? powers_of_two(value, address_bits)
                                 : field.is_switch ? 1U << (static_cast<Alignment>(value) % 32)
                                                   : alignment_of(value);
    }
    for (const Field& field : unnamed_) {
        const std::int64_t value = load(field, values);
        problem.words[count++] = ~0U << std::min(bits_to_count(value), tile_bits_ + 1);
        problem.words[count++] = tiles_that_hold(value);
    }
    for (std::size_t i = own_sizes; i < problem.size_count; ++i) {
        problem.words[count++] = alignment_of(problem.sizes[i]);
    }
    for (std::size_t i = 0; i < problem.size_count; ++i) {
        problem.words[count++] = tiles_that_hold(problem.sizes[i]);
    }
    problem.word_count = count;
}

std::vector<ArgumentWord> ProblemReader::words() const {
    std::vector<Field> fields = aligned_;
    for (const Product& input : inputs_) {
        fields.insert(fields.end(), input.fields.begin(), input.fields.end());
    }
    std::vector<ArgumentWord> words;
    for (const Field& field : fields) {
        const ArgumentWord word{static_cast<std::uint16_t>(field.argument),
                                static_cast<std::uint16_t>(field.offset),
                                static_cast<std::uint8_t>(scalar_size(field.scalar))};
        if (std::ranges::count(words, word) == 0) {
            words.push_back(word);
        }
    }
    return words;
}

std::string ProblemReader::describe(const Problem& problem) const {
    constexpr std::array<const char*, Problem::launch_sizes> launch_names{
        "elements", "grid.x", "grid.y", "grid.z", "block.x", "block.y", "block.z", "shared_bytes"};
    std::vector<std::string> parts;
    for (std::size_t i = 0; i < problem.size_count; ++i) {
        const std::uint32_t bucket = problem.words[i];
        if (const bool is_own = i < size_names_.size(); is_own || bucket > 1) {
            parts.push_back(fmt::format(
                "{} <= {}", is_own ? size_names_[i] : launch_names[i - size_names_.size()],
                bucket == 0 ? 0 : std::uint64_t{1} << (bucket - 1)));
        }
    }
    return parts.empty() ? "any problem" : join(parts, ", ");
}

} // namespace kiln
