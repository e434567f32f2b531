// The checked launch.
#pragma once

#include "arguments.hpp"
#include "options.hpp"
#include "tracing.hpp"

namespace binding {

/// The base of jitkiln.Kernel.
class Launcher {
public:
    explicit Launcher(const Handle<jitkiln_kernel>& kernel)
        : kernel_(jitkiln_kernel_retain(kernel.raw())), signature_(kernel.raw()) {}

    jitkiln_kernel* kernel() const { return kernel_.get(); }
    const Signature& signature() const { return signature_; }

    void launch(const Options& options, std::span<PyObject* const> objects) const {
        refuse_tracing(signature_.label);
        jitkiln_launch_config config = options.config(signature_.label);
        Arguments arguments(signature_, objects);
        const StreamOrder order = place(options, arguments);
        config.stream = to_pointer(order.stream());
        config.argument_stamps = arguments.stamps();
        submit(config, arguments, order, options.stream_owner());
    }

    /// Chooses the stream, and finishes converting and checking the arrays for it.
    static StreamOrder place(const Options& options, Arguments& arguments) {
        StreamOrder order(options.stream(), arguments.origins(), options.ordered());
        arguments.export_arrays(order);
        arguments.check_devices(order.stream());
        return order;
    }

    /// `config` has the stream of `order`, and the stamps of `arguments`.
    void submit(const jitkiln_launch_config& config, const Arguments& arguments,
                const StreamOrder& order, nb::handle stream_owner) const {
        arguments.uses().before_launch(order);
        unlocked([&](jitkiln_error** error) {
            const auto work = [&] {
                return jitkiln_kernel_launch(kernel_.get(), &config, arguments.values(),
                                             signature_.types.data(), signature_.types.size(),
                                             error);
            };
            order.run(work, error);
        });
        arguments.uses().after_launch(order, stream_owner);
    }

    std::uint32_t active_clusters(const Options& options) const {
        jitkiln_launch_config config = options.config(signature_.label);
        config.stream = to_pointer(StreamOrder(options.stream(), {}, false).stream());
        return get<std::uint32_t>(jitkiln_kernel_get_active_clusters, kernel_.get(), &config);
    }

private:
    std::unique_ptr<jitkiln_kernel, Release> kernel_;
    Signature signature_;
};

/// For a function that CPython calls: gives what `work` returns, or sets the error that it throws.
template <class Work>
PyObject* guarded(Work work) noexcept {
    try {
        return work().release().ptr();
    } catch (nb::python_error& error) {
        error.restore();
    } catch (const std::bad_alloc&) {
        PyErr_NoMemory();
    } catch (const std::exception& error) {
        PyErr_SetString(PyExc_TypeError, error.what());
    }
    return nullptr;
}

template <class Function>
void* slot(Function* function) {
    return reinterpret_cast<void*>(function);
}

/// Adds Launcher, Allocation, OwnStream and find_stream.
void expose_launches(nb::module_& module);

/// Adds PreparedLaunch.
void expose_prepared_launch(nb::module_& module);

} // namespace binding
