// Reads any bytes as a cubin, fatbin, object, archive, PTX or LTO-IR, in every way that a build
// does.
#include "image/image.hpp"
#include "image/archive.hpp"
#include "image/fatbin.hpp"
#include "image/initial_values.hpp"
#include "image/linkage.hpp"
#include "image/units.hpp"
#include "options/code_options.hpp"
#include "support/fuzz.hpp"

#include <cstdlib>

namespace {

void read_code(const kiln::Code& code) {
    if (code.format == JITKILN_FORMAT_LTO_IR) {
        return;
    }
    const kiln::Image image{"code", code.format, code.bytes};
    kiln::read_linkage(image);
    std::size_t budget = 8;
    for (const kiln::SymbolInfo& symbol : kiln::reflect(image).symbols) {
        // A blank variable takes no room in the image, whatever its size.
        if (symbol.size < 1000000 && budget > 0) {
            --budget;
            kiln::InitialValues(image).of(symbol.lowered_name);
        }
    }
}

void read_options(const kiln::Unit& unit) {
    for (const kiln::PackedCode& code : unit.code) {
        if (code.is_fatbin_entry) {
            kiln::read_entry_options(
                kiln::fatbin_entry_options({unit.name, code.bytes}).value_or(""));
        }
    }
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    std::string bytes(data, data + size);
    const auto format = kiln::detect_format(bytes);
    if (!format) {
        return 0;
    }
    try {
        if (bytes.starts_with(kiln::thin_archive_magic)) {
            bytes = kiln::fill_thin_archive({"fuzz", bytes}, [&](const auto&) { return bytes; });
        }
        const kiln::Image image{"fuzz", *format, kiln::Blob(std::move(bytes))};
        kiln::needs_lto(image, {90});
        for (const kiln::Code& code : kiln::list_code(image)) {
            read_code(code);
        }
        for (const kiln::Unit& unit : kiln::list_units(image)) {
            read_options(unit);
        }
    } catch (const kiln::Error& error) {
        // The decompressors may be missing.
        if (error.status != JITKILN_ERROR_BAD_IMAGE && error.status != JITKILN_ERROR_UNSUPPORTED) {
            std::abort();
        }
    }
    return 0;
}
