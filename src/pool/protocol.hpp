// What the host and a worker say to each other. The host sends a Request. The worker answers at
// once with its greeting, which shows that it is alive and of the same build, and later with a
// Reply, before which there may be notices. Only the greeting has to keep its form from one build
// to the next.
#pragma once

#include "base/build_id.hpp"
#include "base/reads.hpp"
#include "base/serial.hpp"
#include "base/step_store.hpp"
#include "toolkit/toolkit.hpp"

namespace kiln {

/// A step and its request, apart from their types.
struct StepCall {
    std::string step;
    std::string description; // for messages
    Blob request;
    KILN_FIELDS(step, description, request)

    template <class Step>
    static StepCall of(const typename Step::Request& request) {
        return {std::string(Step::name), Step::describe(request), Blob(encode(request))};
    }
};

struct Request {
    Toolkit toolkit;
    std::string directory; // the working directory of the step
    StepCall call;
    StepStore store{};
    KILN_FIELDS(toolkit, directory, call, store)
};

struct Reply {
    std::optional<Error> error; // in place of the next two
    Blob result;
    Reads reads;
    bool is_spent = false;          // the worker must get no more requests
    std::optional<Notice> notice{}; // if there is one, the real reply is still to come
    KILN_FIELDS(error, result, reads, is_spent, notice)
};

inline std::string greeting() {
    return fmt::format("jitkiln-worker {}", build_id());
}

} // namespace kiln
