#include "runtime/graveyard.hpp"

#include "runtime/context.hpp"

#include <link.h>

#include <cstring>
#include <utility>

namespace kiln {
namespace {

std::atomic<Mortal*> graveyard{nullptr};

bool is_under_sanitizer() {
    const auto is_its_library = [](dl_phdr_info* library, std::size_t, void*) {
        return std::strstr(library->dlpi_name, "/libsanitizer-collection.so") != nullptr ? 1 : 0;
    };
    return dl_iterate_phdr(is_its_library, nullptr) != 0;
}

} // namespace

void Bury::operator()(Mortal* mortal) const noexcept {
    mortal->next = graveyard.load();
    while (!graveyard.compare_exchange_weak(mortal->next, mortal)) {
    }
}

void empty_graveyard() {
    const Driver* api = running_driver();
    if (api == nullptr || graveyard.load() == nullptr) {
        return;
    }
    const RelaxedCapture relaxed;
    for (Mortal* rest = graveyard.exchange(nullptr); rest != nullptr;) {
        const std::unique_ptr<Mortal> mortal(std::exchange(rest, rest->next));
        mortal->destroy(*api);
    }
}

void empty_graveyard_before_load() {
    if (graveyard.load() != nullptr && !is_under_sanitizer()) {
        empty_graveyard();
    }
}

} // namespace kiln
