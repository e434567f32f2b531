#include "runtime/capture.hpp"

namespace kiln {

Capture::Capture(const Place& place) : api_(place.api) {
    check(api_.stream_capture_info(place.stream, &status_, &id_, &graph_, nullptr, nullptr),
          "find the graph being captured");
}

void Capture::keep(std::shared_ptr<const void> object) const {
    if (status_ != cu::capture_active) {
        return; // the capture was invalidated, which the driver reports when work is added
    }
    using Kept = std::shared_ptr<const void>;
    auto kept = std::make_unique<Kept>(std::move(object));
    const auto let_go = [](void* pointer) { delete static_cast<Kept*>(pointer); };
    cu::UserObject owner = nullptr;
    check(api_.object_create(&owner, kept.get(), let_go, 1, cu::object_no_destructor_sync),
          "tie the module to the graph");
    static_cast<void>(kept.release());
    if (const cu::Result result =
            api_.graph_retain_object(graph_, owner, 1, cu::graph_object_move)) {
        api_.object_release(owner, 1);
        fail_driver(result, "tie the module to the graph");
    }
}

} // namespace kiln
