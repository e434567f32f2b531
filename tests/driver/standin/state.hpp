// All that the stand-in knows. One lock guards it, which call() takes.
#pragma once

#include "driver/standin/clock.hpp"
#include "driver/standin/driver_calls.hpp"
#include "image/image.hpp"

#include <deque>
#include <functional>
#include <mutex>

namespace standin {

namespace cu = kiln::cu;

using Handle = void*;

// The values of CUresult that jitkiln has no name for.
inline constexpr int no_device = 100;
inline constexpr int invalid_device = 101;
inline constexpr int invalid_image = 200;
inline constexpr int no_binary_for_gpu = 209;
inline constexpr int unsupported_ptx_version = 222;
inline constexpr int invalid_handle = 400;
inline constexpr int illegal_state = 401;
inline constexpr int cooperative_too_large = 720;
inline constexpr int not_permitted = 800;
inline constexpr int capture_unsupported = 900;
inline constexpr int capture_invalidated = 901;
inline constexpr int capture_isolation = 905;
inline constexpr int capture_implicit = 906;
inline constexpr int invalid_cluster_size = 912;

inline constexpr std::size_t device_memory_bytes = std::size_t{1} << 30U;

struct Device {
    int capability = 0;
    int multiprocessors = 0;
    int threads_per_multiprocessor = 0;
    int shared_per_multiprocessor = 0;
    int reserved_shared = 0; // of each block
    Handle primary = nullptr;

    int shared_per_block() const { return shared_per_multiprocessor - reserved_shared; }
};

struct UserObject {
    void* pointer = nullptr;
    void (*destroy)(void*) = nullptr;
    unsigned references = 0;
};

struct Stream;

/// What is put on a stream. It runs at once, or at each replay of the graph that captured it.
using Work = std::function<void(Stream& stream, bool replayed)>;

/// Of a graph that is built by hand.
struct Node {
    Handle handle = nullptr;
    std::vector<std::size_t> after; // the indexes of the nodes that it waits for
    cu::LaunchConfig shape{};
    Handle function = nullptr; // null for an empty node
    std::vector<std::string> arguments;
    std::vector<cu::LaunchAttribute> attributes;
};

struct Graph {
    std::vector<Work> work;
    std::vector<Node> nodes;
    Handle context = nullptr;    // of its nodes
    std::vector<Handle> objects; // one reference to each
    Clock replays;
};

struct Capture {
    Handle graph = nullptr;
    std::uint64_t id = 0;
    std::uint64_t thread = 0;
    int mode = 0;
    bool invalidated = false;
};

struct Stream {
    Handle context = nullptr;
    Handle green = nullptr; // that it was made in
    std::uint64_t id = 0;
    bool is_blocking = true; // ordered with the legacy stream
    bool is_legacy = false;
    std::shared_ptr<Timeline> timeline = std::make_shared<Timeline>();
    Clock clock; // all that its next work comes after
    std::optional<Capture> capture;

    /// Its latest work alone.
    Clock now() const {
        Clock point;
        point.add(timeline, timeline->submitted);
        return point;
    }
};

/// The streams that a context comes with.
struct DefaultStreams {
    Clock blocking_work; // which the legacy stream waits for
    Stream legacy;
    std::map<std::uint64_t, Stream> per_thread;
};

struct Context {
    std::uint64_t id = 0;
    int device = 0;
    int fault = 0;
    std::array<std::size_t, 3> limits{1U << 10U, 1U << 20U, 8U << 20U}; // stack, printf and heap
    Clock work;
    DefaultStreams streams;
};

/// All else is its primary context's.
struct GreenContext {
    static constexpr int multiprocessors = 16;

    std::uint64_t id = 0;
    Handle primary = nullptr;
    DefaultStreams streams;
};

struct Event {
    Handle context = nullptr;
    Clock clock;
    std::uint64_t capture = 0; // that it was last recorded in
    bool was_polled = false;
    double time = 0; // in milliseconds
};

/// Aligns memory as the driver does, since a tuner's choice depends on that.
template <class T>
struct DeviceAllocator {
    using value_type = T;
    static constexpr std::align_val_t alignment{256};

    T* allocate(std::size_t count) {
        return static_cast<T*>(::operator new(count * sizeof(T), alignment));
    }
    void deallocate(T* data, std::size_t /*count*/) { ::operator delete(data, alignment); }
    bool operator==(const DeviceAllocator&) const = default;
};
using DeviceBytes = std::vector<char, DeviceAllocator<char>>;

/// An allocation or a variable.
struct Memory {
    Handle context = nullptr;
    Handle library = nullptr;
    std::uint64_t id = 0;
    DeviceBytes bytes;
    bool is_pinned = false;
    std::string constant; // its name, if it is one
    Clock readers;
    Clock writers;
    Clock launches; // on default and blocking streams, that were given its address
};

struct Code {
    kiln::Image image;
    kiln::Architecture architecture;
    kiln::Reflection reflection;
};

struct Library {
    std::shared_ptr<const Code> code;
    std::map<std::string, Handle> kernels;
    /// By context, then by lowered name. Managed variables are under a null context.
    std::map<Handle, std::map<std::string, cu::Address>> variables;
};

struct Kernel {
    Handle library = nullptr;
    const kiln::KernelInfo* info = nullptr;
    std::map<std::pair<int, int>, int> attributes; // that were set, by device and attribute
    std::map<Handle, Handle> functions;            // by context
};

struct Function {
    Handle kernel = nullptr;
    Handle context = nullptr;
};

struct Launch {
    standin_launch facts{};
    std::uint32_t depth = 0;
    std::shared_ptr<const Code> code;
    std::vector<std::string> arguments;
    std::vector<cu::LaunchAttribute> attributes;
    std::map<std::string, std::vector<char>> constants; // by lowered name
};

struct Failure {
    std::string function;
    std::uint64_t countdown = 0;
    int code = 0;
    bool is_lasting = false;
};

struct State {
    State();

    std::mutex mutex;
    std::vector<Device> devices;
    int version = 0;
    int attribute_count = 16;
    int extra_registers = 0;
    bool reuses_handles = false;
    bool refuses_green_streams = false;
    bool reaches_pageable_memory = false;
    bool is_started = false;
    bool is_forked = false;

    std::map<Handle, Context> contexts;
    std::map<Handle, GreenContext> green_contexts;
    std::map<Handle, Stream> streams;
    std::map<Handle, Event> events;
    std::map<Handle, Library> libraries;
    std::map<Handle, Kernel> kernels;
    std::map<Handle, Function> functions;
    std::map<Handle, Graph> graphs; // and their instances
    std::map<Handle, UserObject> objects;
    std::map<cu::Address, Memory> memory;
    std::vector<Stream*> capturing;
    std::vector<UserObject> ended_objects; // destroyed once the lock is released
    Handle spare_context = nullptr;
    Handle spare_stream = nullptr;
    DeviceBytes spare_bytes;
    std::uint64_t last_id = 0;
    double time = 0; // that all launches so far have taken, in milliseconds

    Failure failure;
    std::map<std::string_view, std::int64_t> counts;
    std::string complaint;
    std::deque<std::shared_ptr<const Launch>> launches;
    std::map<std::uint64_t, std::shared_ptr<const Launch>> last_launch; // by thread
};

/// It has no destructor, since calls can come after those have run.
struct Thread {
    std::uint64_t id = 0;
    std::array<Handle, 32> contexts{};
    std::size_t depth = 0;
    int capture_mode = 0;
    void (*delay)(void*) = nullptr; // of the next launch
    void* delay_data = nullptr;
    bool is_inside = false;
    bool is_in_callback = false;
};

State& state();
Thread& thread();

/// Holds the lock, and marks the thread as inside the stand-in.
class Inside {
public:
    Inside();
    Inside(const Inside&) = delete;
    Inside& operator=(const Inside&) = delete;
    ~Inside();
};

/// Thrown to end a call with that result.
struct Refusal {
    int code;
};

void complain(const std::string& text);
/// Refuses a call that no correct program makes.
[[noreturn]] void misuse(int code, const std::string& text);

inline void require(bool condition, int code) {
    if (!condition) {
        throw Refusal{code};
    }
}

enum class OnFailure { do_nothing, work_anyway };

/// Runs one of the driver's functions. `body` is not copied, so that this allocates nothing.
int run_call(const char* name, OnFailure on_failure, const std::function<void()>& body);

template <class Body>
int call(const char* name, Body body, OnFailure on_failure = OnFailure::do_nothing) {
    return run_call(name, on_failure, std::ref(body));
}

template <class Object>
Object& find(std::map<Handle, Object>& objects, Handle handle, const char* kind) {
    const auto found = objects.find(handle);
    if (found == objects.end()) {
        misuse(invalid_handle, std::string("there is no such ") + kind);
    }
    return found->second;
}

/// Takes `spare` if there is one and handles are being reused.
Handle new_handle(Handle* spare = nullptr);

// acting.cpp
/// Gives the milliseconds that the launch takes.
double act_out(const Launch& launch, const std::map<std::string, cu::Address>& variables);

// devices.cpp
std::vector<Device> parse_devices(const char* capabilities);
Device& find_device(int ordinal);

// contexts.cpp
/// For a green context, its primary context.
Handle current_handle();
/// Null unless the current context is green.
Handle current_green();
/// Refuses a context that is missing, destroyed or has faulted.
Context& usable_context(Handle handle);

// streams.cpp
Stream& find_stream(Handle handle);
void submit(Handle stream, Work work);

// graphs.cpp
void abandon_capture(Stream& stream);
[[noreturn]] void spoil_capture(Stream& stream, int code, const std::string& text);
/// For calls that a capture in the global or thread-local mode forbids.
void refuse_while_capturing();

// launches.cpp
/// Refuses a launch that the driver would refuse.
Node make_node(const cu::KernelNode& params, std::vector<cu::LaunchAttribute> attributes);
void run_node(const Node& node, std::uint32_t depth, Handle stream_handle, const Stream& stream);

// memory.cpp
cu::Address add_memory(Memory memory);
/// Null unless one allocation has them all.
char* bytes_at(cu::Address address, std::size_t size);
/// Complains if the access is not ordered with the others. The stream has just been given it.
void note_access(Memory& memory, const Stream& stream, bool writes);

/// For a launch that the stream has just been given.
void note_argument(std::string_view bytes, const Stream& stream);

// libraries.cpp
void forget_code_in(Handle context);
int kernel_attribute(const Kernel& kernel, int device, int which);

} // namespace standin
