#include "runtime/graveyard.hpp"

#include "runtime/context.hpp"

#include <utility>

namespace kiln {
namespace {

std::atomic<Mortal*> graveyard{nullptr};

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

} // namespace kiln
