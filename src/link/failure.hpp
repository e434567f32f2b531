// The words for a link that failed.
#pragma once

#include "link/linker.hpp"
#include "link/symbols.hpp"

namespace kiln {

struct MissingSymbol {
    std::string name;  // lowered
    std::string input; // that uses it; "" if that is not known
};

/// Names each symbol, and says what may have been meant.
Error undefined_symbols_error(const std::vector<MissingSymbol>& missing, const LinkInputs& inputs);

/// The symbols that a log of nvJitLink calls undefined, in errors and in warnings.
std::vector<MissingSymbol> missing_in_log(std::string_view log, const Selection& selection);

/// Throws if the run failed because nvJitLink could not take or parse one of `inputs`.
void check_inputs_were_read(const LinkerRun& run, const std::vector<const Image*>& inputs,
                            std::uint32_t linker_version);

/// For any other failure: nvJitLink's own words.
Error linker_error(const LinkerRun& run, const std::vector<const Image*>& inputs);

} // namespace kiln
