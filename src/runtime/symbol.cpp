#include "runtime/symbol.hpp"

#include "runtime/capture.hpp"

namespace kiln {

void check_constant_write(const Target& target, const SymbolInfo& info, std::size_t offset,
                          std::size_t size) {
    if (info.space != JITKILN_SPACE_CONSTANT) {
        fail(JITKILN_ERROR_INVALID_ARGUMENT,
             "symbol '{}' is not a __constant__; kernels can change it, so write it in each module "
             "and context that needs it",
             info.name);
    }
    check_write(target, info, offset, size);
}

Symbol::Symbol(std::shared_ptr<Module> module, std::string_view name)
    : module_(std::move(module)),
      index_(module_->target().binary->find_symbol(module_->target().index, name)) {}

std::size_t Symbol::index_in(const Site& site) const {
    return same_symbol(module_->target(), index_, site.target());
}

std::size_t Symbol::index_to_write(const Site& site, std::size_t offset, std::size_t size) const {
    const std::size_t index = index_in(site);
    check_write(*site.target(), site.target()->reflection.symbols[index], offset, size);
    return index;
}

cu::Address Symbol::address(void* stream) const {
    cu::Address result = 0;
    module_->with_site(context_of_stream(static_cast<cu::Stream>(stream)),
                       [&](Site& site) { result = site.address(index_in(site)); });
    module_->pin(fmt::format("hand out the address of symbol '{}'", info().name));
    return result;
}

void Symbol::write_in(Site& site, std::size_t offset, std::string_view bytes,
                      const Place& place) const {
    const std::size_t index = index_to_write(site, offset, bytes.size());
    if (place.capturing) {
        Capture(place).keep(site.copies().first()->library());
    }
    if (!bytes.empty()) {
        site.write(index, offset, bytes, place);
    }
}

void Symbol::write(std::size_t offset, std::string_view bytes, const Place& place) const {
    if (place.capturing) {
        // Replays will write the copy that exists now, and no other. A wrong write pins nothing.
        module_->with_site(place.context(),
                           [&](Site& site) { index_to_write(site, offset, bytes.size()); });
        module_->pin(fmt::format("capture a write to symbol '{}'", info().name));
    } else if (info().space != JITKILN_SPACE_CONSTANT) {
        // It may have been taken for a constant, and so not have kept the module to one copy.
        check_bounds(info(), offset, bytes.size());
        module_->pin(fmt::format("write the __device__ variable '{}'", info().name));
    }
    module_->with_site(place.context(), [&](Site& site) { write_in(site, offset, bytes, place); });
}

void Symbol::read(std::size_t offset, std::span<char> bytes, const Place& place) const {
    const Context context = place.context();
    cu::Address start = 0;
    module_->with_site(context, [&](Site& site) {
        const std::size_t index = index_in(site);
        check_bounds(site.target()->reflection.symbols[index], offset, bytes.size());
        start = site.address(index);
        if (place.capturing) {
            Capture(place).keep(site.copies().first()->library());
        }
    });
    if (bytes.empty()) {
        return;
    }
    const ContextScope scope(context);
    if (const cu::Result result =
            place.api.read_async(bytes.data(), start + offset, bytes.size(), place.stream)) {
        fail_driver(result, fmt::format("read symbol '{}'", info().name));
    }
}

void Symbol::write_everywhere(std::size_t offset, std::string_view bytes) const {
    check_constant_write(*module_->target(), info(), offset, bytes.size());
    std::vector<Context> contexts;
    module_->write_everywhere(index_, {offset, std::string(bytes)}, [&](Site& site) {
        contexts.push_back(site.context());
        const ContextScope scope(site.context());
        write_in(site, offset, bytes, Place(nullptr));
    });
    for (const Context& context : contexts) {
        const ContextScope scope(context);
        check(driver().stream_synchronize(nullptr), "wait for a write to a symbol");
    }
}

} // namespace kiln
