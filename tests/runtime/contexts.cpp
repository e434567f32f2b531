// Green contexts, the thread's device, and memory and streams that outlive their context.
#include "rig.hpp"

using namespace test;
using jitkiln::Buffer;

namespace {

/// A green context on device 0, which is destroyed at the end of the scope.
struct Green {
    Green() { must(standin_create_green_context(&handle, 0)); }
    Green(const Green&) = delete;
    Green& operator=(const Green&) = delete;
    ~Green() { cuCtxDestroy_v2(handle); }

    Stream stream(std::uint32_t flags) const {
        const Current current(handle);
        return Stream(0, flags);
    }

    void* handle = nullptr;
};

const std::string ended = "ended when its context was destroyed or its device was reset";

} // namespace

TEST_CASE_METHOD(Rig, "a copy with no stream comes after a green context's launches") {
    const Module module = load(plain_source);
    const Kernel plain = module.kernel("plain");
    const Green green;
    const Stream blocking = green.stream(0);
    const StreamRef stream = GENERATE(false, true) ? StreamRef(blocking) : StreamRef();
    const bool stays_current = GENERATE(false, true);
    Buffer<int> out(1);
    const std::vector<std::function<void()>> copies = {
        [&] { out.read(); }, [&] { out.write({1}); }, [&] { Buffer<int>(1).copy_from(out); },
        [&] { module.symbol("ns::table").write(Table{}); },
        [&] { module.symbol("ns::table").write_everywhere(Table{}); }};
    const Growth complaints("complaints");
    for (const std::function<void()>& copy : copies) {
        std::optional<Current> current(green.handle);
        plain.launch({1, 1, 0, stream}, out, 1.0F);
        if (!stays_current) {
            current.reset();
        }
        copy();
        CHECK(complaints() == 0);
    }
}

TEST_CASE_METHOD(Rig, "a copy in a green context comes after the primary context's launches") {
    const Buffer<int> out(1);
    load(plain_source).kernel("plain").launch({1, 1}, out, 1.0F);
    const Green green;
    const Current current(green.handle);
    const Growth complaints("complaints");
    out.read();
    CHECK(complaints() == 0);
}

TEST_CASE_METHOD(Rig, "a green context's non-blocking streams cost no event") {
    const Kernel plain = load(plain_source).kernel("plain");
    const Green green;
    const Growth records("cuEventRecord");
    plain.launch({1, 1, 0, green.stream(JITKILN_STREAM_NON_BLOCKING)}, nullptr, 1.0F);
    CHECK(records() == 0);
}

TEST_CASE_METHOD(Rig, "occupancy and cooperative grids go by a green context's multiprocessors") {
    standin_set("refuse_green_streams", GENERATE(0, 1));
    const Kernel plain = load(plain_source).kernel("plain");
    const Green green;
    const Stream stream = green.stream(JITKILN_STREAM_NON_BLOCKING);
    CHECK(stream.device() == 0);
    const std::string message = "has 33 blocks, and its green context on Stand-in sm_90 holds 32";
    for (int round = 0; round < 2; ++round) {
        plain.launch(Launch(32, 1024, 0, stream).cooperative(), nullptr, 1.0F);
        CHECK_FAILS(plain.launch(Launch(33, 1024, 0, stream).cooperative(), nullptr, 1.0F),
                    message);
    }
    CHECK(plain.active_clusters(Launch(2, 1024, 0, stream).cluster(2)) == 16);
    CHECK(plain.best_block_size().grid_size == 2 * 132);
    {
        const Current current(green.handle);
        CHECK(plain.best_block_size().grid_size == 2 * 16);
        CHECK_FAILS(plain.launch(Launch(33, 1024).cooperative(), nullptr, 1.0F), message);
    }
    plain.launch(Launch(2 * 132, 1024).cooperative(), nullptr, 1.0F);
    standin_set("refuse_green_streams", 0);
}

TEST_CASE_METHOD(Rig, "a buffer or stream whose context is gone touches nothing") {
    standin_set("reuse_handles", 1);
    const Family family(program(plain_source));
    const Kernel plain = family.kernel("plain");
    std::optional<OwnContext> own;
    const bool is_primary = GENERATE(false, true);
    if (!is_primary) {
        own.emplace();
    }
    std::optional<Buffer<int>> old_buffer(std::vector<int>(1000, 1));
    std::optional<Stream> old_stream(std::in_place);
    const Launch on_old(1, 1, 0, *old_stream);
    plain.launch(on_old, *old_buffer, 1.0F);
    if (is_primary) {
        must(cuDevicePrimaryCtxReset_v2(0));
    } else {
        own.emplace();
    }
    CHECK_FAILS(old_stream->synchronize(), "CONFLICT: the stream " + ended);

    Buffer<int> buffer(std::vector<int>(1000, 2));
    const Stream stream;
    REQUIRE(buffer.data() == old_buffer->data());
    REQUIRE(stream.raw() == old_stream->raw());
    CHECK_FAILS(old_buffer->read(), "CONFLICT: the memory " + ended);
    CHECK_FAILS(old_buffer->write(std::vector<int>(1000)), ended);
    CHECK_FAILS(buffer.copy_from(*old_buffer), ended);
    CHECK_FAILS(old_buffer->copy_from_async(buffer, stream), ended);
    CHECK_FAILS(buffer.read_async(0, nullptr, 0, *old_stream), ended);
    CHECK_FAILS(stream.wait(*old_stream), ended);
    CHECK_FAILS(plain.cufunction(*old_stream), ended);
    CHECK_FAILS(plain.launch({1, 1}, *old_buffer, 1.0F), "the memory of argument 1 " + ended);
    CHECK_FAILS(plain.launch(on_old, buffer, 1.0F), "the stream " + ended);
    CHECK_FAILS(family.launch("each<int>", on_old, buffer), "the stream " + ended);

    old_buffer.reset();
    old_stream.reset();
    plain.launch({1, 1, 0, stream}, buffer, 1.0F);
    CHECK(buffer.read() == std::vector<int>(1000, 2));
}

TEST_CASE_METHOD(Rig, "a stamp that comes with another stream does not make it that stream") {
    const Kernel filter = load(spec_source).kernel("filter");
    const std::array streams = {free_stream(0), free_stream(1)};
    Launch launch(1, 1, 0, streams[0]);
    filter.launch(launch, nullptr);
    launch.raw().stream = streams[1].raw();
    filter.launch(launch, nullptr);
    CHECK(launched().device == 1);
}

TEST_CASE_METHOD(Rig, "a launch with no stream refuses a buffer on another device") {
    const Family family(program(plain_source));
    const Buffer<int> there(1, 1);
    const std::string message =
        "argument 1 is on device 1, but with no stream the launch would run on device 0";
    CHECK_FAILS(family.kernel("plain").launch({1, 1}, there, 1.0F), message);
    CHECK_FAILS(family.launch("plain", {1, 1}, there, 1.0F), message);
    family.launch("plain", {1, 1, 0, Stream(0)}, there, 1.0F); // as with peer access
    CHECK(launched().device == 0);

    jitkiln::set_device(1);
    family.launch("plain", {1, 1}, there, 1.0F);
    CHECK(launched().device == 1);
    CHECK(Stream().device() == 1);
    must(cuDevicePrimaryCtxReset_v2(1));
    jitkiln::set_device(1);
    family.launch("plain", {1, 1}, Buffer<int>(1), 1.0F);
    CHECK(launched().device == 1);
    CHECK_FAILS(jitkiln::set_device(2), "there is no device 2");
    must(cuCtxSetCurrent(nullptr));
}

TEST_CASE_METHOD(Rig, "every error that ends a context says so") {
    const Kernel plain = load(plain_source).kernel("plain");
    const OwnContext context;
    const int code = GENERATE(226, 700, 702, 710, 714, 719, 721, 911);
    standin_fault(context.handle(), code);
    CHECK_FAILS(plain.launch({1, 1}, nullptr, 1.0F), "context cannot be used again");
}
