// Watching and failing the process's allocations, and counting its locks. Linking heap.cpp replaces
// operator new and pthread_mutex_lock. What the stand-in does inside is left out.
#pragma once

#include <cstdint>

namespace test::heap {

/// By this thread, so far.
std::int64_t allocations();
std::int64_t locks();

/// Allocated and not yet freed, by any thread.
std::int64_t live_bytes();

/// Plans that the nth allocation of any thread fails, counted from 1, and with `lasting` all that
/// follow it too. An `nth` of 0 ends the plan.
void plan_failure(std::int64_t nth, bool lasting);
/// Only allocations while this is on are counted or failed.
void follow_plan(bool on);
/// How many have failed so far.
std::int64_t failures();

} // namespace test::heap
