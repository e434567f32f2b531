// Work that is checked and copied now, and put on a stream later.
#pragma once

#include "runtime/batch/launch_run.hpp"
#include "runtime/symbol.hpp"

#include <variant>

namespace kiln {

/// Thread-safe. A failed add leaves it as it was. Emptying it keeps its room, so that a loop which
/// fills and submits it allocates nothing.
class Batch {
public:
    /// A reference to whatever keeps a kernel or a symbol alive.
    using Owner = std::unique_ptr<void, void (*)(void*)>;

    void add_launch(Kernel& kernel, Owner owner, const jitkiln_launch_config& config,
                    const Arguments& arguments);
    void add_copy(cu::Address to, cu::Address from, std::size_t size);
    void add_fill(cu::Address to, std::string_view value, std::size_t count);
    void add_write(cu::Address to, std::string_view bytes);
    void add_read(cu::Address from, std::span<char> to);
    void add_symbol_write(const Symbol& symbol, Owner owner, std::size_t offset,
                          std::string_view bytes);
    /// Refuses memory that is gone, now and at each submit.
    void add_stamp(std::uint64_t stamp);

    /// Starts a group of launches that may overlap, or ends it.
    void set_independent(bool independent);

    std::size_t size() const;
    void clear();
    void submit(void* stream, std::uint64_t stream_stamp, std::uint64_t times, bool keeps);

private:
    /// A part of bytes_.
    struct Stored {
        std::size_t offset = 0;
        std::size_t size = 0;
    };
    struct LaunchItem {
        Kernel* kernel;
        Owner owner;
        jitkiln_launch_config config;
        std::size_t first_argument;
        std::size_t argument_count;
        Stored arguments;
        Stored attributes;
        std::optional<std::size_t> snapshot;
        std::uint64_t group;
        /// Of the kernel that the arguments are known to suit. 0 if a submit must check them again.
        std::uint64_t checked_serial;
    };
    struct CopyItem {
        cu::Address to;
        cu::Address from;
        std::size_t size;
    };
    struct FillItem {
        cu::Address to;
        Stored value;
        std::size_t count;
    };
    struct WriteItem {
        cu::Address to;
        Stored bytes;
    };
    struct ReadItem {
        cu::Address from;
        std::span<char> to;
    };
    struct SymbolItem {
        const Symbol* symbol;
        Owner owner;
        std::size_t offset;
        Stored bytes;
    };
    using Item = std::variant<LaunchItem, CopyItem, FillItem, WriteItem, ReadItem, SymbolItem>;

    template <class Make>
    void add(Make make);
    Stored store(std::string_view bytes);
    std::string_view stored(Stored part) const { return {bytes_.data() + part.offset, part.size}; }
    void check_stream(void* stream) const;
    std::optional<std::size_t> check_launch(Kernel& kernel, LoadedKernel& own,
                                            const jitkiln_launch_config& config,
                                            const Place& place);
    Stored store_arguments(const LoadedKernel& loaded, const Arguments& arguments);
    void forget_items();

    void submit_once(const Place& place);
    void submit_launch(LaunchItem& item, const Item* next, const Place& place);
    void submit_other(const Item& item, const Place& place) const;
    std::string_view lasting(Stored part, const Place& place) const;

    mutable LaunchLock mutex_;
    std::vector<Item> items_;
    std::vector<char> bytes_;
    // One element for each argument of each launch.
    std::vector<std::size_t> offsets_; // in bytes_
    std::vector<jitkiln_type> types_;
    std::vector<std::uint64_t> stamps_;
    std::vector<const void*> values_; // set by a submit, since bytes_ moves as it grows

    std::vector<Kernel::Snapshot> snapshots_; // those past the count are spare
    std::size_t snapshot_count_ = 0;
    std::vector<std::uint64_t> memory_stamps_;
    void* named_stream_ = nullptr;
    std::uint64_t group_ = 0;
    bool is_independent_ = false;
    LaunchRun run_;
};

} // namespace kiln
