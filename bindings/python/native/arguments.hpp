// Python objects as the arguments of a kernel, by the types of its parameters.
#pragma once

#include "uses.hpp"

#include <span>

namespace binding {

struct Parameter {
    jitkiln_param_info info;
    std::string label; // "kernel 'saxpy': argument 2"
    std::size_t index;
    std::size_t offset; // in the storage of Arguments
};

struct Signature {
    explicit Signature(jitkiln_kernel* kernel);

    std::string label; // "kernel 'saxpy'"
    std::vector<Parameter> parameters;
    std::vector<jitkiln_type> types;
    std::size_t size = 0;
};

/// The signature and the objects must outlive it.
class Arguments {
public:
    /// Converts all but the arrays that are known only by a protocol, which need the stream.
    Arguments(const Signature& signature, std::span<PyObject* const> objects);
    /// Reads the arrays anew, and takes every other value from `earlier`.
    Arguments(const Signature& signature, std::span<PyObject* const> objects,
              const Arguments& earlier);
    Arguments(const Arguments&) = delete;
    Arguments& operator=(const Arguments&) = delete;

    const Origins& origins() const { return origins_; }
    const Uses& uses() const { return uses_; }
    bool has_protocol_arrays() const { return !protocol_arrays_.empty(); }

    /// Asks each of those arrays for its memory, and adds its owner's stream to `order`.
    void export_arrays(StreamOrder& order);

    /// Refuses an array that is not on the device of `stream`.
    void check_devices(Stream stream) const;

    const void* const* values() const { return values_.data(); }
    /// Null if no argument is a Buffer.
    const std::uint64_t* stamps() const { return stamps_.empty() ? nullptr : stamps_.data(); }

private:
    struct Placed {
        const Parameter* parameter = nullptr;
        std::int32_t device = any_device;
    };

    void convert(const Parameter& parameter, nb::handle value);
    bool convert_pointer(const Parameter& parameter, nb::handle value);
    void take_array(const Parameter& parameter, nb::handle value, const Array& array);

    std::byte& is_array(const Parameter& parameter) {
        return storage_[storage_.size() - 1 - parameter.index];
    }

    std::vector<std::byte> storage_; // the values, then a flag for each
    std::vector<const void*> values_;
    std::vector<std::uint64_t> stamps_;
    Origins origins_;
    Uses uses_;
    std::array<Placed, 2> devices_; // two that differ are enough to find a wrong one
    std::vector<std::pair<const Parameter*, nb::handle>> protocol_arrays_;
    std::vector<nb::object> exports_;
};

} // namespace binding
