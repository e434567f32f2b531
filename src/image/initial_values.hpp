// The bytes that the variables of a cubin or PTX start with.
#pragma once

#include "image/cubin.hpp"
#include "image/ptx.hpp"

namespace kiln {

/// New bytes for a part of a __constant__ variable.
struct ConstantBytes {
    std::string_view variable; // lowered
    std::uint32_t offset = 0;
    std::string_view bytes;
};

/// Reads the image once, for any number of questions.
class InitialValues {
public:
    explicit InitialValues(Image image);

    bool has(std::string_view lowered_name) const;

    /// Nothing if they hold addresses, or if there is no such variable.
    std::optional<std::string> of(std::string_view lowered_name) const;

    /// The image with other values; nothing if of() does not tell one of the variables, or if its
    /// bytes cannot be written in the form that it has.
    std::optional<Blob> with(const std::vector<ConstantBytes>& changes) const;

private:
    Image image_;
    std::unordered_map<std::string_view, CubinVariable> in_cubin_;
    std::unordered_map<std::string_view, PtxVariable> in_ptx_;
};

} // namespace kiln
