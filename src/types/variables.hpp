// Converting a value for a variable, of which it may cover only a part. These throw a Mismatch.
#pragma once

#include "types/convert.hpp"

namespace kiln {

/// What a write at a byte offset of a variable comes to. The value and the type must outlive it.
class VariableWrite {
public:
    VariableWrite(const jitkiln_value& value, const Type& variable, std::uint64_t offset);

    std::uint64_t size() const { return is_as_given_ ? data_of(value_).size() : part_.size; }

    /// Whether the value's own data is what to write.
    bool is_as_given() const { return is_as_given_; }

    /// Unless it is as given, this converts the value into size() bytes at `room`.
    std::string_view bytes(char* room) const;

private:
    void find_part(const Type& type, std::uint64_t offset);

    const jitkiln_value& value_;
    bool is_as_given_ = false;
    Type part_;
    std::string path_;
};

} // namespace kiln
