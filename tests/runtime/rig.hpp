// What the tests on the stand-in driver have in common. They see only the public API.
#pragma once

#include "driver/standin/standin.h"
#include "support/catch.hpp"
#include "support/threads.hpp"

#include <jitkiln/jitkiln.hpp>

#include <array>
#include <functional>
#include <map>
#include <optional>

// The driver's own functions that the tests call too.
extern "C" {
int cuCtxGetCurrent(void** context);
int cuCtxSetCurrent(void* context);
int cuCtxPushCurrent_v2(void* context);
int cuCtxPopCurrent_v2(void** context);
int cuDevicePrimaryCtxRetain(void** context, int device);
int cuStreamGetCtx(void* stream, void** context);
int cuGraphInstantiateWithFlags(void** instance, void* graph, unsigned long long flags);
int cuGraphLaunch(void* instance, void* stream);
int cuGraphExecDestroy(void* instance);
int cuGraphDestroy(void* graph);
}

namespace test {

using jitkiln::Binary;
using jitkiln::Family;
using jitkiln::Kernel;
using jitkiln::Launch;
using jitkiln::Module;
using jitkiln::Specs;
using jitkiln::Stream;
using jitkiln::StreamRef;

using Table = std::array<int, 4>;

/// A kernel `plain(int*, float)` that reads `ns::table`, and a template `each<T>(T*)` that does.
extern const std::string plain_source;
/// A kernel `filter(int*)` that reads `table` and the constants `radius` and `gain`, 3 and 10.
extern const std::string spec_source;
/// The same with a __device__ variable `total`.
extern const std::string stateful_source;

/// The fixture of nearly every case. At the end, jitkiln has not misused the driver, has raced with
/// nothing, and has given back all that it took.
class Rig {
public:
    Rig();
    Rig(const Rig&) = delete;
    Rig& operator=(const Rig&) = delete;
    ~Rig();

private:
    std::map<std::string, std::int64_t> before_;
};

/// After a trim: the stand-in's counts of all that can leak, and of its complaints.
std::map<std::string, std::int64_t> balance();

/// How much one of the stand-in's counts has grown since this was made.
class Growth {
public:
    explicit Growth(const char* name) : name_(name), start_(standin_count(name)) {}
    std::int64_t operator()() const { return standin_count(name_) - start_; }

private:
    const char* name_;
    std::int64_t start_;
};

const jitkiln::Compiler& compiler();
/// With no target.
jitkiln::Program program(const std::string& source, const jitkiln::Compiler& owner = compiler());
/// For both of the stand-in's usual devices: sm_90 and sm_75.
Binary build(const std::string& source);
Module load(const std::string& source);

/// "STATUS: message", with a status such as "LIMIT", or "no error".
std::string failure(const std::function<void()>& call);
#define CHECK_FAILS(call, text) CHECK_THAT(test::failure([&] { call; }), test::has(text))

/// Throws unless a call of the driver succeeded. Unlike REQUIRE, any thread can use it.
void must(int result);

/// These tell of a launch by its number; 0 is the calling thread's last.
standin_launch launched(std::uint64_t number = 0);
std::string launched_image(std::uint64_t number = 0);

template <class T>
T argument(std::uint32_t index) {
    T value{};
    must(standin_get_argument(0, index, &value, sizeof value) == sizeof value ? 0 : -1);
    return value;
}

template <class T = int>
T seen(const char* constant, std::uint64_t number = 0) {
    T value{};
    must(standin_get_constant(number, constant, &value, sizeof value) == sizeof value ? 0 : -1);
    return value;
}

/// Launches `filter`, and gives the radius that it saw.
int run_filter(const Kernel& filter, StreamRef stream = {});

/// Not ordered with the legacy stream, which would hide races.
Stream free_stream(int device = jitkiln::current_device);

void* current_context();
void* primary_context(int device);

/// Makes a context current until the end of the scope.
class Current {
public:
    explicit Current(void* context) { must(cuCtxPushCurrent_v2(context)); }
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;
    ~Current() { cuCtxPopCurrent_v2(nullptr); }
};

/// A new context, which is current until it is destroyed at the end of the scope.
class OwnContext {
public:
    explicit OwnContext(int device = 0) { must(cuCtxCreate_v2(&handle_, 0, device)); }
    OwnContext(const OwnContext&) = delete;
    OwnContext& operator=(const OwnContext&) = delete;
    ~OwnContext() { cuCtxDestroy_v2(handle_); }

    void* handle() const { return handle_; }

private:
    void* handle_ = nullptr;
};

/// What `work` puts on the stream, captured in the strictest mode and instantiated.
class Graph {
public:
    Graph(StreamRef stream, const std::function<void()>& work);
    Graph(const Graph&) = delete;
    Graph& operator=(const Graph&) = delete;
    ~Graph() { cuGraphExecDestroy(instance_); }

    void replay(StreamRef stream) const;

private:
    void* instance_ = nullptr;
};

/// Whether this process runs the case alone. If not, checks that the case passes in one that does.
/// It is for cases that need a driver that has not started. Their names have no comma.
bool in_own_process();

} // namespace test
