#include "toy_cache.hpp"

#include "base/file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <thread>

using namespace kiln;
using namespace std::chrono_literals;

namespace test {
namespace {

void walk(const std::string& root, const std::string& below,
          const std::function<void(const std::string&, const struct stat&)>& visit) {
    for (const std::string& name : list_directory(join_path(root, below))) {
        const std::string path = join_path(below, name);
        struct stat status {};
        if (lstat(join_path(root, path).c_str(), &status) == 0) {
            visit(path, status);
            if (S_ISDIR(status.st_mode)) {
                walk(root, path, visit);
            }
        }
    }
}

} // namespace

void Transcript::record(void* self, jitkiln_severity /*severity*/, const char* message) {
    static_cast<Transcript*>(self)->text_.append(message).append("\n");
}

std::string Transcript::take(Log& log) {
    log.deliver();
    return std::exchange(text_, {});
}

Session::Session(CacheSettings cache) : settings(std::move(cache)) {
    log.set_callback(JITKILN_SEVERITY_DEBUG, Transcript::record, &transcript);
}

Answer Session::obtain(const Query& query, const Build& build) {
    return kiln::obtain(settings, memory, log, query, build);
}

ToyCache::ToyCache() {
    settings.directory = home / "cache/jitkiln";
}

Query ToyCache::query(const std::string& key) const {
    return {hash(key), "the step", sources.path(), toolkit_folders};
}

std::string ToyCache::entry_path(const std::string& key) const {
    const std::string name = hash(key).hex();
    return settings.directory + "/" + name.substr(0, 2) + "/" + name + ".jkc";
}

Build ToyCache::include(const std::string& name, std::vector<std::string> folders) const {
    return [name, folders = std::move(folders), root = sources.path()](const std::stop_token&) {
        Built built;
        for (const std::string& folder : folders) {
            const std::string path = join_path(folder, name);
            if (is_file(join_path(root, path))) {
                built.result = Blob(read(join_path(root, path)));
                built.reads.files.push_back({path, hash(built.result.view())});
                break;
            }
            built.reads.absent.push_back(path);
        }
        return built;
    };
}

Answer ToyCache::obtain(const Build& build, const std::string& key) {
    Session session(settings);
    Answer answer = session.obtain(query(key), build);
    logged = session.logged();
    return answer;
}

Build giving(std::string result) {
    return [blob = Blob(std::move(result))](const std::stop_token&) { return Built{blob, {}, {}}; };
}

std::string text_of(const Answer& answer) {
    return answer.variant ? std::string(answer.variant->result) : "(not kept)";
}

std::vector<std::string> files_under(const std::string& folder) {
    std::vector<std::string> files;
    walk(folder, "", [&](const std::string& path, const struct stat& status) {
        if (!S_ISDIR(status.st_mode)) {
            files.push_back(path);
        }
    });
    std::sort(files.begin(), files.end());
    return files;
}

std::string snapshot(const std::string& folder) {
    std::string text;
    walk(folder, "", [&](const std::string& path, const struct stat& status) {
        const Stamp stamp = Stamp::of(status);
        text += fmt::format("{} {} {} {} {}\n", path, stamp.inode, stamp.size, stamp.modified,
                            stamp.changed);
    });
    return text;
}

void set_age(const std::string& path, std::chrono::seconds age) {
    const timespec then{std::time(nullptr) - age.count(), 0};
    const timespec times[] = {then, then};
    REQUIRE(utimensat(AT_FDCWD, path.c_str(), times, 0) == 0);
}

void edit_in_disguise(const std::string& path, const std::string& bytes) {
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    struct stat before {};
    REQUIRE(fstat(file.get(), &before) == 0);
    REQUIRE(static_cast<std::size_t>(before.st_size) == bytes.size());
    REQUIRE(write_all(file.get(), bytes));
    const timespec times[] = {before.st_atim, before.st_mtim};
    REQUIRE(futimens(file.get(), times) == 0);
}

void let_stamps_settle() {
    std::this_thread::sleep_for(150ms);
}

bool eventually(const std::function<bool()>& condition) {
    const auto deadline = std::chrono::steady_clock::now() + 1min;
    while (!condition()) {
        if (std::chrono::steady_clock::now() > deadline) {
            return false;
        }
        std::this_thread::sleep_for(1ms);
    }
    return true;
}

Child::Child(const std::function<bool()>& body) : pid_(fork()) {
    if (pid_ == 0) {
        try {
            _exit(body() ? 0 : 1);
        } catch (...) {
            _exit(2);
        }
    }
    REQUIRE(pid_ > 0);
}

Child::~Child() {
    if (pid_ > 0) {
        kill(pid_, SIGKILL);
        waitpid(pid_, nullptr, 0);
    }
}

bool Child::succeeded() {
    int status = -1;
    if (eventually([&] { return waitpid(pid_, &status, WNOHANG) != 0; })) {
        pid_ = -1;
    }
    return status == 0;
}

SharedCount::SharedCount()
    : value_(new (mmap(nullptr, sizeof *value_, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
                       -1, 0)) std::atomic<int>(0)) {}

SharedCount::~SharedCount() {
    munmap(value_, sizeof *value_);
}

} // namespace test
