// The checksum only catches accidents, so every field is checked too: the runtime trusts a Target.
#include "binary/bundle.hpp"

#include "base/limits.hpp"
#include "base/text.hpp"
#include "binary/bundle_format.hpp"
#include "binary/describe.hpp"
#include "binary/fold_inputs.hpp"
#include "binary/specs.hpp"
#include "image/image.hpp"
#include "types/values.hpp"

#include <algorithm>
#include <cstring>

namespace kiln {
namespace {

void require(bool condition, const char* fault) {
    if (!condition) {
        fail(JITKILN_ERROR_BAD_IMAGE, "{}", fault);
    }
}

std::string_view take(std::string_view& rest, std::uint64_t size) {
    require(size <= rest.size(), "it ends early");
    const std::string_view front = rest.substr(0, size);
    rest.remove_prefix(size);
    return front;
}

template <class T>
T take_raw(std::string_view& rest) {
    T value{};
    std::memcpy(&value, take(rest, sizeof value).data(), sizeof value);
    return value;
}

std::string as_text(std::string_view bytes) {
    require(bytes.find('\0') == std::string_view::npos, "a name holds a NUL");
    return std::string(bytes);
}

// The fields of one record. One that is absent reads as empty or zero.
class Record {
public:
    explicit Record(std::string_view bytes) {
        while (!bytes.empty()) {
            const auto tag = take_raw<jkb::Tag>(bytes);
            const auto size = take_raw<std::uint64_t>(bytes);
            fields_.emplace_back(tag, take(bytes, size));
            if ((tag & jkb::essential) != 0) {
                fail(JITKILN_ERROR_UNSUPPORTED, "it needs field {:#x}", tag);
            }
        }
    }

    std::vector<std::string_view> each(jkb::Tag tag) const {
        std::vector<std::string_view> values;
        for (const auto& [other, value] : fields_) {
            if (other == tag) {
                values.push_back(value);
            }
        }
        return values;
    }

    std::string_view bytes(jkb::Tag tag) const {
        const std::vector<std::string_view> values = each(tag);
        require(values.size() <= 1, "a field is repeated");
        return values.empty() ? std::string_view() : values.front();
    }

    std::string text(jkb::Tag tag) const { return as_text(bytes(tag)); }

    template <class T>
    T number(jkb::Tag tag, T least = 0, T most = std::numeric_limits<T>::max()) const {
        std::string_view rest = bytes(tag);
        const std::uint64_t value = rest.empty() ? 0 : take_raw<std::uint64_t>(rest);
        require(rest.empty() && value >= static_cast<std::uint64_t>(least) &&
                    value <= static_cast<std::uint64_t>(most),
                "a number is out of range");
        return static_cast<T>(value);
    }

    /// A value that a later jitkiln added reads as 0, which stands for "not known".
    std::int32_t hint(jkb::Tag tag, std::int32_t last) const {
        const auto value = number<std::int32_t>(tag);
        return value <= last ? value : 0;
    }

    /// A value that a later jitkiln added cannot be done without.
    std::int32_t choice(jkb::Tag tag, std::int32_t last, const char* what) const {
        const auto value = number<std::int32_t>(tag);
        if (value > last) {
            fail(JITKILN_ERROR_UNSUPPORTED, "it has {} {}", what, value);
        }
        return value;
    }

    template <class Read>
    auto list(jkb::Tag tag, const Read& read) const {
        std::vector<decltype(read(*this))> items;
        for (const std::string_view value : each(tag)) {
            items.push_back(read(Record(value)));
        }
        return items;
    }

    template <class Read>
    auto map(jkb::Tag tag, const Read& read) const {
        const auto pairs = list(tag, read);
        return std::map(pairs.begin(), pairs.end());
    }

private:
    std::vector<std::pair<jkb::Tag, std::string_view>> fields_;
};

Image read_image(const Record& in) {
    Image image{in.text(jkb::image::name),
                in.choice(jkb::image::format, JITKILN_FORMAT_ARCHIVE, "image format"),
                Blob(std::string(in.bytes(jkb::image::bytes)))};
    require(detect_format(image.bytes.view()) == image.format, "an image is not of its format");
    return image;
}

CodeOptions read_image_options(const Record& in) {
    CodeOptions options;
    for (const std::string_view option : in.each(jkb::image_options::option)) {
        options.push_back(as_text(option));
    }
    return options;
}

Diagnostic read_diagnostic(const Record& in) {
    return {in.text(jkb::diagnostic::file), in.number<std::uint32_t>(jkb::diagnostic::line),
            in.number<jitkiln_severity>(jkb::diagnostic::severity, JITKILN_SEVERITY_ERROR,
                                        JITKILN_SEVERITY_DEBUG),
            std::string(in.bytes(jkb::diagnostic::text))};
}

std::pair<std::string, std::string> read_pair(const Record& in) {
    return {in.text(jkb::pair::key), in.text(jkb::pair::value)};
}

ValueType read_type(const Record& in) {
    return {in.text(jkb::type::name), in.hint(jkb::type::kind, JITKILN_KIND_STRUCT),
            in.hint(jkb::type::scalar, JITKILN_SCALAR_COMPLEX128),
            in.hint(jkb::type::element, JITKILN_SCALAR_COMPLEX128),
            in.number<bool>(jkb::type::element_is_const)};
}

std::pair<std::string, std::vector<ValueType>> read_signature(const Record& in) {
    return {in.text(jkb::signature::kernel), in.list(jkb::signature::param, read_type)};
}

SpecConstant read_spec(const Record& in) {
    constexpr std::uint32_t constant_memory = 65536;
    SpecConstant spec;
    spec.name = in.text(jkb::spec::name);
    spec.symbol = in.text(jkb::spec::symbol);
    spec.offset = in.number<std::uint32_t>(jkb::spec::offset, 0, constant_memory);
    spec.type = read_type(Record(in.bytes(jkb::spec::type)));
    spec.default_value = in.bytes(jkb::spec::default_value);
    spec.size = static_cast<std::uint32_t>(spec.default_value.size());
    spec.folded = in.number<bool>(jkb::spec::folded);
    require(spec.size > 0 && spec.default_value.size() <= constant_memory &&
                is_consistent(spec.type, spec.size),
            "a specialization constant has a size that its type cannot have");
    return spec;
}

SpecDeclaration read_declaration(const Record& in) {
    SpecDeclaration declared{in.text(jkb::declaration::name), in.text(jkb::declaration::symbol),
                             in.number<std::uint64_t>(jkb::declaration::offset),
                             in.number<jitkiln_type>(jkb::declaration::type)};
    require(declared.type == 0 || is_valid_type(declared.type), "a declaration has no valid type");
    return declared;
}

std::pair<std::string, SpecDefault> read_default(const Record& in) {
    SpecDefault given{std::string(in.bytes(jkb::spec_default::value)),
                      in.number<jitkiln_type>(jkb::spec_default::type)};
    require(given.type == 0 || given.type == JITKILN_TYPE_VALUE ||
                size_of(given.type) == given.value.size(),
            "a default has not the size of its type");
    return {in.text(jkb::spec_default::name), std::move(given)};
}

// A fold writes these names into source code.
bool is_identifier(std::string_view name) {
    constexpr std::string_view letters =
        "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_$";
    return !name.empty() && name.find_first_not_of(letters) == std::string_view::npos;
}

std::shared_ptr<const FoldInputs> read_fold_inputs(const Record& in, const Target& target) {
    FoldInputs inputs;
    inputs.link.inputs = in.list(jkb::fold_inputs::input, read_image);
    for (const std::string_view option : in.each(jkb::fold_inputs::option)) {
        inputs.link.options.push_back(as_text(option));
    }
    inputs.link.architecture = target.architecture;
    inputs.link.format = target.images.front().format;
    inputs.link.lto = true;
    inputs.replaceable = in.map(jkb::fold_inputs::replaceable, read_pair);
    inputs.reaches_ptx = in.number<bool>(jkb::fold_inputs::reaches_ptx);
    require(!inputs.link.inputs.empty(), "the code for folding is missing");
    for (const auto& [name, variable] : inputs.replaceable) {
        require(is_identifier(variable), "a variable's name is no identifier");
    }
    return std::make_shared<const FoldInputs>(std::move(inputs));
}

void check_images(Target& target, jitkiln_output output) {
    require(!target.images.empty(), "a target has no image");
    if (output != JITKILN_OUTPUT_LOADABLE) {
        return; // a link checks its inputs
    }
    const Image& image = target.images.front();
    require(target.images.size() == 1 && is_readable(image), "a target is not one cubin or PTX");
    const Code code = list_code(image).at(0);
    require(code.is_complete, "a target's code is not complete");
    require(code.architecture.number == target.architecture.number &&
                target.architecture.is_virtual == (image.format == JITKILN_FORMAT_PTX),
            "a target's code is for another architecture");
    describe_code(target, code);
}

void check_places(const std::vector<SpecConstant>& specs, const std::vector<Reflection>& images) {
    std::map<std::string_view, std::uint64_t> sizes;
    for (const Reflection& reflection : images) {
        for (const SymbolInfo& symbol : reflection.symbols) {
            if (symbol.space == JITKILN_SPACE_CONSTANT) {
                sizes.emplace(symbol.lowered_name, symbol.size);
            }
        }
    }
    for (const SpecConstant& spec : specs) {
        const auto size = sizes.find(spec.symbol);
        require(spec.symbol.empty()
                    ? spec.folded
                    : size != sizes.end() && spec.offset + spec.size <= size->second,
                "a specialization constant is not within a __constant__ variable");
    }
    check_distinct(specs);
}

Target read_target(const Record& in, jitkiln_output output) {
    constexpr std::uint32_t beyond_any_card = 1U << 24U;
    Target target;
    target.architecture = Architecture::parse(in.text(jkb::target::architecture));
    target.images = in.list(jkb::target::image, read_image);
    check_images(target, output);
    target.image_options = in.list(jkb::target::image_options, read_image_options);
    require(target.image_options.empty() || target.image_options.size() == target.images.size(),
            "a target has options for only some of its images");
    target.log = in.bytes(jkb::target::log);
    target.diagnostics = in.list(jkb::target::diagnostic, read_diagnostic);
    target.lowered_names = in.map(jkb::target::name, read_pair);
    target.signatures = in.map(jkb::target::signature, read_signature);
    for (const std::string_view name : in.each(jkb::target::const_variable)) {
        target.const_variables.insert(as_text(name));
    }
    for (const std::string_view types : in.each(jkb::target::source_types)) {
        target.type_sources.push_back(stored_type_source(types));
    }
    target.max_shared_bytes =
        in.number<std::uint32_t>(jkb::target::max_shared_bytes, 0, beyond_any_card);
    target.front_end = in.hint(jkb::target::front_end, JITKILN_FRONT_END_NVCC);
    target.front_end_reason = in.text(jkb::target::front_end_reason);
    target.spec_settings = {in.list(jkb::target::declaration, read_declaration),
                            in.map(jkb::target::spec_default, read_default)};

    // Kernels, parameters and symbols come from the code itself, so they cannot disagree with it.
    std::vector<Reflection> reflections = reflect_images(target.images);
    std::vector<SpecConstant> specs = in.list(jkb::target::spec, read_spec);
    check_places(specs, reflections);
    describe(target, std::move(reflections));
    target.specs = std::move(specs);
    write_defaults(target); // release 1.0 left them out of the images
    target.reflection.has_writable_state &= !in.number<bool>(jkb::target::is_stateless);

    if (const std::string_view inputs = in.bytes(jkb::target::fold_inputs); !inputs.empty()) {
        require(output == JITKILN_OUTPUT_LOADABLE, "code that is not linked has code for folding");
        target.fold_inputs = read_fold_inputs(Record(inputs), target);
    }
    return target;
}

std::string_view checked_body(std::string_view bytes) {
    require(take(bytes, jkb::magic.size()) == jkb::magic,
            "its first bytes are wrong, as after a transfer in text mode");
    const auto header = take_raw<jkb::Header>(bytes);
    if (header.version != jkb::version) {
        fail(JITKILN_ERROR_UNSUPPORTED,
             "it has format version {}, and this library reads version {}", header.version,
             jkb::version);
    }
    if (header.size != bytes.size()) {
        fail(JITKILN_ERROR_BAD_IMAGE, "it is {}: {} bytes follow its header, and {} should",
             bytes.size() < header.size ? "truncated" : "too long", bytes.size(), header.size);
    }
    require(hash(bytes) == Digest{header.hash_low, header.hash_high}, "its checksum is wrong");
    return bytes;
}

} // namespace

bool is_bundle(std::string_view bytes) {
    // No text starts with the first byte, so even a stump of the magic is a truncated bundle.
    return !bytes.empty() && jkb::magic.starts_with(bytes.substr(0, 4));
}

Bundle read_bundle(const std::string& name, std::string_view bytes) {
    try {
        const Record body(checked_body(bytes));
        Bundle bundle;
        bundle.output = body.choice(jkb::body::output, JITKILN_OUTPUT_LTO_IR, "output kind");
        const std::size_t count = body.each(jkb::body::target).size();
        require(count > 0 && count <= limits::targets, "it has no target, or too many");
        bundle.targets = body.list(
            jkb::body::target, [&](const Record& in) { return read_target(in, bundle.output); });
        return bundle;
    } catch (const Error& error) {
        if (error.status == JITKILN_ERROR_UNSUPPORTED) {
            fail(error.status, "the bundle '{}' is from a later jitkiln: {}", name, error.message);
        }
        fail(JITKILN_ERROR_BAD_IMAGE, "the bundle '{}' is damaged: {}", name, error.message);
    }
}

} // namespace kiln
