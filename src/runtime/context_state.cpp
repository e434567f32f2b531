#include "runtime/context_state.hpp"

#include <algorithm>

namespace kiln {
namespace {

// A load at a computed index still reads the bytes of a folded constant from its variable.
void restore_folded(SideStream& stream, cu::Address start, const SymbolInfo& symbol,
                    const Target& code) {
    for (const SpecConstant& spec : code.specs) {
        if (spec.folded && spec.symbol == symbol.lowered_name) {
            stream.write(start + spec.offset, spec.default_value);
        }
    }
}

} // namespace

void check_bounds(const SymbolInfo& info, std::size_t offset, std::size_t size) {
    if (offset > info.size || size > info.size - offset) {
        fail(JITKILN_ERROR_INVALID_ARGUMENT,
             "symbol '{}' has {} bytes, so {} bytes at offset {} do not fit", info.name, info.size,
             size, offset);
    }
}

void check_write(const Target& target, const SymbolInfo& info, std::size_t offset,
                 std::size_t size) {
    check_bounds(info, offset, size);
    if (info.is_const && size > 0) {
        fail(JITKILN_ERROR_INVALID_ARGUMENT,
             "symbol '{}' is const, so the compiler builds its value into the code, and kernels "
             "would not see the write; remove the const",
             info.name);
    }
    for (const SpecConstant& spec : target.specs) {
        if (spec.symbol == info.lowered_name && size > 0 && offset < spec.offset + spec.size &&
            spec.offset < offset + size) {
            fail(JITKILN_ERROR_CONFLICT,
                 "the {} bytes at offset {} of symbol '{}' are specialization constant '{}'; set "
                 "that by its name, and write the rest of the symbol in parts",
                 spec.size, spec.offset, info.name, spec.name);
        }
    }
}

void ConstantWrites::add(ConstantWrite write) {
    if (write.bytes.empty()) {
        return;
    }
    writes_.reserve(writes_.size() + 1);
    std::erase_if(writes_, [&](const ConstantWrite& old) {
        return old.offset >= write.offset &&
               old.offset + old.bytes.size() <= write.offset + write.bytes.size();
    });
    writes_.push_back(std::move(write));
}

ContextState::ContextState(const Context& context, const TargetRef& target,
                           std::shared_ptr<const Library> library, const SpecLayout& layout)
    : layout_(layout),
      copies_(target, std::make_shared<ModuleCopy>(std::move(library), context, *target, layout)),
      writers_(context) {}

std::shared_ptr<ModuleCopy> ContextState::load_copy(const Target& code) {
    unload_deferred_before_load();
    auto copy =
        std::make_shared<ModuleCopy>(std::make_shared<Library>(code), context(), code, layout_);
    // The bytes of an asynchronous write may not exist until its stream gets there, so the first
    // copy is the only place to take them from.
    writers_.wait();
    if (!written_.empty()) {
        SideStream stream(context());
        for (const std::size_t symbol : written_) {
            const SymbolInfo& info = target()->reflection.symbols[symbol];
            if (const auto to = copy->library()->find_constant(info.lowered_name)) {
                stream.copy(*to, address(symbol), info.size);
                restore_folded(stream, *to, info, code);
            }
        }
        stream.finish();
    }
    std::erase_if(others_, [](const std::weak_ptr<ModuleCopy>& other) { return other.expired(); });
    others_.push_back(copy);
    return copy;
}

bool ContextState::has_other_copies() const {
    return std::any_of(others_.begin(), others_.end(),
                       [](const std::weak_ptr<ModuleCopy>& other) { return !other.expired(); });
}

cu::Address ContextState::address(std::size_t symbol) {
    cu::Address& known = addresses_[symbol];
    if (known == 0) {
        const SymbolInfo& info = target()->reflection.symbols[symbol];
        const ContextScope scope(context());
        const RelaxedCapture relaxed;
        known = copies_.first()->library()->address(info.lowered_name, info.space);
    }
    return known;
}

void ContextState::write(std::size_t symbol, std::size_t offset, std::string_view bytes,
                         const Place& place) {
    const SymbolInfo& info = target()->reflection.symbols[symbol];
    const ContextScope scope(place.context());
    const auto write_at = [&](cu::Address start) {
        if (const cu::Result result =
                place.api.write_async(start + offset, bytes.data(), bytes.size(), place.stream)) {
            fail_driver(result, fmt::format("write symbol '{}'", info.name));
        }
    };
    if (copies_.first()->use() == ModuleCopy::Use::ordered || !layout_.is_live()) {
        write_at(address(symbol)); // there will never be another copy
        return;
    }
    written_.insert(symbol);
    writers_.reserve(place);
    write_at(address(symbol));
    if (!writers_.mark(place)) {
        check(place.api.stream_synchronize(place.stream), "wait for a write to a symbol");
    }
    for (const std::weak_ptr<ModuleCopy>& weak : others_) {
        if (const std::shared_ptr<ModuleCopy> other = weak.lock()) {
            if (const auto start = other->library()->find_constant(info.lowered_name)) {
                write_at(*start);
            }
        }
    }
}

void ContextState::initialize(std::size_t symbol, const ConstantWrites& writes) {
    written_.insert(symbol);
    SideStream stream(context());
    for (const ConstantWrite& write : writes.all()) {
        check_write(*target(), target()->reflection.symbols[symbol], write.offset,
                    write.bytes.size());
        stream.write(address(symbol) + write.offset, write.bytes);
    }
    stream.finish();
}

} // namespace kiln
