// The whole types of parameters, symbols and constants, as the reports show them.
#pragma once

#include <jitkiln/jitkiln.hpp>

#include <nlohmann/json.hpp>

#include <set>

namespace cli {

/// Describes one value. It expands each pointee once, since pointers can form cycles, and stops at
/// 100,000 members, since nesting can multiply them without bound.
class TypeDescriber {
public:
    /// Adds "form" and what that form has, such as "members", to the object of a value.
    void add_to(nlohmann::ordered_json& object, const jitkiln::Layout& layout);

private:
    std::set<const jitkiln_layout*> pointees_;
    std::size_t members_left_ = 100000;
};

/// The structs, unions and enums that the types lead to, each once.
std::vector<jitkiln::Layout> declared_types(std::vector<jitkiln::Layout> types);

/// As C++ would print it.
std::string enumerator_value(const jitkiln::Layout& layout, const jitkiln::Enumerator& enumerator);

} // namespace cli
