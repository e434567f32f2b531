#include "tune/variables.hpp"

#include "base/debug_switch.hpp"
#include "runtime/capture.hpp"

#include <cstring>

namespace kiln {
namespace {

bool is_same_param(const Param& a, const Param& b) {
    return a.size == b.size && a.type.kind == b.type.kind && a.type.scalar == b.type.scalar &&
           a.type.element == b.type.element && a.type.element_is_const == b.type.element_is_const;
}

bool is_same_spec(const SpecConstant& a, const SpecConstant& b) {
    return a.name == b.name && a.size == b.size;
}

/// "next::count" for "next<4>(float*)::count".
std::string without_arguments(std::string_view name) {
    std::string rest;
    int depth = 0;
    for (const char each : name) {
        depth += each == '<' || each == '(' ? 1 : 0;
        rest.append(depth == 0 ? 1 : 0, each);
        depth -= each == '>' || each == ')' ? 1 : 0;
    }
    return rest;
}

// Tuning gives a template other arguments, and so gives its static variables other names.
std::vector<std::size_t> twins_of(const SymbolInfo& own, const std::vector<SymbolInfo>& others,
                                  const std::function<bool(std::size_t)>& holds_state) {
    std::map<int, std::vector<std::size_t>> by_distance;
    for (std::size_t i = 0; i < others.size(); ++i) {
        if (others[i].lowered_name == own.lowered_name) {
            return {i};
        }
        if (others[i].name == own.name) {
            by_distance[0].push_back(i);
        } else if (holds_state(i) &&
                   without_arguments(others[i].name) == without_arguments(own.name)) {
            by_distance[1].push_back(i);
        }
    }
    return by_distance.empty() ? std::vector<std::size_t>() : by_distance.begin()->second;
}

void add_ranges(SharedRange whole, const Target& own, std::vector<SharedRange>& ranges) {
    std::map<std::uint64_t, std::uint64_t> holes{{whole.size, 0}};
    for (const SpecConstant& spec : own.specs) {
        if (spec.symbol == own.reflection.symbols[whole.own_symbol].lowered_name) {
            holes[spec.offset] = spec.size;
        }
    }
    for (const auto& [start, size] : holes) {
        if (start > whole.offset) {
            whole.size = start - whole.offset;
            ranges.push_back(whole);
        }
        whole.offset = start + size;
    }
}

} // namespace

std::vector<SharedRange> ranges_to_share(const Target& home, const KernelInfo& home_kernel,
                                         const Target& own, const KernelInfo& own_kernel) {
    if (!std::ranges::equal(home_kernel.params, own_kernel.params, is_same_param)) {
        fail(JITKILN_ERROR_CONFLICT, "its parameters are not those of the default configuration");
    }
    if (!std::ranges::equal(home.specs, own.specs, is_same_spec)) {
        fail(JITKILN_ERROR_CONFLICT,
             "its specialization constants are not those of the default configuration");
    }
    // A variable that the default does not write can only be scratch space to the others.
    const std::vector<bool> written = written_by_kernels(home.reflection);
    const auto home_uses =
        reached_by(home.reflection, &home_kernel - home.reflection.kernels.data());
    const auto own_uses = reached_by(own.reflection, &own_kernel - own.reflection.kernels.data());
    std::vector<SharedRange> ranges;
    std::set<std::size_t> taken;
    for (std::size_t i = 0; i < own.reflection.symbols.size(); ++i) {
        const SymbolInfo& symbol = own.reflection.symbols[i];
        const auto use = own_uses.find(symbol.lowered_name);
        if (symbol.is_const || use == own_uses.end()) {
            continue;
        }
        const std::vector<std::size_t> twins =
            twins_of(symbol, home.reflection.symbols, [&](std::size_t other) {
                return written[other] &&
                       home_uses.contains(home.reflection.symbols[other].lowered_name);
            });
        if (twins.empty() || home.reflection.symbols[twins[0]].is_const) {
            continue;
        }
        if (twins.size() > 1 || !taken.insert(twins[0]).second) {
            fail(JITKILN_ERROR_CONFLICT,
                 "its variable '{}' has no single counterpart in the default configuration; "
                 "declare it outside of templates and functions",
                 symbol.name);
        }
        if (const std::uint64_t size = home.reflection.symbols[twins[0]].size;
            size != symbol.size) {
            fail(JITKILN_ERROR_CONFLICT,
                 "its variable '{}' has {} bytes, and the default configuration's has {}; give it "
                 "one size, or make it const",
                 symbol.name, symbol.size, size);
        }
        add_ranges({twins[0], i, 0, symbol.size, written[twins[0]] && use->second}, own, ranges);
    }
    return ranges;
}

void refuse_other_writers(const Target& home, const KernelInfo& home_kernel,
                          const std::vector<SharedRange>& ranges) {
    const Reflection& code = home.reflection;
    for (std::size_t other = 0; other < code.kernels.size(); ++other) {
        if (&code.kernels[other] == &home_kernel ||
            std::ranges::none_of(ranges, &SharedRange::is_written_back)) {
            continue;
        }
        auto writes = reached_by(code, other);
        for (const SharedRange& range : ranges) {
            const SymbolInfo& symbol = code.symbols[range.home_symbol];
            if (range.is_written_back && writes[symbol.lowered_name]) {
                fail(JITKILN_ERROR_CONFLICT,
                     "it would work on a copy of variable '{}', which kernel '{}' writes too; pass "
                     "a buffer instead",
                     symbol.name, code.kernels[other].name);
            }
        }
    }
}

void launch_as(Kernel& code, const Kernel& home, const Place& place,
               const jitkiln_launch_config& config, const void* const* values, bool is_debugged) {
    const auto launch = [&](const Kernel::Snapshot* snapshot) {
        is_debugged ? code.launch_debugged(snapshot, place, config, values)
                    : code.launch(snapshot, place, config, values);
    };
    if (!code.module()->layout().is_live()) [[likely]] {
        if (config.spec_count > 0) [[unlikely]] {
            home.check_unread_values(config);
        }
        launch(nullptr);
        return;
    }
    Kernel::Snapshot snapshot;
    home.take_snapshot(snapshot, config);
    if (&code != &home) {
        snapshot.choice.mode = JITKILN_SPEC_MODE_SYMBOL;
        snapshot.choice.folded.clear();
        snapshot.epoch = 0; // that of a handle which nobody changes
    }
    launch(&snapshot);
}

SharedVariables::SharedVariables(const Kernel& home) : home_(home) {
    const Reflection& contents = home.module()->target()->reflection;
    is_empty_ = std::ranges::all_of(contents.symbols, &SymbolInfo::is_const);
    has_writable_ = std::ranges::count(written_by_kernels(contents), true) != 0;
}

// What the kernel wrote through such a pointer would be lost when its own variable is copied back.
void SharedVariables::refuse_pointers_into(cu::Address start, std::uint64_t size,
                                           const void* const* values) const {
    const KernelInfo& kernel = home_.info();
    for (std::size_t i = 0; i < kernel.params.size(); ++i) {
        for (std::size_t at = 0; at + sizeof start <= kernel.params[i].size; at += sizeof start) {
            cu::Address value = 0;
            std::memcpy(&value, static_cast<const char*>(values[i]) + at, sizeof value);
            if (value - start < size) {
                fail(JITKILN_ERROR_CONFLICT,
                     "kernel '{}': argument {} points to a variable of the tuner's own module, of "
                     "which the winner has a copy; pass a buffer instead",
                     kernel.name, i + 1);
            }
        }
    }
}

void SharedVariables::launch(Kernel& code, const std::vector<SharedRange>& ranges,
                             const Place& place, const jitkiln_launch_config& config,
                             const void* const* values) {
    Module& home = *home_.module();
    const std::lock_guard lock(mutex_);
    auto known = contexts_.find(place.owner_id);
    if (known == contexts_.end()) {
        known = contexts_.try_emplace(place.owner_id, place.context()).first;
    }
    InContext& here = known->second;
    const std::uint64_t changes = home.change_count();
    const bool copies = has_writable_ || place.capturing || changes == Module::changes_unseen ||
                        (!ranges.empty() && here.copied_at[&code] != changes);
    if (!place.capturing && (copies || !here.marks.forget_reached())) {
        here.marks.order_before(place);
        here.marks.reserve(place);
    }
    if (!copies) {
        launch_as(code, home_, place, config, values, is_debugging());
        return;
    }
    const Context context = place.context();
    const ContextScope scope(context);
    const auto copy = [&](bool is_back) {
        for (const SharedRange& range : ranges) {
            if (is_back ? !range.is_written_back : !home.may_have_changed(range.home_symbol)) {
                continue;
            }
            const cu::Address theirs =
                home.address_unseen(range.home_symbol, context) + range.offset;
            const cu::Address ours =
                code.module()->address_unseen(range.own_symbol, context) + range.offset;
            if (range.is_written_back && !is_back) {
                refuse_pointers_into(theirs, range.size, values);
            }
            check(place.api.copy_async(is_back ? theirs : ours, is_back ? ours : theirs, range.size,
                                       place.stream),
                  "copy a variable of a tuned kernel");
        }
    };
    if (place.capturing) {
        Capture(place).keep(home.route(home_.index(), place).copy->library());
    }
    copy(false);
    launch_as(code, home_, place, config, values, is_debugging());
    copy(true);
    if (!place.capturing) {
        here.copied_at[&code] = changes;
        if (!here.marks.mark(place)) {
            check(place.api.stream_synchronize(place.stream), "wait for a tuned kernel");
        }
    }
}

} // namespace kiln
