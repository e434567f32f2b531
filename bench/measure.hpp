// What the parts of the benchmark share. Each prints figures as lines of "name value".
#pragma once

#include "support/raw_driver.hpp"

#include <jitkiln/jitkiln.hpp>

#include <chrono>
#include <functional>

namespace bench {

using Arguments = std::vector<std::string>;

void launches(const Arguments& arguments);
void steps(const Arguments& arguments);
void kernels(const Arguments& arguments);
void start(const Arguments& arguments);
void struct_start(const Arguments& arguments);
void cold(const Arguments& arguments);
void rebuilds(const Arguments& arguments);
void hit(const Arguments& arguments);
void calls(const Arguments& arguments);
void floors(const Arguments& arguments);

template <class Work>
double seconds(Work&& work) {
    const auto begin = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - begin).count();
}

double median(std::vector<double> values);

struct Comparison {
    double ratio; // the median over the rounds
    double ours;
    double baseline;
};

/// Runs both in each round, and lets them take turns to go first. They return their own times.
Comparison compare(int rounds, const std::function<double()>& ours,
                   const std::function<double()>& baseline);

void report(const std::string& name, double value);

/// The ratio, and both times in milliseconds.
void report(const std::string& name, const Comparison& comparison);

std::string read_file(const std::string& path);

/// Device 0's, or sm_90 if there is no GPU.
std::string architecture();

void enter_primary_context();

/// NVRTC called directly, with its own cache off. The first call loads it.
class RawNvrtc {
public:
    RawNvrtc(const jitkiln::ToolkitInfo& toolkit, const std::string& architecture);

    void add_options(const Arguments& more) {
        options_.insert(options_.end(), more.begin(), more.end());
    }

    /// Gives the cubin.
    std::string compile(const std::string& source, const std::string& name = "") const;

private:
    std::string library_;
    std::vector<std::string> options_;
};

} // namespace bench
