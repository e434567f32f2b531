// NVIDIA does not promise that a precompiled header works in another process, nor what it holds.
// So each NVRTC has to show that it does what jitkiln counts on.
#include "base/serial.hpp"
#include "base/text.hpp"
#include "compile/messages.hpp"
#include "compile/precompile_run.hpp"
#include "toolkit/nvrtc.hpp"

#include <algorithm>

namespace kiln {
namespace {

constexpr const char* test_header = R"(#pragma once
#define JOIN(a, b) a##b
#define QUOTE(x) #x
#define QUOTE_VALUE(x) QUOTE(x)
#ifdef NAME_TESTED
#elif defined(NAME_ASKED) || NAME_COMPUTED || JOIN(NAME_, PASTED)
#endif
#undef NAME_REMOVED
template <class NAME_DECLARED> __device__ int call(NAME_DECLARED x) {
#pragma unroll sizeof(x.NAME_IN_PRAGMA)
    for (int i = 0; i < x.NAME_IN_TEMPLATE; ++i) {}
}
struct Tag { virtual __device__ int get() const { return sizeof QUOTE_VALUE(NAME_QUOTED); } };
template <class T> __device__ int pick(T, long) { return 111; }
template <class T> __device__ int choose(T tag) { return pick(tag, 0) + tag.get(); }
__device__ inline float careless(float x) { int unused; return sinf(x) * 0.1f + __LINE__; }
)";

constexpr const char* test_source = R"(#include <header>
#include <header>
__device__ int pick(Tag, int) { return MOVED; }
extern "C" __global__ void k(float* p) { int idle; *p = choose(Tag()) + careless(*p) + __LINE__; }
)";

constexpr std::string_view test_names =
    "TESTED ASKED COMPUTED PASTED REMOVED DECLARED IN_PRAGMA IN_TEMPLATE QUOTED";

struct NoRules final : HeaderRules {
    bool is_in_memory(const std::string& /*path*/) override { return true; }
    Blob prepare(const std::string& /*path*/, const Blob& bytes) override { return bytes; }
};

Digest key_of_test(const StepStore& settings) {
    return hash(encode(std::string_view("test of precompiled headers"), settings.toolkit));
}

class PchTest {
public:
    explicit PchTest(const Toolkit& toolkit)
        : toolkit_(toolkit), input_(input_for(nvrtc::load(toolkit))), lines_(input_, "preamble") {}

    // The record's place is free, and takes the output that is expected.
    PchRecord make(int file) {
        PchRecord record{PchRecord::made};
        const auto is_listed = [&](std::string_view name) {
            return record.names.has(fmt::format("NAME_{}", name));
        };
        if (!make_pch(toolkit_, lines_.start(cut_), trace_, rules_, file, record, 1).empty()) {
            fail(JITKILN_ERROR_IO, "NVRTC made no precompiled header");
        }
        if (!std::ranges::all_of(split(test_names, ' '), is_listed)) {
            return {PchRecord::refused};
        }
        NvrtcOutput plain;
        trace_.with_rules(rules_, [&] { plain = run_nvrtc(toolkit_, input_); });
        record.place = plain.succeeded ? summary(plain) : "";
        return record;
    }

    bool passes(const PchFile& pch) {
        const auto output = run_with_pch(toolkit_, lines_.whole(cut_), trace_, rules_, pch);
        return output && summary(*output) == pch.record.place;
    }

private:
    static NvrtcInput input_for(const nvrtc::Library& api) {
        NvrtcInput input{
            "test.cu",
            test_source,
            {{"header", Blob(test_header)}, {"preamble", Blob("#define MOVED 222\n")}},
            {"-include=preamble", fmt::format("-arch=compute_{}", api.architectures.back())},
            {},
            JITKILN_FORMAT_PTX};
        if (api.version >= 12090) {
            input.options.emplace_back("-no-cache");
        }
        return input;
    }

    static std::string summary(const NvrtcOutput& output) {
        return log_of(read_messages(output.log)).append(output.image.view());
    }

    const Toolkit& toolkit_;
    const NvrtcInput input_;
    const LeadingLines lines_;
    const Cut cut_{1};
    FileTrace trace_{"", FileTrace::Scope::process};
    NoRules rules_;
};

} // namespace

bool passes_pch_test(const Toolkit& toolkit, const StepStore& settings, const Notify& notify) {
    // The file that this worker has made and tried, which shows nothing about other processes.
    static Stamp own_file;
    const PchStore store(settings);
    const Digest key = key_of_test(settings);
    std::optional<PchFile> pch = store.open(key);
    const bool makes_it = settings.may_write && (!pch || !pch->is_intact(1));
    if (makes_it) {
        notify({"tests NVRTC's precompiled headers", store.path_of(key)});
        try {
            store.write(key, [&](int file) { return PchTest(toolkit).make(file); });
        } catch (const Error&) {
            store.note(key, {PchRecord::refused});
        }
        pch = store.open(key);
    }
    if (!pch || pch->record.state != PchRecord::made || pch->stamp == own_file) {
        return pch && pch->record.state != PchRecord::refused;
    }
    notify({"tries the test's precompiled header", pch->path});
    const bool passes = pch->is_intact(1) && PchTest(toolkit).passes(*pch);
    if (makes_it && passes) {
        own_file = pch->stamp;
    } else {
        store.note(key, {passes ? PchRecord::trusted : PchRecord::refused});
    }
    return passes;
}

bool has_failed_pch_test(const StepStore& settings) {
    const std::optional<PchFile> pch = PchStore(settings).open(key_of_test(settings));
    return pch && pch->record.state == PchRecord::refused;
}

void note_crash_of_pch_test(const StepStore& settings) {
    const PchStore store(settings);
    if (settings.crashed_with == store.path_of(key_of_test(settings))) {
        store.note(key_of_test(settings), {PchRecord::refused});
    }
}

} // namespace kiln
