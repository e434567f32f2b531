// A described value as bytes, for a program that learns the type of a constant only when it is
// built. Bundles hold these bytes, so their format only grows.
#pragma once

#include <jitkiln/jitkiln.h>

#include <deque>
#include <string>
#include <vector>

namespace kiln {

class Reader;

std::string save_value(const jitkiln_value& value);

/// Throws an Error if the bytes are damaged.
class RestoredValue {
public:
    explicit RestoredValue(std::string_view bytes);
    RestoredValue(const RestoredValue&) = delete;
    RestoredValue& operator=(const RestoredValue&) = delete;

    const jitkiln_value& get() const { return root_; }

private:
    jitkiln_value read(Reader& reader, std::size_t depth);

    std::deque<std::string> texts_;
    std::deque<std::vector<std::int64_t>> sizes_;
    std::deque<std::vector<jitkiln_value>> items_;
    jitkiln_value root_{};
};

} // namespace kiln
