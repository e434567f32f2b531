#include "binary/bundle.hpp"

#include "binary/bundle_format.hpp"
#include "binary/fold_inputs.hpp"
#include "binary/lookup.hpp"
#include "binary/target_types.hpp"

#include <cstring>

namespace kiln {
namespace {

class Output {
public:
    void text(jkb::Tag tag, std::string_view value) {
        record(tag, [&] { bytes.append(value); });
    }

    void number(jkb::Tag tag, std::uint64_t value) {
        record(tag, [&] { raw(value); });
    }

    template <class Fields>
    void record(jkb::Tag tag, const Fields& write_fields) {
        raw(tag);
        raw(std::uint64_t{0});
        const std::size_t start = bytes.size();
        write_fields();
        const std::uint64_t size = bytes.size() - start;
        std::memcpy(&bytes[start - sizeof size], &size, sizeof size);
    }

    template <class T>
    void raw(const T& value) {
        bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    }

    std::string bytes;
};

void write(Output& out, jkb::Tag tag, const Image& image) {
    out.record(tag, [&] {
        out.text(jkb::image::name, image.name);
        out.number(jkb::image::format, image.format);
        out.text(jkb::image::bytes, image.bytes.view());
    });
}

void write(Output& out, jkb::Tag tag, const Diagnostic& diagnostic) {
    out.record(tag, [&] {
        out.text(jkb::diagnostic::file, diagnostic.file);
        out.number(jkb::diagnostic::line, diagnostic.line);
        out.number(jkb::diagnostic::severity, diagnostic.severity);
        out.text(jkb::diagnostic::text, diagnostic.text);
    });
}

void write(Output& out, jkb::Tag tag, const std::pair<const std::string, std::string>& pair) {
    out.record(tag, [&] {
        out.text(jkb::pair::key, pair.first);
        out.text(jkb::pair::value, pair.second);
    });
}

void write(Output& out, jkb::Tag tag, const ValueType& type) {
    out.record(tag, [&] {
        out.text(jkb::type::name, type.name);
        out.number(jkb::type::kind, type.kind);
        out.number(jkb::type::scalar, type.scalar);
        out.number(jkb::type::element, type.element);
        out.number(jkb::type::element_is_const, type.element_is_const ? 1 : 0);
    });
}

void write(Output& out, jkb::Tag tag, const Signatures::value_type& signature) {
    out.record(tag, [&] {
        out.text(jkb::signature::kernel, signature.first);
        for (const ValueType& param : signature.second) {
            write(out, jkb::signature::param, param);
        }
    });
}

void write(Output& out, jkb::Tag tag, const SpecConstant& spec) {
    out.record(tag, [&] {
        out.text(jkb::spec::name, spec.name);
        out.text(jkb::spec::symbol, spec.symbol);
        out.number(jkb::spec::offset, spec.offset);
        write(out, jkb::spec::type, spec.type);
        out.text(jkb::spec::default_value, spec.default_value);
        out.number(jkb::spec::folded, spec.folded ? 1 : 0);
    });
}

void write(Output& out, jkb::Tag tag, const SpecDeclaration& declaration) {
    out.record(tag, [&] {
        out.text(jkb::declaration::name, declaration.name);
        out.text(jkb::declaration::symbol, declaration.symbol);
        out.number(jkb::declaration::offset, declaration.offset);
        out.number(jkb::declaration::type, declaration.type);
    });
}

void write(Output& out, jkb::Tag tag, const std::pair<const std::string, SpecDefault>& entry) {
    out.record(tag, [&] {
        out.text(jkb::spec_default::name, entry.first);
        out.text(jkb::spec_default::value, entry.second.value);
        out.number(jkb::spec_default::type, entry.second.type);
    });
}

template <class Items>
void write_each(Output& out, jkb::Tag tag, const Items& items) {
    for (const auto& item : items) {
        write(out, tag, item);
    }
}

void write_fields(Output& out, const FoldInputs& inputs) {
    write_each(out, jkb::fold_inputs::input, inputs.link.inputs);
    for (const std::string& option : inputs.link.options) {
        out.text(jkb::fold_inputs::option, option);
    }
    write_each(out, jkb::fold_inputs::replaceable, inputs.replaceable);
    out.number(jkb::fold_inputs::reaches_ptx, inputs.reaches_ptx ? 1 : 0);
}

void write_fields(Output& out, const Target& target) {
    out.text(jkb::target::architecture, target.architecture.name());
    write_each(out, jkb::target::image, target.images);
    out.text(jkb::target::log, target.log);
    write_each(out, jkb::target::diagnostic, target.diagnostics);
    LoweredNames names = target.lowered_names;
    if (const AskCompiler& ask = target.ask_compiler) {
        names.merge(
            NameIndex(target.reflection.kernels, target.lowered_names, ask).ask_about_bare_names());
        names.merge(
            NameIndex(target.reflection.symbols, target.lowered_names, ask).ask_about_bare_names());
    }
    write_each(out, jkb::target::name, names);
    out.number(jkb::target::front_end, target.front_end);
    out.text(jkb::target::front_end_reason, target.front_end_reason);
    write_each(out, jkb::target::signature, target.signatures);
    for (const std::string& name : target.const_variables) {
        out.text(jkb::target::const_variable, name);
    }
    write_each(out, jkb::target::spec, target.specs);
    out.number(jkb::target::max_shared_bytes, target.max_shared_bytes);
    if (target.fold_inputs) {
        out.record(jkb::target::fold_inputs, [&] { write_fields(out, *target.fold_inputs); });
    }
    write_each(out, jkb::target::declaration, target.spec_settings.declarations);
    write_each(out, jkb::target::spec_default, target.spec_settings.defaults);
    out.number(jkb::target::is_stateless, target.reflection.has_writable_state ? 0 : 1);
    for (const CodeOptions& options : target.image_options) {
        out.record(jkb::target::image_options, [&] {
            for (const std::string& option : options) {
                out.text(jkb::image_options::option, option);
            }
        });
    }
}

} // namespace

std::string write_bundle(const Binary& binary, WithTypes with_types) {
    Output out;
    out.bytes = jkb::magic;
    out.raw(jkb::Header{});
    const std::size_t start = out.bytes.size();
    out.number(jkb::body::output, binary.output());
    for (const Target& target : binary.targets()) {
        out.record(jkb::body::target, [&] {
            write_fields(out, target);
            if (with_types == WithTypes::yes) {
                for (const SourceTypes* types : source_types(target)) {
                    out.text(jkb::target::source_types, write_source_types(*types));
                }
            }
        });
    }
    const std::string_view body = std::string_view(out.bytes).substr(start);
    const Digest digest = hash(body);
    const jkb::Header header{jkb::version, body.size(), digest.low, digest.high};
    std::memcpy(&out.bytes[jkb::magic.size()], &header, sizeof header);
    return std::move(out.bytes);
}

} // namespace kiln
