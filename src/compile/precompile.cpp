#include "compile/precompile.hpp"

#include "base/file.hpp"
#include "base/limits.hpp"
#include "base/serial.hpp"
#include "base/text.hpp"
#include "cache/cache.hpp"
#include "cache/key_lock.hpp"
#include "compile/precompile_run.hpp"
#include "compile/seen_texts.hpp"
#include "trace/pch_files.hpp"

#include <algorithm>
#include <numeric>
#include <thread>

namespace kiln {
namespace {

// Fewer bytes of headers than this compile about as fast as a precompiled header loads.
constexpr std::uint64_t heavy_bytes = std::uint64_t{256} << 10U;

std::uint64_t bytes_of(const std::vector<HeaderUse>& headers) {
    return std::accumulate(headers.begin(), headers.end(), std::uint64_t{0},
                           [](std::uint64_t sum, const HeaderUse& use) { return sum + use.size; });
}

bool any_path(const Reads& reads, const std::function<bool(const std::string&)>& matches) {
    return std::ranges::any_of(reads.files, matches, &FileRead::path) ||
           std::ranges::any_of(reads.present, matches) ||
           std::ranges::any_of(reads.absent, matches);
}

// The leading lines have moved, so what is said of them has other places than after a plain run.
// NVRTC's heap for such runs is limited, and running out of it is a catastrophic error.
bool may_differ_from_plain(const NvrtcOutput& output, std::string_view preamble) {
    const auto is_in_doubt = [&](std::string_view line) {
        return contains(line, prefix_mark) || contains(line, preamble) ||
               contains(line, "atastrophic error") || contains(line, "nternal error") ||
               contains(line, "precompiled header") ||
               (contains(line, "redefinition of macro") && !contains(line, " of /"));
    };
    return std::ranges::any_of(split(output.log, '\n'), is_in_doubt) ||
           contains(output.ptx, prefix_mark) || contains(output.image.view(), prefix_mark);
}

// After a precompiled header, NVRTC knows its `#pragma once` headers only by their names. It reads
// one again that comes under another, as through a link.
bool may_repeat_a_header(const HeaderList& below, const PchRecord& record) {
    for (std::size_t i = 0; i < below.headers.size(); ++i) {
        const std::string_view text = below.texts[i].view();
        const Digest content = hash(text);
        if ((std::ranges::count(record.reads.files, content, &FileRead::content) > 0 ||
             std::ranges::count(record.headers, content, &HeaderUse::content) > 0) &&
            std::ranges::count(record.headers, below.headers[i].path, &HeaderUse::path) == 0 &&
            has_word(text, "once")) {
            return true;
        }
    }
    return false;
}

class PrecompiledRun {
public:
    explicit PrecompiledRun(const PrecompileTask& task)
        : task_(task), settings_(task.trace.store), store_(settings_),
          files_at_start_(task.trace.record()), lines_(task.input, task.preamble),
          folder_(task.input.name.substr(0, task.input.name.rfind('/') + 1)),
          place_(encode(task.trace.directory(), folder_)) {}

    NvrtcOutput run() {
        std::optional<Found> found = obtain();
        if (std::optional<NvrtcOutput> output = found ? use(*found) : std::nullopt) {
            return std::move(*output);
        }
        HeaderList list(task_.rules, task_.input);
        NvrtcOutput output;
        task_.trace.with_rules(list, [&] { output = run_nvrtc(task_.toolkit, task_.input); });
        if (!found && bytes_of(list.headers) >= heavy_bytes) {
            note_heavy_start(list, 0);
        }
        // If the plain run fails too, as for a wrong option, the file may not be at fault.
        if (was_turned_down_ && output.succeeded) {
            tell("dropped the precompiled includes", "NVRTC did not take them");
            found->pch.record.state = PchRecord::refused;
            store_.note(found->key, std::move(found->pch.record));
        }
        return output;
    }

private:
    // A file whose headers are as they were.
    struct Found {
        Cut cut;
        Digest key;
        PchFile pch;
        FileRecord files; // the step's, with the reads of the record
    };

    struct Search {
        std::optional<Found> made; // the longest start that is precompiled
        std::optional<Found> seen; // a longer one that is due
        bool is_known = false;
    };

    void tell(std::string_view what, std::string_view why = {}, std::string risky_file = {}) const {
        task_.trace.notify(
            {fmt::format("{} of '{}'{}{}", what, task_.input.name, why.empty() ? "" : ": ", why),
             std::move(risky_file)});
    }

    // Beside many other steps, more threads would only take their cores.
    std::size_t threads() const { return settings_.is_crowded ? 1 : 4; }

    Digest key_of(const Cut& cut) const {
        const NvrtcInput start = lines_.start(cut);
        const auto is_relative = [](const std::string& option) {
            return option.starts_with("-I=") && !option.starts_with("-I=/");
        };
        const bool is_local = task_.records_directory || lines_.has_quoted_include(cut.includes) ||
                              std::ranges::any_of(start.options, is_relative);
        // A planted file that comes or goes may hide or uncover another.
        std::vector<std::string> planted;
        for (const auto& file : files_at_start_.planted()) {
            planted.push_back(file.first);
        }
        return hash(encode(settings_.toolkit, start.text, start.headers.at(task_.preamble),
                           start.options, planted, task_.state_of_rules, is_local ? place_ : ""));
    }

    // Of a header that the request holds. The key covers the preamble.
    Digest content_of(const HeaderUse& header) const {
        const Blob* planted = files_at_start_.planted_bytes(header.path);
        return planted != nullptr ? hash(planted->view()) : Digest();
    }

    std::optional<FileRecord> adopt_if_current(const PchRecord& record) const {
        // Under another name, the source was not there for its includes to find.
        const auto may_be_source = [&](const std::string& path) {
            return file_name(path) == file_name(task_.input.name);
        };
        const auto is_unchanged = [&](const HeaderUse& header) {
            return content_of(header) == header.content;
        };
        FileRecord files = task_.trace.record();
        const bool is_current = (record.place.empty() || record.place == place_) &&
                                std::ranges::all_of(record.headers, is_unchanged) &&
                                !any_path(record.reads, may_be_source) && files.adopt(record.reads);
        return is_current ? std::optional(std::move(files)) : std::nullopt;
    }

    // Keeps the macros that the names hold above the includes, and says whether there were any.
    bool keep_above(Cut& cut, const NameFilter& names) const {
        const std::size_t before = cut.above.size();
        for (const std::string& macro : lines_.moved_macros(cut)) {
            if (names.has(macro)) {
                cut.above.insert(macro);
            }
        }
        return cut.above.size() != before;
    }

    // Each file tells which macros its start mentions, which leads to the file that has them above.
    // `cut` is left at the one that is found or missing. Even a stale file shows the way.
    std::optional<Found> find(Cut& cut) const {
        for (;;) {
            const Digest key = key_of(cut);
            std::optional<PchFile> pch = store_.open(key);
            if (pch && keep_above(cut, pch->record.names)) {
                continue;
            }
            std::optional<FileRecord> files = pch ? adopt_if_current(pch->record) : std::nullopt;
            return files ? std::optional(Found{cut, key, std::move(*pch), std::move(*files)})
                         : std::nullopt;
        }
    }

    Search search() const {
        Search search;
        for (std::size_t count = lines_.include_count() + 1; count-- > 0 && !search.made;) {
            Cut cut{count};
            std::optional<Found> found = find(cut);
            search.is_known |= found.has_value();
            if (found && found->pch.record.state == PchRecord::made) {
                search.made = std::move(found);
            } else if (found && found->pch.record.state == PchRecord::seen && !search.seen &&
                       !task_.first_seen.contains(found->key)) {
                search.seen = std::move(found);
            }
        }
        return search;
    }

    bool is_trusted() const {
        return prepare_for_pch(task_.toolkit) &&
               passes_pch_test(task_.toolkit, settings_, task_.trace.notify);
    }

    // The first build to see a start notes it, and the second precompiles it. In a crowd the first
    // does so before it knows what the includes weigh, and the rest wait for the second.
    std::optional<Found> obtain() {
        constexpr int most_rounds = 8;
        for (int round = 1;; ++round) {
            Search search = this->search();
            const bool is_first =
                !search.is_known && settings_.is_crowded && lines_.include_count() > 0;
            if (!settings_.may_write || (!search.seen && !is_first) || round == most_rounds ||
                !prepare_for_pch(task_.toolkit)) {
                return std::move(search.made);
            }
            Cut cut = search.seen ? search.seen->cut : Cut{lines_.library_include_count()};
            find(cut);
            const Digest key = key_of(cut);
            std::optional<KeyLock> lock;
            const KeyLock::State state = try_to_lock(key, lock);
            if (state == KeyLock::State::held) {
                const std::optional<Found> now = find(cut);
                if (!now && key == key_of(cut)) {
                    store_.note(key, {});
                    task_.first_seen.insert(key);
                    return std::move(search.made);
                }
                if (now && now->key == key && now->pch.record.state == PchRecord::seen &&
                    !make(cut, key)) {
                    return std::move(search.made);
                }
            } else if (state != KeyLock::State::finished &&
                       (state != KeyLock::State::busy || !settings_.is_crowded || !await(*lock))) {
                return std::move(search.made);
            }
        }
    }

    KeyLock::State try_to_lock(const Digest& key, std::optional<KeyLock>& lock) const {
        try {
            lock.emplace(store_.disk().prepare_lock(key, {}), CacheSettings().stall_time);
        } catch (const Error&) {
            return KeyLock::State::unavailable;
        }
        return lock->try_acquire();
    }

    // Whether the other process has finished. The host kills a worker whose step is cancelled.
    bool await(KeyLock& lock) const {
        using namespace std::chrono_literals;
        const Clock::time_point start = Clock::now();
        KeyLock::State state = KeyLock::State::busy;
        for (bool has_tested = false; state == KeyLock::State::busy; state = lock.try_acquire()) {
            // A long wait means heavy includes, and is the time for the test.
            const Clock::duration waited = Clock::now() - start;
            if (waited > 30s ||
                (waited > 200ms && !std::exchange(has_tested, true) && !is_trusted())) {
                return false;
            }
            std::this_thread::sleep_for(4ms);
        }
        return state == KeyLock::State::finished || state == KeyLock::State::held;
    }

    // False if it has not even left a refusal.
    bool make(const Cut& cut, const Digest& key) const {
        if (!store_.has_room() || has_failed_pch_test(settings_)) {
            return false;
        }
        tell("precompiles the includes", {}, store_.path_of(key));
        PchRecord record{PchRecord::made};
        try {
            store_.write(key, [&](int file) {
                if (const std::string why = fill(cut, file, record); !why.empty()) {
                    throw Error(JITKILN_ERROR_UNSUPPORTED, why);
                }
                return record;
            });
            return true;
        } catch (const Error& error) {
            tell("did not precompile the includes", error.message);
        }
        // The headers may have failed for want of a macro.
        for (const std::string& macro :
             record.size == 0 ? lines_.moved_macros(cut) : MacroNames()) {
            record.names.add(macro);
        }
        record.names.sort();
        record.state = PchRecord::refused;
        store_.note(key, std::move(record));
        return false;
    }

    std::string fill(const Cut& cut, int file, PchRecord& record) const {
        FileTrace apart(task_.trace.directory(), task_.trace.scope());
        std::string why;
        task_.with_rules_apart(apart, [&](HeaderRules& rules) {
            for (const auto& [path, bytes] : files_at_start_.planted()) {
                apart.record().plant(path, bytes);
            }
            // A crowd is waiting, so its cores are free.
            why = make_pch(task_.toolkit, lines_.start(cut), apart, rules, file, record,
                           settings_.is_crowded ? 8 : threads());
        });
        for (HeaderUse& header : record.headers) {
            header.content = content_of(header);
        }
        const auto is_local = [&](const std::string& path) {
            return !path.starts_with('/') || (!folder_.empty() && path.starts_with(folder_));
        };
        record.place = any_path(record.reads, is_local) ? place_ : "";
        return why.empty() && bytes_of(record.headers) < heavy_bytes
                   ? "they are too small to gain by it"
                   : why;
    }

    // Tells the rules of the headers, as NVRTC would have. They keep nothing of the toolkit's.
    void replay(const std::vector<HeaderUse>& headers) const {
        for (const HeaderUse& header : headers) {
            const auto holds_it = [&](const std::string& folder) {
                return header.path.starts_with(folder + '/');
            };
            if (header.is_in_memory) {
                task_.rules.is_in_memory(header.path);
            } else if (std::ranges::none_of(task_.toolkit.include_paths, holds_it)) {
                task_.rules.prepare(header.path,
                                    task_.trace.record().read(header.path, limits::source_bytes));
            }
        }
    }

    std::optional<NvrtcOutput> use(const Found& found) {
        const PchRecord& record = found.pch.record;
        if (!is_trusted()) {
            tell("cannot use precompiled includes", "this NVRTC has failed the test");
            return std::nullopt;
        }
        if (!found.pch.is_intact(threads())) {
            tell("dropped the precompiled includes", "the file is damaged");
            store_.note(found.key, {PchRecord::seen, record.names});
            return std::nullopt;
        }
        tell("uses the precompiled includes", {}, found.pch.path);
        task_.trace.record() = found.files;
        replay(record.headers);
        const NvrtcInput whole = lines_.whole(found.cut);
        HeaderList list(task_.rules, whole);
        std::optional<NvrtcOutput> output =
            run_with_pch(task_.toolkit, whole, task_.trace, list, found.pch);
        if (!output) {
            was_turned_down_ = true;
        } else if (may_differ_from_plain(*output, task_.preamble) ||
                   may_repeat_a_header(list, record)) {
            tell("compiles again without the precompiled includes");
            output.reset();
        } else if (bytes_of(list.headers) >= std::max(heavy_bytes, bytes_of(record.headers) / 4)) {
            note_heavy_start(list, found.cut.includes + 1);
        }
        return output;
    }

    // Notes the shortest start that brings in nine tenths of the bytes, so a small header that is
    // being edited below CUB stays out of it.
    void note_heavy_start(const HeaderList& list, std::size_t fewest_includes) {
        std::vector<std::string> paths;
        const std::uint64_t total = bytes_of(list.headers);
        for (std::uint64_t bytes = 0; bytes < total - total / 10;) {
            bytes += list.headers[paths.size()].size;
            paths.push_back(list.headers[paths.size()].path);
        }
        Cut cut{lines_.include_count_for(paths)};
        if (!settings_.may_write || cut.includes < fewest_includes) {
            return;
        }
        const std::vector<std::string_view> later = lines_.names_included_below(cut);
        while (paths.size() < list.headers.size() &&
               !may_name(later, list.headers[paths.size()].path)) {
            paths.push_back(list.headers[paths.size()].path);
        }
        // Headers that change between any two builds are never precompiled.
        PchRecord record;
        for (const std::string& path : paths) {
            if (const Digest content = content_of({path}); content != Digest()) {
                record.headers.push_back({.path = path, .content = content});
            }
        }
        const std::set<std::string_view> heavy(paths.begin(), paths.end());
        record.reads.files = task_.trace.record().reads().files;
        std::erase_if(record.reads.files,
                      [&](const FileRead& file) { return !heavy.contains(file.path); });
        record.names = guess_mentions(cut, list, paths.size());
        for (bool has_more = true; has_more && !find(cut);) {
            const Digest key = key_of(cut);
            std::optional<KeyLock> lock;
            if (try_to_lock(key, lock) != KeyLock::State::held || find(cut)) {
                return;
            }
            store_.note(key, record);
            task_.first_seen.insert(key);
            has_more = keep_above(cut, record.names);
        }
    }

    // This only saves precompiling once in vain, so it gives up rather than slow a first build.
    NameFilter guess_mentions(const Cut& cut, const HeaderList& list, std::size_t headers) const {
        constexpr std::size_t most_macros = 24;
        const NvrtcInput start = lines_.start(cut);
        std::vector<std::string_view> texts{start.text, start.headers.at(task_.preamble).view()};
        for (std::size_t i = 0; i < headers; ++i) {
            texts.push_back(list.headers[i].path == task_.preamble ? "" : list.texts[i].view());
        }
        NameFilter names;
        const MacroNames macros = lines_.moved_macros(cut);
        for (const std::string& macro : macros.size() <= most_macros ? macros : MacroNames()) {
            if (std::ranges::any_of(texts, [&](auto text) { return has_token(text, macro); })) {
                names.add(macro);
            }
        }
        names.sort();
        return names;
    }

    const PrecompileTask& task_;
    const StepStore& settings_;
    const PchStore store_;
    const FileRecord files_at_start_; // the rules plant more as they read headers
    const LeadingLines lines_;
    const std::string folder_; // of the source
    const std::string place_;
    bool was_turned_down_ = false;
};

bool may_precompile(const PrecompileTask& task) {
    const StepStore& settings = task.trace.store;
    if (!settings.crashed_with.empty()) {
        note_crash_of_pch_test(settings);
        return false;
    }
    if (settings.directory.empty() || !task.has_includes ||
        !file_size_is_allowed(2 * pch_heap_bytes) ||
        std::ranges::any_of(task.input.options, makes_nvrtc_use_files)) {
        return false;
    }
    try {
        DiskStore(settings.directory, settings.limit).check_is_private();
        return true;
    } catch (const Error&) {
        return false; // the cache has said why
    }
}

} // namespace

NvrtcOutput run_nvrtc_precompiled(const PrecompileTask& task) {
    if (may_precompile(task)) {
        return PrecompiledRun(task).run();
    }
    NvrtcOutput output;
    task.trace.with_rules(task.rules, [&] { output = run_nvrtc(task.toolkit, task.input); });
    return output;
}

} // namespace kiln
