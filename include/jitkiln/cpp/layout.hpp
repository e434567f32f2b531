// SPDX-License-Identifier: Apache-2.0

// The whole of a device type. jitkiln.h describes the forms and their fields.
#pragma once

#include "error.hpp"

#include <memory>
#include <optional>

namespace jitkiln {
inline namespace v1_1 {

struct Member;

struct Enumerator {
    std::string name;
    std::int64_t value = 0;
};

using Dimension = jitkiln_dimension_info;

/// It keeps its binary alive.
class Layout {
public:
    Layout(std::shared_ptr<const void> owner, const jitkiln_layout* raw)
        : owner_(std::move(owner)), raw_(raw),
          info_(detail::get_info<jitkiln_layout_info>(jitkiln_layout_get_info, raw)) {}

    const jitkiln_layout* raw() const noexcept { return raw_; }
    const jitkiln_layout_info& info() const noexcept { return info_; }
    std::string name() const { return info_.name; }
    jitkiln_form form() const noexcept { return info_.form; }
    std::size_t size() const noexcept { return info_.size; }
    std::uint32_t alignment() const noexcept { return info_.alignment; }
    jitkiln_scalar scalar() const noexcept { return info_.scalar; }

    /// Of a pointer, an array, a vector, a span or an mdspan. For any other it throws.
    Layout element() const { return {owner_, info_.element}; }
    std::vector<Member> members() const;
    /// Also finds those of bases and of anonymous members, with their offsets in this type.
    std::optional<Member> member(std::string_view name) const;

    std::vector<Enumerator> enumerators() const {
        return detail::collect(info_.enumerator_count, [this](std::size_t i) {
            const auto one = detail::get_info<jitkiln_enumerator_info>(
                jitkiln_layout_get_enumerator_info, raw_, i);
            return Enumerator{one.name, one.value};
        });
    }
    std::vector<Dimension> dimensions() const {
        return detail::collect(info_.dimension_count, [this](std::size_t i) {
            return detail::get_info<Dimension>(jitkiln_layout_get_dimension_info, raw_, i);
        });
    }

private:
    std::shared_ptr<const void> owner_;
    const jitkiln_layout* raw_;
    jitkiln_layout_info info_;
};

struct Member {
    std::string name;
    Layout layout;
    std::size_t offset = 0;
    bool is_base = false;
    std::uint32_t bit_count = 0;
    std::uint32_t first_bit = 0;
};

inline std::vector<Member> Layout::members() const {
    return detail::collect(info_.member_count, [this](std::size_t i) {
        const auto one =
            detail::get_info<jitkiln_member_info>(jitkiln_layout_get_member_info, raw_, i);
        return Member{one.name,         {owner_, one.layout}, one.offset,
                      one.is_base != 0, one.bit_count,        one.first_bit};
    });
}

inline std::optional<Member> Layout::member(std::string_view name) const {
    std::optional<Member> inherited;
    for (const Member& own : members()) {
        if (own.name == name) {
            return own;
        }
        if (auto inner = own.name.empty() ? own.layout.member(name) : std::nullopt;
            inner && (!inherited || !own.is_base)) {
            inner->offset += own.offset;
            inherited = std::move(inner);
        }
    }
    return inherited;
}

} // namespace v1_1
} // namespace jitkiln
