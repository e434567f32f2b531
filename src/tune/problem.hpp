// What kind of problem a launch is. Its sizes, in buckets, decide which timings hold for it. Its
// alignments decide which checks do: code that is right for 1,024 elements may be wrong for 1,023.
#pragma once

#include "binary/binary.hpp"
#include "tune/space.hpp"

#include <cstring>

namespace kiln {

/// A bit for each fact about an argument on which a candidate may rely: that a number divides it,
/// or that some tile holds it, or which value it has if it is a bool or an enum.
using Alignment = std::uint32_t;

inline constexpr int address_bits = 5; // no load or store needs more than 32 bytes

/// Whether each of `values` is a multiple of all that its counterpart in `others` is.
bool is_as_aligned(std::span<const Alignment> values, std::span<const Alignment> others);

/// Every launch makes one, so it allocates nothing and fills only what it uses.
struct Problem {
    Problem() {} // NOLINT(*-member-init, *-equals-default)

    std::span<const std::uint32_t> key() const { return {words.data(), word_count}; }
    /// A size above 2^(b - 2), up to 2^(b - 1), is in bucket b. Sizes below 1 are in bucket 0.
    std::span<const std::uint32_t> buckets() const { return key().first(size_count); }
    std::span<const Alignment> alignments() const { return key().subspan(size_count); }

    static constexpr std::size_t most_aligned = 64;
    static constexpr std::size_t launch_sizes = 8; // elements, grid, block, shared bytes

    Inputs inputs;
    std::array<std::int64_t, most_inputs + launch_sizes> sizes;
    std::array<std::uint32_t, 2 * most_inputs + 3 * most_aligned + 3 * launch_sizes> words;
    std::size_t size_count = 0;
    std::size_t word_count = 0;
};

/// Bytes of an argument on which its problem depends.
struct ArgumentWord {
    std::uint16_t argument = 0;
    std::uint16_t offset = 0; // the parameters of a kernel have under 32 KiB
    std::uint8_t size = 0;    // 0 for an address, of which only the alignment counts

    bool operator==(const ArgumentWord&) const = default;

    std::uint64_t load(const void* const* values) const {
        const char* const bytes = static_cast<const char*>(values[argument]) + offset;
        const auto as = [&](auto number) -> std::uint64_t {
            std::memcpy(&number, bytes, sizeof number);
            return number;
        };
        return size == 0   ? as(std::uint8_t{}) % (1U << address_bits)
               : size == 4 ? as(std::uint32_t{})
               : size == 8 ? as(std::uint64_t{})
               : size == 2 ? as(std::uint16_t{})
                           : as(std::uint8_t{});
    }
};

class ProblemReader {
public:
    /// Throws JITKILN_ERROR_INVALID_ARGUMENT unless each name in the space's expressions is an
    /// integer among the kernel's arguments. This may run the compiler.
    ProblemReader(const Space& space, const Target& target, const KernelInfo& kernel);

    /// `values` point to the bytes of the arguments.
    void read(const void* const* values, const jitkiln_launch_config& config,
              std::uint32_t multiprocessors, Problem& problem) const;

    /// All that read() looks at.
    std::vector<ArgumentWord> words() const;

    /// "n <= 1024, m <= 64"
    std::string describe(const Problem& problem) const;

private:
    /// An integer or an address in an argument.
    struct Field {
        std::size_t argument = 0;
        std::uint64_t offset = 0;
        jitkiln_scalar scalar = JITKILN_SCALAR_NONE; // none for an address
        bool is_switch = false;                      // a bool or an enum
    };
    /// An input is the product of some fields and a constant, as the size of an mdspan is.
    struct Product {
        std::vector<Field> fields;
        std::int64_t constant = 1;
    };

    static std::int64_t load(const Field& field, const void* const* values);
    Product find_input(const std::string& name, const Target& target,
                       const KernelInfo& kernel) const;
    void add_fields(std::size_t argument, const Type& type);
    void find_unnamed();
    Alignment alignment_of(std::int64_t value) const;
    Alignment tiles_that_hold(std::int64_t value) const;

    const Space& space_;
    std::vector<Product> inputs_;    // after the first, which is no argument
    std::vector<Field> aligned_;     // all integers and addresses, up to a limit
    std::vector<Field> size_fields_; // if no expression names an argument
    std::vector<Field> unnamed_;     // the integers that are neither inputs nor sizes
    int tile_bits_ = 0;              // no product of the parameters has more
    std::vector<std::string> size_names_;
    std::vector<std::pair<std::int64_t, Alignment>> odd_divisors_; // each with its bit
    Alignment partial_tiles_;
};

} // namespace kiln
