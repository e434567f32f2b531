// A kernel with a space of configurations, which launches the best for each problem.
#pragma once

#include "tune/report.hpp"
#include "tune/store.hpp"
#include "tune/tuning.hpp"
#include "tune/variables.hpp"

namespace kiln {

using ReportPtr = std::shared_ptr<const Report>;

/// Thread-safe. A launch for a known problem never waits; all else waits for a tuning.
class Tuner {
public:
    /// Makes the handle on the default configuration's kernel, which must outlive the tuner.
    using MakeHome = std::function<Kernel&(std::shared_ptr<Module>, std::size_t index)>;

    Tuner(const Program& program, std::string kernel, SpaceText space, TunerSettings settings,
          MakeHome make_home);
    /// From what make_binary() gave.
    Tuner(const BinaryPtr& carrier, MakeHome make_home);
    ~Tuner();

    /// Builds and loads the default configuration, for the stream's device.
    void load_home(void* stream = nullptr, std::uint64_t stamp = 0);
    const std::string& identity();

    /// Unless it `may_prepare`, it launches only if that needs nothing new. Says whether it did.
    bool launch(const jitkiln_launch_config& config, const Arguments& arguments, bool may_prepare);
    /// The report is null if it is not wanted, or after JITKILN_TUNING_ONLY_KNOWN.
    ReportPtr tune(const jitkiln_launch_config& config, const Arguments& arguments,
                   jitkiln_tuning_config how, std::span<const jitkiln_array_info> arrays,
                   bool wants_report);
    /// Gives the winner, with the home's specialization values, and puts its shape into `config`.
    Kernel choose(jitkiln_launch_config& config, const Arguments& arguments);
    ReportPtr last_report();

    void export_results(const std::string& path);
    void import_results(const std::string& path);
    BinaryPtr make_binary();

private:
    struct Home;
    struct Code;
    struct Choice;
    struct Occasion;
    struct Outcome;

    template <class Use>
    auto with_arguments(const jitkiln_launch_config& config, const Arguments& arguments, Use use);
    template <class Use>
    auto with_call(const jitkiln_launch_config& config, const Arguments& arguments, Use use);
    const Choice* find_choice(const TunedCall& call, bool is_capturing,
                              jitkiln_launch_config& shaped) const;
    std::optional<Outcome> look_up(Home& home, const Place& place, const Device& device,
                                   const void* const* values, jitkiln_launch_config& shaped,
                                   bool may_prepare);
    const Choice& prepare(const TunedCall& call, const Place& place, jitkiln_launch_config& shaped);

    // The rest needs the lock.
    void identify(bool expects_tuning);
    void gather_results();
    void start_ahead(const Device& device);
    ProblemRecord record_for(const TunedCall& call) const;
    bool suits(const Configuration& configuration, const TunedCall& call) const;
    bool was_tuned_without_reference(const TunedCall& call);
    const Choice* take_stored(const Occasion& occasion);
    const Choice* decide(const Occasion& occasion);
    const Choice* take_decision(const Occasion& occasion, ProblemRecord& record,
                                bool must_be_exact);
    const Choice& take_default(const Occasion& occasion);
    const Choice* tune_now(const Occasion& occasion);
    Configuration baseline_for(const TunedCall& call);
    std::vector<Configuration> hints_for(const ProblemRecord& wanted);
    const Choice& add_choice(const Occasion& occasion, const Configuration& configuration,
                             const BinaryPtr& binary, const ProblemRecord* record,
                             jitkiln_report_origin origin, const Decision* decision = nullptr);
    void forget_choices();
    Report describe(const ConfigurationText& winner, ProblemRecord* record,
                    std::span<const Alignment> alignments) const;
    ReportPtr report_of(const Choice& choice);
    ResultStore store() const;
    Log& log() const { return candidates_->compiler()->log(); }

    std::shared_ptr<const Space> space_;
    TunerSettings settings_;
    const MakeHome make_home_;
    std::shared_ptr<Candidates> candidates_;
    std::atomic<Home*> home_{nullptr};
    std::array<std::atomic<const Choice*>, 64> choices_by_hash_{};

    std::mutex mutex_;
    std::unique_ptr<Home> owned_home_;
    std::string identity_; // "" until the default is built
    Digest space_hash_;
    std::uint32_t compiler_version_ = 0;
    TuningResults results_;
    std::map<std::pair<Configuration, std::uint32_t>, std::unique_ptr<Code>> codes_;
    std::vector<std::unique_ptr<Choice>> choices_; // launches read them unlocked, so none is freed
    std::vector<Configuration> started_ahead_;
    std::vector<std::unique_ptr<Job>> jobs_ahead_;
    const Choice* last_choice_ = nullptr;
    ReportPtr last_tuning_; // if that choice came from one
};

} // namespace kiln
