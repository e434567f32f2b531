#pragma once

#include "base/hash.hpp"

#include <atomic>
#include <memory>
#include <string>
#include <string_view>

namespace kiln {

/// Immutable bytes that are cheap to copy. A NUL follows them, which size() does not count.
class Blob {
public:
    Blob() = default;
    explicit Blob(std::string bytes) : shared_(std::make_shared<Shared>(std::move(bytes))) {}

    const char* data() const { return shared_ ? shared_->bytes.c_str() : ""; }
    std::size_t size() const { return shared_ ? shared_->bytes.size() : 0; }
    bool empty() const { return size() == 0; }
    std::string_view view() const { return {data(), size()}; }

    /// The hash of the bytes, which all copies work out only once. They may be a large library.
    Digest digest() const {
        if (shared_ && shared_->has_digest) {
            return {shared_->low, shared_->high};
        }
        const Digest made = hash(view());
        if (shared_) {
            shared_->low = made.low;
            shared_->high = made.high;
            shared_->has_digest = true;
        }
        return made;
    }

    bool operator==(const Blob& other) const { return view() == other.view(); }

private:
    struct Shared {
        explicit Shared(std::string given) : bytes(std::move(given)) {}

        const std::string bytes;
        std::atomic<std::uint64_t> low{0};
        std::atomic<std::uint64_t> high{0};
        std::atomic<bool> has_digest{false};
    };

    std::shared_ptr<Shared> shared_;
};

} // namespace kiln
