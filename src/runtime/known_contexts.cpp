#include "runtime/known_contexts.hpp"

#include <map>
#include <mutex>

namespace kiln {
namespace {

/// The device tells whether its primary context is there. Any other context gets an allocation of
/// one byte, which ends with it, and whose id the driver never gives to another.
struct KnownContext {
    Context context;
    cu::Address marker = 0;
    unsigned long long marker_id = 0;
};

struct KnownContexts {
    std::mutex mutex;
    std::map<std::uint64_t, KnownContext> by_id;
};

// A forked child never gets as far as the lock, since it has no driver.
KnownContexts& known_contexts() {
    static_cast<void>(driver());
    static auto* const all = new KnownContexts;
    return *all;
}

// The handle stays null unless something has retained it, as each of its green contexts has.
cu::Result find_primary(Context& primary) {
    const Driver& api = driver();
    const int ordinal = primary.device->ordinal;
    unsigned flags = 0;
    int active = 0;
    cu::Result result = api.primary_state(ordinal, &flags, &active);
    if (result != cu::success || active == 0) {
        return result;
    }
    if (result = api.primary_retain(&primary.handle, ordinal); result == cu::success) {
        unsigned long long id = 0;
        result = api.context_id(primary.handle, &id);
        primary.id = id;
        api.primary_release(ordinal);
    }
    return result;
}

// If the driver fails to answer, whatever is done in the context next reports that failure.
bool has_ended(const KnownContext& known) {
    if (known.marker == 0) {
        Context primary{nullptr, 0, known.context.device};
        const cu::Result result = find_primary(primary);
        return result == cu::success ? primary.id != known.context.id : result == cu::deinitialized;
    }
    unsigned long long id = 0;
    const cu::Result result = driver().pointer_attribute(&id, cu::pointer_buffer_id, known.marker);
    return result == cu::success ? id != known.marker_id
                                 : result == cu::invalid_value || result == cu::invalid_context ||
                                       result == cu::deinitialized;
}

KnownContext with_marker(const Context& context) {
    const ContextScope scope(context);
    const RelaxedCapture relaxed;
    KnownContext known{context};
    check(driver().allocate(&known.marker, 1), "start to use the context");
    check(driver().pointer_attribute(&known.marker_id, cu::pointer_buffer_id, known.marker),
          "start to use the context");
    return known;
}

// Only a stream tells, and asking the legacy one would invalidate a capture on a blocking stream.
bool is_green(const Context& context) {
    const Driver& api = driver();
    if (api.stream_green_context == nullptr) {
        return false;
    }
    const ContextScope scope(context);
    cu::Stream stream = nullptr;
    void* green = nullptr;
    check(api.stream_create(&stream, cu::stream_non_blocking), "create a stream");
    const cu::Result result = api.stream_green_context(stream, &green);
    api.stream_destroy(stream);
    check(result, "find the kind of the context");
    return green != nullptr;
}

/// Nothing if it is gone.
std::optional<KnownContext> find_known(std::uint64_t owner_id) {
    KnownContexts& all = known_contexts();
    const std::lock_guard lock(all.mutex);
    const auto found = all.by_id.find(owner_id);
    if (found == all.by_id.end() || has_ended(found->second)) {
        return std::nullopt;
    }
    return found->second;
}

} // namespace

std::array<std::atomic<cu::Context>, 16> detail::stamped_primaries{};

Context owner_of(const Context& context) {
    KnownContexts& all = known_contexts();
    const std::lock_guard lock(all.mutex);
    if (all.by_id.contains(context.id)) {
        return context;
    }
    Context primary{nullptr, 0, context.device};
    check(find_primary(primary), "find the primary context");
    const bool in_primary =
        primary.handle != nullptr && (primary.handle == context.handle || is_green(context));
    const Context owner = in_primary ? primary : context;
    if (!all.by_id.contains(owner.id)) {
        std::erase_if(all.by_id, [](const auto& old) { return has_ended(old.second); });
        all.by_id.emplace(owner.id, in_primary ? KnownContext{owner} : with_marker(owner));
    }
    return owner;
}

std::uint32_t multiprocessors_of(const Context& context) {
    if (owner_of(context).id == context.id) {
        return context.device->multiprocessors;
    }
    cu::Resource resource{};
    check(driver().context_resource(context.handle, &resource, cu::resource_multiprocessors),
          "find the multiprocessors of a green context");
    return resource.multiprocessors;
}

bool is_gone(std::uint64_t owner_id) {
    return !find_known(owner_id);
}

std::uint64_t stamp_of(const Context& context) {
    const Context owner = owner_of(context);
    if (owner_in(owner.id) != owner.id) {
        fail(JITKILN_ERROR_LIMIT, "the process has made more than {} contexts", owner_in(-1));
    }
    if (const auto known = find_known(owner.id); known && known->marker == 0) {
        auto& primaries = detail::stamped_primaries;
        primaries[owner.id % primaries.size()] = primary_context(owner.device->ordinal);
    }
    return owner.id;
}

const Device& check_stamp(std::uint64_t stamp, std::string_view what) {
    const std::optional<KnownContext> known = find_known(owner_in(stamp));
    if (!known) {
        fail(JITKILN_ERROR_CONFLICT,
             "{} ended when its context was destroyed or its device was reset; make a new one",
             what);
    }
    return *known->context.device;
}

} // namespace kiln
