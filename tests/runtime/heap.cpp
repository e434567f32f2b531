#include "heap.hpp"

#include "driver/standin/standin.h"

#include <dlfcn.h>
#include <pthread.h>

#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <new>

namespace {

thread_local std::int64_t thread_allocations = 0;
thread_local std::int64_t thread_locks = 0;
std::atomic<std::int64_t> bytes_alive{0};
std::atomic<std::int64_t> countdown{0};
std::atomic<std::int64_t> failure_count{0};
std::atomic<bool> has_plan{false};
std::atomic<bool> is_lasting{false};
std::atomic<bool> is_following{false};

// In front of each block.
struct alignas(std::max_align_t) Prefix {
    std::int64_t counted_bytes;
};

void* allocate(std::size_t size) noexcept {
    const bool counts = standin_is_running() == 0;
    if (counts && is_following && has_plan) {
        if (const std::int64_t left = --countdown; left == 0 || (left < 0 && is_lasting)) {
            ++failure_count;
            return nullptr;
        }
    }
    void* block = size < PTRDIFF_MAX / 2 ? std::malloc(sizeof(Prefix) + size) : nullptr;
    if (block == nullptr) {
        return nullptr;
    }
    auto* prefix = new (block) Prefix{counts ? static_cast<std::int64_t>(size) : 0};
    thread_allocations += counts ? 1 : 0;
    bytes_alive += prefix->counted_bytes;
    return prefix + 1;
}

void* allocate_or_throw(std::size_t size) {
    void* block = allocate(size);
    if (block == nullptr) {
        throw std::bad_alloc();
    }
    return block;
}

// Inlined, it would look to the compiler like an access in front of every object that is deleted.
[[gnu::noinline]] void deallocate(void* block) noexcept {
    if (block != nullptr) {
        Prefix* prefix = static_cast<Prefix*>(block) - 1;
        bytes_alive -= prefix->counted_bytes;
        std::free(prefix);
    }
}

} // namespace

// A sanitizer's own forms do not call the plain ones, so each is replaced.
void* operator new(std::size_t size) {
    return allocate_or_throw(size);
}
void* operator new[](std::size_t size) {
    return allocate_or_throw(size);
}
void* operator new(std::size_t size, const std::nothrow_t&) noexcept {
    return allocate(size);
}
void* operator new[](std::size_t size, const std::nothrow_t&) noexcept {
    return allocate(size);
}
void operator delete(void* block) noexcept {
    deallocate(block);
}
void operator delete[](void* block) noexcept {
    deallocate(block);
}
void operator delete(void* block, std::size_t) noexcept {
    deallocate(block);
}
void operator delete[](void* block, std::size_t) noexcept {
    deallocate(block);
}

extern "C" int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
    using Lock = int (*)(pthread_mutex_t*);
    static std::atomic<Lock> next{nullptr}; // a guarded static could take a lock
    if (next == nullptr) {
        next = reinterpret_cast<Lock>(dlsym(RTLD_NEXT, "pthread_mutex_lock"));
    }
    thread_locks += standin_is_running() == 0 ? 1 : 0;
    return next.load()(mutex);
}

namespace test::heap {

std::int64_t allocations() {
    return thread_allocations;
}

std::int64_t locks() {
    return thread_locks;
}

std::int64_t live_bytes() {
    return bytes_alive;
}

void plan_failure(std::int64_t nth, bool lasting) {
    countdown = nth;
    is_lasting = lasting;
    has_plan = nth > 0;
}

void follow_plan(bool on) {
    is_following = on;
}

std::int64_t failures() {
    return failure_count;
}

} // namespace test::heap
