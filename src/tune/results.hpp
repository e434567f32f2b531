// What tuning has found, and its stored format. This is pure.
//
// Users keep these bytes, in exported files and in bundles, and every later release must read them.
// They have no field tags, so a change to a field takes a new version, and a reader for the old
// one.
#pragma once

#include "base/hash.hpp"
#include "tune/problem.hpp"

namespace kiln {

inline constexpr std::uint64_t tuning_format = 1;

/// What became of a configuration, for arguments with those alignments.
struct Evaluation {
    ConfigurationText values;
    std::vector<Alignment> alignments;
    jitkiln_candidate_status status = JITKILN_CANDIDATE_OK;
    std::string message{};
    double seconds = 0;
    double timed_at = 0;
    std::uint32_t registers = 0;
    std::uint32_t shared_bytes = 0;
    std::uint32_t local_bytes = 0;
    KILN_FIELDS(values, alignments, status, message, seconds, timed_at, registers, shared_bytes,
                local_bytes)

    bool is_new = false; // made by the tuning that is under way, or has just ended

    bool is_good() const { return status == JITKILN_CANDIDATE_OK; }
    /// Whether it may have failed only because of the alignments.
    bool has_failed_on_data() const {
        return status == JITKILN_CANDIDATE_DIFFERS || status == JITKILN_CANDIDATE_FAULTED;
    }
};

/// The winner of one tuning. It is right for arguments that are at least as aligned.
struct Decision {
    ConfigurationText values;
    std::vector<Alignment> alignments;
    Digest space;   // with the budget
    Digest headers; // that the winner's build read
    double seconds = 0;
    std::uint64_t space_size = 0;
    bool is_best_when_more_aligned = false; // no candidate lost because of these arguments
    KILN_FIELDS(values, alignments, space, headers, seconds, space_size, is_best_when_more_aligned)
};

/// All that is known of one kind of problem on one kind of GPU.
struct ProblemRecord {
    std::string device;
    std::uint32_t compiler = 0; // the version of NVRTC
    std::vector<std::uint32_t> buckets;
    std::vector<std::int64_t> sizes{}; // that the times are for
    std::int64_t changed_at = 0;       // a FileTime
    std::vector<Evaluation> evaluations{};
    std::vector<Decision> decisions{};
    bool had_reference = false;
    KILN_FIELDS(device, compiler, buckets, sizes, changed_at, evaluations, decisions, had_reference)

    /// What the record is about.
    auto subject() const { return std::tie(buckets, device, compiler); }

    /// For each configuration, the evaluation that tells most about arguments with these
    /// alignments. A good one may still be for more aligned ones, and so need a check.
    std::map<ConfigurationText, Evaluation*> evaluations_for(std::span<const Alignment> alignments);
};

struct TuningResults {
    Digest code;
    std::vector<ProblemRecord> records{};
    KILN_FIELDS(code, records)

    /// Adds the records, which replace older ones.
    void merge(std::vector<ProblemRecord> more);
    /// The record about the same problem, GPU and compiler, or null.
    ProblemRecord* find(const ProblemRecord& wanted);
    /// Those with a decision, the most similar first.
    std::vector<ProblemRecord*> nearest(const ProblemRecord& wanted);
};

/// Puts the format's mark, version and a checksum before `body`.
std::string frame_tuning(std::string_view body);
/// Accepts any bytes. Throws JITKILN_ERROR_BAD_IMAGE, or JITKILN_ERROR_UNSUPPORTED for a later
/// version.
std::string_view unframe_tuning(std::string_view bytes, std::string_view name);

/// Throws JITKILN_ERROR_BAD_IMAGE unless all its times can be compared.
void check_times(const TuningResults& results, std::string_view name);

std::string write_results(const TuningResults& results);
TuningResults read_results(std::string_view bytes, std::string_view name);

} // namespace kiln
