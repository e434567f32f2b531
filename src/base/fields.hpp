#pragma once

#include <tuple>

/// Lists the members of a struct that base/serial.hpp encodes, in order.
#define KILN_FIELDS(...)                                                                           \
    auto fields() {                                                                                \
        return std::tie(__VA_ARGS__);                                                              \
    }                                                                                              \
    auto fields() const {                                                                          \
        return std::tie(__VA_ARGS__);                                                              \
    }
