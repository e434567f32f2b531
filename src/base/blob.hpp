#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace kiln {

/// Immutable bytes that are cheap to copy. A NUL follows them, which size() does not count.
class Blob {
public:
    Blob() = default;
    explicit Blob(std::string bytes)
        : bytes_(std::make_shared<const std::string>(std::move(bytes))) {}

    const char* data() const { return bytes_ ? bytes_->c_str() : ""; }
    std::size_t size() const { return bytes_ ? bytes_->size() : 0; }
    bool empty() const { return size() == 0; }
    std::string_view view() const { return {data(), size()}; }

    bool operator==(const Blob& other) const { return view() == other.view(); }

private:
    std::shared_ptr<const std::string> bytes_;
};

} // namespace kiln
