#include "runtime/deferred_unload.hpp"

#include "runtime/context.hpp"

#include <link.h>

#include <cstring>
#include <utility>

namespace kiln {
namespace {

std::atomic<DriverObject*> released{nullptr};

bool is_under_sanitizer() {
    const auto is_its_library = [](dl_phdr_info* library, std::size_t, void*) {
        return std::strstr(library->dlpi_name, "/libsanitizer-collection.so") != nullptr ? 1 : 0;
    };
    return dl_iterate_phdr(is_its_library, nullptr) != 0;
}

} // namespace

void UnloadLater::operator()(DriverObject* object) const noexcept {
    object->next = released.load();
    while (!released.compare_exchange_weak(object->next, object)) {
    }
}

void unload_deferred() {
    const Driver* api = running_driver();
    if (api == nullptr || released.load() == nullptr) {
        return;
    }
    const RelaxedCapture relaxed;
    for (DriverObject* rest = released.exchange(nullptr); rest != nullptr;) {
        const std::unique_ptr<DriverObject> object(std::exchange(rest, rest->next));
        object->destroy(*api);
    }
}

void unload_deferred_before_load() {
    if (released.load() != nullptr && !is_under_sanitizer()) {
        unload_deferred();
    }
}

} // namespace kiln
