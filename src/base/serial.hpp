// A compact little-endian encoding of plain structs, for worker messages, cache entries and keys.
// It has no field tags, so it suits only data that is tied to build_id() or has its own version.
#pragma once

#include "base/blob.hpp"
#include "base/error.hpp"
#include "base/fields.hpp"
#include "base/hash.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace kiln {

template <class T>
concept Number = std::is_arithmetic_v<T> || std::is_enum_v<T>;

template <class T>
concept HasFields = requires(T value) {
    value.fields();
};

class Writer {
public:
    /// Covers all that encoding the value would, but copies no Blob, which may be a large library.
    template <class T>
    static Digest digest_of(const T& value) {
        Writer writer;
        writer.hashes_blobs_ = true;
        writer.put(value);
        return hash(writer.bytes_);
    }

    template <Number T>
    void put(T value) {
        bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    }
    void put(std::string_view text) {
        put(std::uint64_t{text.size()});
        // Without room to spare, the next small field would copy a large library once more.
        if (const std::size_t needed = bytes_.size() + text.size(); needed > bytes_.capacity()) {
            bytes_.reserve(needed + needed / 8);
        }
        bytes_.append(text);
    }
    void put(const Blob& blob) { hashes_blobs_ ? put(blob.digest()) : put(blob.view()); }
    template <HasFields T>
    void put(const T& value) {
        std::apply([this](const auto&... field) { (this->put(field), ...); }, value.fields());
    }
    template <class T>
    void put(const std::optional<T>& value) {
        put(value.has_value());
        if (value) {
            put(*value);
        }
    }
    template <class T, std::size_t N>
    void put(const std::array<T, N>& items) {
        for (const T& item : items) {
            put(item);
        }
    }
    template <class T>
    void put(const std::vector<T>& items) {
        put(std::uint64_t{items.size()});
        for (const T& item : items) {
            put(item);
        }
    }
    template <class K, class V, class C>
    void put(const std::map<K, V, C>& items) {
        put(std::uint64_t{items.size()});
        for (const auto& [key, value] : items) {
            put(key);
            put(value);
        }
    }

    std::string take() { return std::move(bytes_); }

private:
    std::string bytes_;
    bool hashes_blobs_ = false;
};

/// Throws JITKILN_ERROR_BAD_IMAGE rather than read past the end. Enum values are not checked.
class Reader {
public:
    explicit Reader(std::string_view bytes, const char* too_short = "the data ends early")
        : rest_(bytes), too_short_(too_short) {}

    template <Number T>
    void get(T& value) {
        std::memcpy(&value, take(sizeof value).data(), sizeof value);
    }
    void get(bool& value) { value = take(1)[0] != 0; }
    void get(std::string& text) { text = take(count()); }
    /// It points into the bytes that are being read.
    void get(std::string_view& view) { view = take(count()); }
    void get(Blob& blob) { blob = Blob(std::string(take(count()))); }
    template <HasFields T>
    void get(T& value) {
        std::apply([this](auto&... field) { (this->get(field), ...); }, value.fields());
    }
    template <class T>
    void get(std::optional<T>& value) {
        bool present = false;
        get(present);
        value.reset();
        if (present) {
            get(value.emplace());
        }
    }
    template <class T, std::size_t N>
    void get(std::array<T, N>& items) {
        for (T& item : items) {
            get(item);
        }
    }
    template <class T>
    void get(std::vector<T>& items) {
        items.clear();
        std::size_t left = count();
        // A damaged count must not reserve much more memory than the data takes.
        items.reserve(std::min(left, 2 * rest_.size() / sizeof(T)));
        for (; left > 0; --left) {
            get(items.emplace_back());
        }
    }
    template <class K, class V, class C>
    void get(std::map<K, V, C>& items) {
        items.clear();
        for (std::size_t left = count(); left > 0; --left) {
            K key;
            get(key);
            get(items[std::move(key)]);
        }
    }

    std::string_view rest() const { return rest_; }

    std::string_view take(std::size_t size) {
        if (size > rest_.size()) {
            fail(JITKILN_ERROR_BAD_IMAGE, "{}", too_short_);
        }
        const std::string_view front = rest_.substr(0, size);
        rest_.remove_prefix(size);
        return front;
    }

private:
    // Every item takes at least a byte, which bounds what damaged data can make us allocate.
    std::size_t count() {
        std::uint64_t items = 0;
        get(items);
        if (items > rest_.size()) {
            fail(JITKILN_ERROR_BAD_IMAGE, "{}", too_short_);
        }
        return items;
    }

    std::string_view rest_;
    const char* too_short_;
};

template <class... T>
std::string encode(const T&... values) {
    Writer writer;
    (writer.put(values), ...);
    return writer.take();
}

template <class T>
T decode(std::string_view bytes) {
    Reader reader(bytes);
    T value{};
    reader.get(value);
    if (!reader.rest().empty()) {
        fail(JITKILN_ERROR_BAD_IMAGE, "the data goes on past its end");
    }
    return value;
}

} // namespace kiln
