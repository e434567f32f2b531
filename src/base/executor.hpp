// The threads that run jobs. They start on demand, end when there is no work, and are few however
// many jobs are pending.
//
// A job is ordinary blocking code, so many slow ones could tie up every thread, and a job that the
// cache can answer would wait behind them. To prevent that, only a few jobs may wait for any one
// slow thing, such as a pool of workers. The others are postponed: they give up their thread before
// they have done any real work, and start again from the beginning when a place is free.
#pragma once

#include <cstddef>
#include <functional>

namespace kiln {

/// Unwinds a task that is postponed. Code that catches everything must throw it on.
struct Postponed {};

/// Runs `task` on another thread, more than once if it is postponed. It must throw nothing but
/// Postponed, and must not wait for another job, which may have no thread yet. Throws
/// JITKILN_ERROR_OUT_OF_MEMORY if there is no thread and none can be started.
void run_in_background(std::function<void()> task);

/// Runs body(0) to body(count - 1) on at most `width` threads, of which the caller is one. After a
/// failure no more are begun, and the one with the lowest index is thrown.
void parallel_for(std::size_t count, std::size_t width,
                  const std::function<void(std::size_t)>& body);

/// Whether the two functions above started this thread.
bool is_background_thread();

// The rest does nothing on a thread of the user's.

/// Call it before a long wait for `slow_thing`. It throws Postponed if `places` other tasks are
/// there already. A task has one place at a time, and keeps it until it ends.
void take_place_in_line(const void* slow_thing, std::size_t places);

/// The task is about to do work that must not be repeated, so it is not postponed any more.
void commit_to_task();

} // namespace kiln
