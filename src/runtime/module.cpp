#include "runtime/module.hpp"

#include "base/text.hpp"

#include <algorithm>

namespace kiln {
namespace {

TargetRef choose_target(const BinaryPtr& binary, const Device& device) {
    if (const std::optional<std::size_t> index = binary->target_for(device.capability)) {
        return {binary, *index};
    }
    std::vector<std::string> names;
    for (const Target& target : binary->targets()) {
        names.push_back(target.architecture.name());
    }
    fail(JITKILN_ERROR_BAD_IMAGE,
         "the binary has code for {}, but device {} ({}) is {}; add that target to the program, or "
         "use a family with no named target",
         join(names, ", "), device.ordinal, device.name, device.architecture);
}

TargetRef first_target(const BinaryPtr& binary) {
    if (binary->output() != JITKILN_OUTPUT_LOADABLE) {
        fail(JITKILN_ERROR_INVALID_ARGUMENT,
             "the binary was built to be linked, not loaded; add it to a program as an input");
    }
    return choose_target(binary, find_device(JITKILN_CURRENT_DEVICE));
}

bool has_managed(const Target& target) {
    return std::any_of(target.reflection.symbols.begin(), target.reflection.symbols.end(),
                       [](const SymbolInfo& info) { return info.space == JITKILN_SPACE_MANAGED; });
}

} // namespace

Module::Module(const BinaryPtr& binary, Builder builder)
    : target_(first_target(binary)), layout_(target_->specs), builder_(std::move(builder)),
      kernels_(target_->reflection.kernels.size()) {
    const Device& device = find_device(JITKILN_CURRENT_DEVICE);
    by_device_.emplace(device.ordinal, &loaded(target_, device));
}

Module::Loaded& Module::loaded(const TargetRef& target, const Device& device) {
    for (Loaded& known : loaded_) {
        if (known.target == target) {
            return known;
        }
    }
    if (!loaded_.empty() && (has_managed(*target_) || has_managed(*target))) {
        fail(
            JITKILN_ERROR_CONFLICT,
            "the module has __managed__ variables in its code for {}, and the code for device {} "
            "({}) would have others; load a module for each, or build one target that runs on both",
            target_->architecture.name(), device.ordinal, target->architecture.name());
    }
    layout_.check_same(*target_, *target);
    empty_graveyard_before_load();
    return loaded_.emplace_back(
        Loaded{target, std::make_shared<Library>(*target), Variants(target)});
}

// Also loads the device's target. Building one takes long, and is done without the lock.
std::unique_lock<std::mutex> Module::lock_for(const Context& context) {
    const Device& device = *context.device;
    std::unique_lock lock(mutex_);
    if (!by_device_.contains(device.ordinal)) {
        lock.unlock();
        const TargetRef target =
            choose_target(builder_ ? builder_(device.capability) : target_.binary, device);
        lock.lock();
        by_device_.emplace(device.ordinal, &loaded(target, device));
    }
    return lock;
}

Site& Module::site(const Context& context) {
    if (const auto known = sites_.find(context.id); known != sites_.end()) {
        return known->second;
    }
    if (const Context owner = owner_of(context); owner.id != context.id) {
        return site(owner);
    }
    std::erase_if(sites_, [](const auto& old) { return !old.second.context().alive(); });
    const Loaded& code = *by_device_.at(context.device->ordinal);
    Site site(context, code.target, code.library, layout_);
    if (pinned_ || code.target->reflection.has_writable_state) {
        site.copies().first()->make_ordered();
    }
    for (const auto& [symbol, writes] : everywhere_) {
        site.initialize(same_symbol(target_, symbol, code.target), writes);
    }
    return sites_.emplace(context.id, std::move(site)).first->second;
}

std::shared_ptr<Binding> Module::bind(std::size_t kernel, const CopySet& copies, Copy& copy) {
    return copy.binding(kernel, [&] {
        auto binding = std::make_shared<Binding>(copy.library(), copy.context(), *copies.target(),
                                                 same_kernel(target_, kernel, copies.target()));
        entry(kernel).attach(binding);
        return binding;
    });
}

const Route& Module::route(std::size_t kernel, const Context& context) {
    const auto lock = lock_for(context);
    std::atomic<KnownRoute*>& newest = kernels_[kernel].newest;
    for (const KnownRoute* known = newest; known != nullptr; known = known->next) {
        if (known->context_id == context.id) {
            return known->route;
        }
    }
    const CopySet& copies = site(context).copies();
    Route route{copies.first(), bind(kernel, copies, *copies.first())};
    KnownRoute* spare = newest;
    while (spare != nullptr && spare->context.alive()) {
        spare = spare->next;
    }
    KnownRoute& known = spare != nullptr ? *spare : routes_.emplace_back();
    known.route = std::move(route);
    known.context = context;
    known.context_id = context.id;
    if (spare == nullptr) {
        known.next = newest;
        newest = &known;
    }
    return known.route;
}

CopySet& Module::copies(Site& site, FoldedVariant* variant) {
    if (variant == nullptr) {
        return site.copies();
    }
    if (const char* obstacle = state_obstacle()) {
        fail(JITKILN_ERROR_CONFLICT, "cannot fold: {}", obstacle);
    }
    if (const auto known = variant->loaded.find(site.context().id);
        known != variant->loaded.end()) {
        return known->second;
    }
    std::erase_if(variant->loaded, [&](const auto& old) { return !sites_.contains(old.first); });
    const TargetRef target{variant->job.binary(), 0};
    return variant->loaded.try_emplace(site.context().id, target, site.load_copy(*target))
        .first->second;
}

std::pair<Route, Lease> Module::lease(std::size_t kernel, const Claim& claim,
                                      FoldedVariant* variant) {
    const Context& context = route(kernel, claim.place).copy->context();
    const std::lock_guard lock(mutex_);
    Site& here = site(context);
    CopySet& set = copies(here, variant);
    Lease lease = set.lease(claim, [&] { return here.load_copy(*set.target()); });
    Route route{lease.copy().shared_from_this(), bind(kernel, set, lease.copy())};
    return {std::move(route), std::move(lease)};
}

std::shared_ptr<Binding> Module::load(std::size_t kernel, const Context& context,
                                      FoldedVariant& variant) {
    const auto lock = lock_for(context);
    const CopySet& set = copies(site(context), &variant);
    return bind(kernel, set, *set.first());
}

bool Module::is_loaded(const FoldedVariant& variant, const Context& context) {
    const std::uint64_t owner = owner_of(context).id;
    const std::lock_guard lock(mutex_);
    return variant.loaded.contains(owner);
}

void Module::keep_for_good(const std::shared_ptr<Copy>& copy) {
    with_site(copy->context(), [&](Site& here) { here.keep_for_good(copy); });
}

const char* Module::state_obstacle() const {
    if (std::any_of(loaded_.begin(), loaded_.end(), [](const Loaded& code) {
            return code.target->reflection.has_writable_state;
        })) {
        return "the module has writable __device__ or __managed__ variables, which a variant would "
               "not share; fold the constants when the program is built instead";
    }
    if (pinned_) {
        return "addresses in the module were handed out, or a __device__ variable was written, and "
               "a variant would not see such writes";
    }
    return nullptr;
}

const char* Module::fold_obstacle(std::span<const std::size_t> specs) {
    const std::lock_guard lock(mutex_);
    for (const std::size_t spec : specs) {
        if (std::string obstacle = kiln::fold_obstacle(*target_, spec); !obstacle.empty()) {
            return obstacles_.insert(std::move(obstacle)).first->c_str();
        }
    }
    return specs.empty() ? nullptr : state_obstacle();
}

const char* Module::obstacle_to_any_fold() {
    const char* obstacle = nullptr;
    for (const std::size_t spec : layout_.live_among({})) {
        obstacle = fold_obstacle({&spec, 1});
        if (obstacle == nullptr) {
            break;
        }
    }
    return obstacle;
}

std::shared_ptr<FoldedVariant>
Module::with_variants(const Context& context,
                      const std::function<std::shared_ptr<FoldedVariant>(Variants&)>& use) {
    const auto lock = lock_for(context);
    if (const char* obstacle = state_obstacle()) {
        fail(JITKILN_ERROR_CONFLICT, "cannot fold: {}", obstacle);
    }
    return use(by_device_.at(context.device->ordinal)->variants);
}

void Module::with_site(const Context& context, const std::function<void(Site&)>& use) {
    const auto lock = lock_for(context);
    use(site(context));
}

void Module::pin(std::string_view cause) {
    const std::lock_guard lock(mutex_);
    if (pinned_) {
        return;
    }
    for (const auto& [id, here] : sites_) {
        if (here.has_other_copies() && here.context().alive()) {
            fail(JITKILN_ERROR_CONFLICT,
                 "cannot {}: specialization has made other copies of the module, which would not "
                 "see such writes. Do this before the first launch",
                 cause);
        }
    }
    for (auto& [id, here] : sites_) {
        here.copies().first()->make_ordered();
    }
    pinned_ = true;
}

cu::Library Module::hand_out_library() {
    cu::Library library = nullptr;
    with_site(context_of_device(JITKILN_CURRENT_DEVICE),
              [&](Site& here) { library = here.copies().first()->library()->handle(); });
    pin("hand out the CUlibrary");
    return library;
}

void Module::write_everywhere(std::size_t symbol, ConstantWrite remembered,
                              const std::function<void(Site&)>& write) {
    const std::lock_guard lock(mutex_);
    for (const Loaded& code : loaded_) {
        const std::size_t index = same_symbol(target_, symbol, code.target);
        check_write(*code.target, code.target->reflection.symbols[index], remembered.offset,
                    remembered.bytes.size());
    }
    for (auto& [id, here] : sites_) {
        if (here.context().alive()) {
            write(here);
        }
    }
    everywhere_[symbol].add(std::move(remembered));
}

} // namespace kiln
