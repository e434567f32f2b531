#include "runtime/kernel.hpp"

#include "binary/values.hpp"

#include <algorithm>
#include <cstring>

namespace kiln {
namespace {

SpecChanges changes_of(const jitkiln_launch_config& config) {
    if (config.spec_count > 0 && (config.spec_names == nullptr || config.spec_values == nullptr ||
                                  config.spec_types == nullptr)) {
        fail(JITKILN_ERROR_INVALID_ARGUMENT,
             "the launch has {} specialization values, but one of their arrays is NULL",
             config.spec_count);
    }
    return {{config.spec_names, config.spec_count}, config.spec_values, config.spec_types};
}

} // namespace

Kernel::Kernel(std::shared_ptr<Module> module, std::size_t index)
    : module_(std::move(module)), index_(index) {
    choice_.values = module_->layout().defaults();
    publish_serial();
}

Kernel::Kernel(const Kernel& other)
    : module_(other.module_), index_(other.index_), choice_(other.choice()) {
    publish_serial();
}

void Kernel::publish_serial() {
    symbol_serial_.store(choice_.folded.empty() ? choice_.values.serial : 0,
                         std::memory_order_release);
}

Kernel::Choice Kernel::choice() const {
    const std::lock_guard lock(mutex_);
    return choice_;
}

FoldValues Kernel::fold_values(const Choice& choice) const {
    FoldValues values;
    for (const std::size_t spec : choice.folded) {
        values.emplace(spec, module_->layout().value(choice.values, spec));
    }
    return values;
}

[[gnu::always_inline]] inline void Kernel::launch_on(Copy& copy, Binding& binding,
                                                     const Place& place,
                                                     const jitkiln_launch_config& config,
                                                     const Arguments& arguments) const {
    if (place.capturing || !is_plain(binding, config, arguments)) [[unlikely]] {
        launch_in_full(copy, binding, place, config, arguments);
    } else if (const cu::Result result = submit_plain(place, binding, config, arguments))
        [[unlikely]] {
        Launch(entry(), binding, config).fail_submit(result);
    }
}

[[gnu::noinline]] void Kernel::launch_in_full(Copy& copy, Binding& binding, const Place& place,
                                              const jitkiln_launch_config& config,
                                              const Arguments& arguments) const {
    check_arguments(binding, arguments);
    const Launch launch(entry(), binding, config);
    if (launch.is_empty()) [[unlikely]] {
        return;
    }
    if (place.capturing) [[unlikely]] {
        copy.hold_for_graph(place);
    }
    launch.submit(place, arguments);
}

bool Kernel::fits(Binding& binding, const jitkiln_launch_config& config) const {
    if (thread_count(config) > binding.max_threads || config.shared_bytes > binding.shared_limit) {
        return false;
    }
    try {
        if (config.flags != 0) {
            static_cast<void>(Launch(entry(), binding, config));
        }
        return true;
    } catch (const Error&) {
        return false; // symbol mode reports it, if it is wrong there too
    }
}

[[gnu::noinline]] bool Kernel::launch_by_shortcut(const Place& place, const Context& owner,
                                                  const jitkiln_launch_config& config,
                                                  const Arguments& arguments) {
    std::unique_lock lock(mutex_);
    Binding* const binding = shortcut_.route.binding.get();
    if (binding == nullptr || binding->context.id != owner.id || place.capturing ||
        (shortcut_.is_optional_variant && !fits(*binding, config))) {
        return false;
    }
    const Lease lease = shortcut_.route.copy->try_lease({place, choice_.values, false});
    if (!lease) {
        return false;
    }
    lock.unlock();
    launch_on(lease.copy(), *binding, place, config, arguments);
    lease.launched(place);
    return true;
}

void Kernel::launch(const jitkiln_launch_config& config, const Arguments& arguments) {
    const Place place(config.stream);
    const Route& own = module_->route(index_, place);
    Lease lease;
    if (module_->layout().is_live()) {
        const std::uint64_t serial = symbol_serial_.load(std::memory_order_acquire);
        if (serial != 0 && config.spec_count == 0 && !place.capturing) {
            lease = own.copy->lease_as_it_is(place, serial);
        }
        if (!lease) {
            if (config.spec_count > 0 ||
                !launch_by_shortcut(place, own.binding->context, config, arguments)) {
                launch_by_search(place, config, arguments);
            }
            return;
        }
    } else if (config.spec_count > 0) [[unlikely]] {
        Choice unused = choice(); // no code reads the values, but a wrong one is still an error
        module_->layout().apply(changes_of(config), unused.values);
    }
    launch_on(*own.copy, *own.binding, place, config, arguments);
}

void Kernel::launch_by_search(const Place& place, const jitkiln_launch_config& config,
                              const Arguments& arguments) {
    std::unique_lock lock(mutex_);
    Choice now = choice_;
    const std::uint64_t epoch = epoch_;
    lock.unlock();
    const bool overridden = module_->layout().apply(changes_of(config), now.values);

    // A mistake is reported before it can cost a fold or a load.
    Binding& own = *module_->route(index_, place).binding;
    check_arguments(own, arguments);

    std::optional<DeliverLog> deliver;
    Selection selection;
    if (!now.folded.empty()) {
        deliver.emplace(module_->log());
        selection = now.mode == JITKILN_SPEC_MODE_FOLDED
                        ? Selection{await_variant(now, own.context)}
                        : adapt(now, own.context, config);
    }
    Shortcut found{{}, selection.variant && now.mode == JITKILN_SPEC_MODE_ADAPTIVE};
    {
        auto [route, lease] =
            module_->lease(index_, {place, now.values, place.capturing}, selection.variant.get());
        found.route = std::move(route);
        launch_on(*found.route.copy, *found.route.binding, place, config, arguments);
        lease.launched(place);
    }
    if (selection.is_final && !overridden && !place.capturing) {
        const std::lock_guard relock(mutex_);
        if (epoch_ == epoch) {
            std::swap(shortcut_, found);
        }
    }
}

std::shared_ptr<FoldedVariant> Kernel::await_variant(const Choice& choice,
                                                     const Context& context) const {
    std::shared_ptr<FoldedVariant> variant = module_->with_variants(
        context, [&](Variants& variants) { return variants.demand(fold_values(choice)); });
    try {
        variant->job.binary();
    } catch (...) {
        variant->failed = true;
        throw;
    }
    return variant;
}

Kernel::Selection Kernel::adapt(const Choice& choice, const Context& context,
                                const jitkiln_launch_config& config) const {
    std::shared_ptr<FoldedVariant> variant;
    try {
        variant = module_->with_variants(context, [&](Variants& variants) {
            return variants.consider(fold_values(choice), choice.threshold);
        });
        if (!variant || !variant->job.wait(0)) {
            return {nullptr, false};
        }
        if (variant->failed) {
            return {};
        }
        variant->job.binary();
        if (fits(*module_->load(index_, context, *variant), config)) {
            return {variant};
        }
        return {nullptr, false};
    } catch (const Error& error) {
        if (variant ? !variant->failed.exchange(true) : module_->is_first_refusal()) {
            module_->log().write(JITKILN_SEVERITY_WARNING, "kernel '{}' stays in symbol mode: {}",
                                 info().name, error.message);
        }
        return {};
    }
}

const Binding& Kernel::hand_out(void* stream) {
    const Place place(stream);
    const Binding& own = *module_->route(index_, place).binding;
    if (!module_->layout().is_live()) {
        return own;
    }
    const DeliverLog deliver{module_->log()};
    const Choice now = choice();
    const bool folds = now.mode == JITKILN_SPEC_MODE_FOLDED && !now.folded.empty();
    const std::shared_ptr<FoldedVariant> variant =
        folds ? await_variant(now, own.context) : nullptr;
    auto [route, lease] = module_->lease(index_, {place, now.values, true}, variant.get());
    route.copy->hold_for_handle();
    lease = {};
    module_->keep_for_good(route.copy);
    return *route.binding;
}

void Kernel::set_specs(const SpecChanges& changes) {
    const SpecLayout& layout = module_->layout();
    const std::lock_guard lock(mutex_);
    if (choice_.folded.empty()) {
        layout.apply(changes, choice_.values);
        publish_serial();
        return;
    }
    const SpecValues before = choice_.values;
    layout.apply(changes, choice_.values);
    if (std::any_of(choice_.folded.begin(), choice_.folded.end(), [&](std::size_t spec) {
            return layout.value(before, spec) != layout.value(choice_.values, spec);
        })) {
        shortcut_ = {};
        ++epoch_;
    }
}

void Kernel::get_spec(std::string_view name, void* value, jitkiln_type type) const {
    const SpecLayout& layout = module_->layout();
    const std::size_t spec = find_spec(layout.specs(), name);
    check_spec_type(layout.specs()[spec], type);
    const std::lock_guard lock(mutex_);
    std::memcpy(value, layout.value(choice_.values, spec).data(), size_of(type));
}

void Kernel::set_mode(jitkiln_spec_mode mode, const std::vector<std::string_view>& names) {
    if (mode < JITKILN_SPEC_MODE_SYMBOL || mode > JITKILN_SPEC_MODE_ADAPTIVE) {
        fail(JITKILN_ERROR_INVALID_ARGUMENT, "{} is not a specialization mode", mode);
    }
    if (mode == JITKILN_SPEC_MODE_SYMBOL && !names.empty()) {
        fail(JITKILN_ERROR_INVALID_ARGUMENT,
             "symbol mode takes no names; to fold fewer constants, name those that stay folded");
    }
    std::vector<std::size_t> folded = module_->layout().live_among(names);
    if (mode == JITKILN_SPEC_MODE_SYMBOL) {
        folded.clear();
    } else if (const char* obstacle = module_->fold_obstacle(folded)) {
        fail(JITKILN_ERROR_UNSUPPORTED, "kernel '{}' can use symbol mode only: {}", info().name,
             obstacle);
    }
    const std::lock_guard lock(mutex_);
    choice_.mode = mode;
    choice_.folded = std::move(folded);
    publish_serial();
    shortcut_ = {};
    ++epoch_;
}

void Kernel::set_fold_threshold(std::uint32_t launches) {
    const std::lock_guard lock(mutex_);
    choice_.threshold = launches != 0 ? launches : default_threshold;
}

void Kernel::fold(void* stream) {
    const Choice now = choice();
    if (now.mode == JITKILN_SPEC_MODE_SYMBOL) {
        fail(JITKILN_ERROR_INVALID_ARGUMENT,
             "kernel '{}' is in symbol mode; set the folded or the adaptive mode first",
             info().name);
    }
    if (now.folded.empty()) {
        return;
    }
    const DeliverLog deliver{module_->log()};
    const Context context = context_of_stream(static_cast<cu::Stream>(stream));
    module_->load(index_, context, *await_variant(now, context));
    const std::lock_guard lock(mutex_);
    shortcut_ = {}; // it may lead to symbol mode, after a fold that failed
    ++epoch_;
}

bool Kernel::is_folded(void* stream) const {
    const Choice now = choice();
    if (now.folded.empty() || module_->fold_obstacle(now.folded) != nullptr) {
        return now.folded.empty() && now.mode != JITKILN_SPEC_MODE_SYMBOL;
    }
    const Context context = context_of_stream(static_cast<cu::Stream>(stream));
    const std::shared_ptr<FoldedVariant> variant = module_->with_variants(
        context, [&](Variants& variants) { return variants.find(fold_values(now)); });
    return variant && !variant->failed && module_->is_loaded(*variant, context);
}

} // namespace kiln
