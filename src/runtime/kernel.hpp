#pragma once

#include "runtime/launch.hpp"
#include "runtime/module.hpp"

namespace kiln {

/// A handle on a kernel of a module, with specialization values of its own. Thread-safe.
class Kernel {
public:
    Kernel(std::shared_ptr<Module> module, std::size_t index);
    Kernel(const Kernel& other);

    const std::shared_ptr<Module>& module() const { return module_; }
    std::size_t index() const { return index_; }
    const KernelInfo& info() const { return module_->target()->reflection.kernels[index_]; }
    Entry& entry() const { return module_->entry(index_); }
    /// In the module's own code, which is what attributes and occupancy are read from.
    Binding& binding(const Context& context) const {
        return *module_->route(index_, context).binding;
    }

    void launch(const jitkiln_launch_config& config, const Arguments& arguments);
    /// A binding that holds the present values for as long as the module lives.
    const Binding& hand_out(void* stream);

    void set_specs(const SpecChanges& changes);
    void get_spec(std::string_view name, void* value, jitkiln_type type) const;
    void set_mode(jitkiln_spec_mode mode, const std::vector<std::string_view>& names);
    void set_fold_threshold(std::uint32_t launches);
    void fold(void* stream);
    bool is_folded(void* stream) const;

private:
    static constexpr std::uint32_t default_threshold = 100;

    /// All that decides which code a launch runs.
    struct Choice {
        SpecValues values;
        jitkiln_spec_mode mode = JITKILN_SPEC_MODE_SYMBOL;
        std::vector<std::size_t> folded; // the constants to fold; none in symbol mode
        std::uint32_t threshold = default_threshold;
    };

    /// The route of the last launch, which usually suits the next.
    struct Shortcut {
        Route route;
        bool is_optional_variant = false; // a launch that does not fit it uses symbol mode
    };

    /// The code for one launch; no variant means the module's own.
    struct Selection {
        std::shared_ptr<FoldedVariant> variant;
        bool is_final = true; // later launches with these folded values would select the same
    };

    Choice choice() const;
    void publish_serial();
    FoldValues fold_values(const Choice& choice) const;
    bool fits(Binding& binding, const jitkiln_launch_config& config) const;
    bool launch_by_shortcut(const Place& place, const Context& owner,
                            const jitkiln_launch_config& config, const Arguments& arguments);
    void launch_by_search(const Place& place, const jitkiln_launch_config& config,
                          const Arguments& arguments);
    void launch_on(Copy& copy, Binding& binding, const Place& place,
                   const jitkiln_launch_config& config, const Arguments& arguments) const;
    void launch_in_full(Copy& copy, Binding& binding, const Place& place,
                        const jitkiln_launch_config& config, const Arguments& arguments) const;
    std::shared_ptr<FoldedVariant> await_variant(const Choice& choice,
                                                 const Context& context) const;
    Selection adapt(const Choice& choice, const Context& context,
                    const jitkiln_launch_config& config) const;

    const std::shared_ptr<Module> module_;
    const std::size_t index_;
    // The serial of the values in symbol mode, else 0. It spares most launches the lock below.
    std::atomic<std::uint64_t> symbol_serial_{0};

    mutable LaunchLock mutex_;
    Choice choice_;
    Shortcut shortcut_;
    std::uint64_t epoch_ = 0; // counts the changes that void a shortcut
};

} // namespace kiln
