#include "runtime/deferred_unload.hpp"

#include "runtime/context.hpp"

#include <link.h>

#include <cstring>
#include <utility>

namespace kiln {
namespace {

std::atomic<DriverObject*> released{nullptr};
std::atomic<DriverObject*> released_quick{nullptr};

bool is_under_sanitizer() {
    const auto is_its_library = [](dl_phdr_info* library, std::size_t, void*) {
        return std::strstr(library->dlpi_name, "/libsanitizer-collection.so") != nullptr ? 1 : 0;
    };
    return dl_iterate_phdr(is_its_library, nullptr) != 0;
}

void destroy_all(std::atomic<DriverObject*>& list) {
    const Driver* api = running_driver();
    if (api == nullptr || list.load() == nullptr) {
        return;
    }
    const RelaxedCapture relaxed;
    for (DriverObject* rest = list.exchange(nullptr); rest != nullptr;) {
        const std::unique_ptr<DriverObject> object(std::exchange(rest, rest->next));
        object->destroy(*api);
    }
}

} // namespace

void UnloadLater::operator()(DriverObject* object) const noexcept {
    std::atomic<DriverObject*>& list = object->is_quick ? released_quick : released;
    object->next = list.load();
    while (!list.compare_exchange_weak(object->next, object)) {
    }
}

void destroy_deferred_quick() {
    destroy_all(released_quick);
}

void unload_deferred() {
    destroy_all(released_quick); // first, since a graph lets go of its libraries
    destroy_all(released);
}

void unload_deferred_before_load() {
    if ((released.load() != nullptr || released_quick.load() != nullptr) && !is_under_sanitizer()) {
        unload_deferred();
    }
}

} // namespace kiln
