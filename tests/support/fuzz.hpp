// What an entry in tests/fuzz defines. It aborts if it finds a fault.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

/// Valid inputs that are better made than kept as files, since their form may change. Optional.
std::vector<std::string> fuzz_seeds();
