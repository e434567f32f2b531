// The keyword arguments of a launch.
#pragma once

#include "streams.hpp"

namespace binding {

class Options {
public:
    /// `kernel` is the jitkiln.Kernel, which knows the types of its specialization constants.
    explicit Options(nb::handle kernel) : kernel_(kernel) {}
    Options(nb::handle kernel, const nb::dict& keywords);

    /// None leaves an option at its default.
    void set(nb::handle name, nb::handle value);

    /// Valid as long as this is. Raises if the size of the launch is missing or given twice.
    jitkiln_launch_config config(const std::string& label) const;

    std::optional<Stream> stream() const { return stream_; }
    /// The object that the stream was given as, or null.
    nb::handle stream_owner() const { return stream_owner_; }
    bool ordered() const { return ordered_; }

private:
    void set_flag(std::uint32_t flag, nb::handle value);
    void set_shared_bytes(nb::handle value);

    nb::handle kernel_;
    jitkiln_launch_config config_{};
    std::optional<Stream> stream_;
    nb::handle stream_owner_;
    bool ordered_ = true;
    Specs specs_;
    nb::object attributes_;
};

} // namespace binding
