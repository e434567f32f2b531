#include "options.hpp"

#include "callable.hpp"

namespace binding {

enum class Options::Option : std::uint8_t {
    grid,
    block,
    elements,
    stream,
    shared_bytes,
    cluster,
    cooperative,
    dependent,
    priority,
    specs,
    attributes,
    ordered
};

std::span<PyObject* const> Options::names() {
    static const std::array names = {
        interned("grid"),        interned("block"),        interned("elements"),
        interned("stream"),      interned("shared_bytes"), interned("cluster"),
        interned("cooperative"), interned("dependent"),    interned("priority"),
        interned("specs"),       interned("attributes"),   interned("ordered")};
    return names;
}

namespace {

// The library takes a y or z of 0 for 1, which would hide a mistake here.
void set_size(std::uint32_t (&size)[3], nb::handle value, const char* what) {
    const auto set = [&](std::size_t axis, nb::handle extent) {
        size[axis] = to_unsigned(extent, UINT32_MAX, what);
        if (size[axis] == 0) {
            raise(PyExc_ValueError,
                  std::string(what) + " is " + repr_of(value) + ", which is empty");
        }
    };
    if (PyLong_CheckExact(value.ptr()) || PySequence_Check(value.ptr()) == 0) {
        set(0, value);
        return;
    }
    const nb::tuple extents(value);
    if (extents.size() == 0 || extents.size() > std::size(size)) {
        raise(PyExc_ValueError,
              std::string(what) + " has 1 to 3 dimensions, not " + repr_of(value));
    }
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
        set(axis, extents[axis]);
    }
}

} // namespace

bool Options::set(nb::handle name, nb::handle value) {
    const std::size_t index = Call::find(names(), name.ptr());
    if (index < names().size() && !value.is_none()) {
        set(static_cast<Option>(index), value);
    }
    return index < names().size();
}

void Options::set(Option option, nb::handle value) {
    switch (option) {
    case Option::grid:
        has_grid_ = true;
        return set_size(config_.grid, value, "grid");
    case Option::block:
        return set_size(config_.block, value, "block");
    case Option::cluster:
        return set_size(config_.cluster, value, "cluster");
    case Option::shared_bytes:
        return set_shared_bytes(value);
    case Option::cooperative:
        return set_flag(JITKILN_LAUNCH_COOPERATIVE, value);
    case Option::dependent:
        return set_flag(JITKILN_LAUNCH_DEPENDENT, value);
    case Option::elements:
        return set_elements(value);
    case Option::stream:
        stream_ = to_stream(value);
        stream_owner_ = value;
        if (nb::isinstance<OwnStream>(value)) {
            config_.stream_stamp = nb::cast<const OwnStream&>(value).stamp;
        }
        return;
    case Option::priority:
        config_.priority = to_int32(value, "priority");
        return;
    case Option::specs:
        specs_ = std::make_unique<Specs>(value);
        return;
    case Option::attributes:
        attributes_ = hooks.pack_attributes(value);
        config_.attributes = nb::cast<nb::bytes>(attributes_).data();
        config_.attribute_count = nb::len(value);
        return;
    case Option::ordered:
        ordered_ = static_cast<bool>(nb::bool_(value));
        return;
    }
}

void Options::set_elements(nb::handle value) {
    const bool is_number = !PyTuple_Check(value.ptr()) && !PyList_Check(value.ptr());
    const nb::object counts = is_number ? nb::object() : nb::tuple(value);
    const std::span extents = items_of(counts);
    if (is_number || extents.size() == 1) {
        config_.elements = to_unsigned(is_number ? value : extents[0], UINT64_MAX, "elements");
        config_.flags |= JITKILN_LAUNCH_OVER_ELEMENTS;
        return;
    }
    if (extents.empty() || extents.size() > std::size(config_.grid)) {
        raise(PyExc_ValueError, "elements has 1 to 3 dimensions, not " + repr_of(value));
    }
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
        config_.grid[axis] = to_unsigned(extents[axis], UINT32_MAX, "elements");
    }
    config_.flags |= extents.size() == 2 ? JITKILN_LAUNCH_OVER_2D : JITKILN_LAUNCH_OVER_3D;
}

void Options::set_flag(std::uint32_t flag, nb::handle value) {
    config_.flags |= static_cast<bool>(nb::bool_(value)) ? flag : 0;
}

void Options::set_shared_bytes(nb::handle value) {
    if (!PyUnicode_Check(value.ptr())) {
        config_.shared_bytes = to_unsigned(value, UINT32_MAX, "shared_bytes");
    } else if (const std::string_view word = to_text(value); word == "all") {
        config_.flags |= JITKILN_LAUNCH_ALL_SHARED;
    } else if (word == "program") {
        config_.flags |= JITKILN_LAUNCH_PROGRAM_SHARED;
    } else {
        raise(PyExc_ValueError,
              "shared_bytes is a number, 'all' or 'program', not " + repr_of(value));
    }
}

jitkiln_launch_config Options::config(const std::string& label) const {
    const bool has_elements =
        (config_.flags &
         (JITKILN_LAUNCH_OVER_ELEMENTS | JITKILN_LAUNCH_OVER_2D | JITKILN_LAUNCH_OVER_3D)) != 0;
    if (has_elements ? has_grid_ : (!has_grid_ || config_.block[0] == 0) && needs_shape) {
        raise(PyExc_TypeError, label + ": a launch takes either grid= and block=, or elements=");
    }
    jitkiln_launch_config config = config_;
    config.struct_size = sizeof config;
    config.stream = to_pointer(stream_.value_or(0));
    if (specs_) {
        config.spec_names = specs_->names.data();
        config.spec_values = specs_->values.data();
        config.spec_types = specs_->types.data();
        config.spec_count = specs_->names.size();
    }
    return config;
}

} // namespace binding
