#include "types/saved_value.hpp"

#include "base/serial.hpp"
#include "types/convert.hpp"
#include "types/device_arrays.hpp"
#include "types/records.hpp"

namespace kiln {
namespace {

void check_nesting(std::size_t depth) {
    if (depth > deepest_value) {
        fail(JITKILN_ERROR_LIMIT, "a value is nested more than {} deep", deepest_value);
    }
}

bool has_items(const jitkiln_value& value) {
    return value.kind == JITKILN_VALUE_SEQUENCE || value.kind == JITKILN_VALUE_MAPPING;
}

template <class Value>
auto numbers_of(Value& value) {
    return std::tie(value.kind, value.flags, value.integer, value.real, value.imaginary,
                    value.count, value.rank, value.address);
}

// The number of a record means nothing to another process, so its description stands for it.
void save_element(Writer& writer, jitkiln_type element) {
    const bool is_record = size_of(element) != 0 && has_record(element);
    writer.put(is_record);
    writer.put(is_record ? static_cast<jitkiln_type>(kind_of(element)) : element);
    if (is_record) {
        const HostRecord& record = record_of(element);
        writer.put(record.name);
        writer.put(record.size);
        writer.put(record.flags);
        writer.put(std::uint64_t{record.fields.size()});
        for (const HostField& field : record.fields) {
            writer.put(field.name);
            writer.put(field.offset);
            writer.put(field.count);
            save_element(writer, field.element);
        }
    }
}

jitkiln_type restore_element(Reader& reader, std::size_t depth) {
    check_nesting(depth);
    bool is_record = false;
    jitkiln_type element = 0;
    reader.get(is_record);
    reader.get(element);
    if (!is_record) {
        return element;
    }
    HostRecord record;
    std::uint64_t count = 0;
    reader.get(record.name);
    reader.get(record.size);
    reader.get(record.flags);
    for (reader.get(count); count > 0; --count) {
        HostField& field = record.fields.emplace_back();
        reader.get(field.name);
        reader.get(field.offset);
        reader.get(field.count);
        field.element = restore_element(reader, depth + 1);
    }
    return define_record(std::move(record)) + (element == record_pointer_kind ? 1 : 0);
}

std::optional<std::string> own_data(const jitkiln_value& value) {
    const auto* const data = static_cast<const char*>(value.data);
    if (value.kind == JITKILN_VALUE_DATA) {
        return std::string(data_of(value));
    }
    if (data != nullptr && value.kind == JITKILN_VALUE_NAME) {
        return data;
    }
    const bool is_big = data != nullptr && value.kind == JITKILN_VALUE_INTEGER;
    return is_big ? std::optional(std::string(data, value.count)) : std::nullopt;
}

void save(Writer& writer, const jitkiln_value& value, std::size_t depth) {
    check_nesting(depth);
    std::apply([&](const auto&... number) { (writer.put(number), ...); }, numbers_of(value));
    writer.put(std::string_view(value.name != nullptr ? value.name : ""));
    save_element(writer, value.element);
    writer.put(own_data(value));
    const bool has_shape = value.kind == JITKILN_VALUE_ARRAY && value.shape != nullptr;
    if (has_shape) {
        check_dimensions(value);
    }
    for (const std::int64_t* sizes : {value.shape, value.strides}) {
        writer.put(has_shape && sizes != nullptr ? std::vector(sizes, sizes + value.rank)
                                                 : std::vector<std::int64_t>());
    }
    if (value.kind == JITKILN_VALUE_ARRAY && value.may_write != nullptr) {
        *value.may_write = 1; // the type is not known yet
    }
    for (std::size_t i = 0; has_items(value) && i < value.count; ++i) {
        save(writer, item_of(value, i), depth + 1);
    }
}

} // namespace

std::string save_value(const jitkiln_value& value) {
    Writer writer;
    save(writer, value, 0);
    return writer.take();
}

RestoredValue::RestoredValue(std::string_view bytes) {
    Reader reader(bytes);
    root_ = read(reader, 0);
}

jitkiln_value RestoredValue::read(Reader& reader, std::size_t depth) {
    check_nesting(depth);
    jitkiln_value value{};
    value.struct_size = sizeof value;
    std::apply([&](auto&... number) { (reader.get(number), ...); }, numbers_of(value));
    reader.get(texts_.emplace_back());
    value.name = texts_.back().c_str();
    value.element = restore_element(reader, 0);
    std::optional<std::string> data;
    reader.get(data);
    bool is_whole = true;
    if (data) {
        value.data = texts_.emplace_back(*data).c_str();
        is_whole = value.kind == JITKILN_VALUE_NAME ||
                   data->size() ==
                       (value.kind == JITKILN_VALUE_DATA ? data_of(value).size() : value.count);
    }
    for (const std::int64_t** sizes : {&value.shape, &value.strides}) {
        reader.get(sizes_.emplace_back());
        *sizes = sizes_.back().empty() ? nullptr : sizes_.back().data();
        is_whole = is_whole && (*sizes == nullptr || sizes_.back().size() == value.rank);
    }
    if (!is_whole) {
        fail(JITKILN_ERROR_BAD_IMAGE, "the saved value is damaged");
    }
    if (has_items(value)) {
        std::vector<jitkiln_value>& items = items_.emplace_back();
        while (items.size() < value.count) {
            items.push_back(read(reader, depth + 1));
        }
        value.data = items.data();
    }
    return value;
}

} // namespace kiln
