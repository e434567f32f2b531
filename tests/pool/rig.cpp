#include "rig.hpp"

#include "base/file.hpp"
#include "base/text.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

namespace test {

kiln::CompileRequest source(const std::string& text, const std::vector<std::string>& options) {
    kiln::CompileRequest request;
    request.name = "main.cu";
    request.text = kiln::Blob(text);
    request.options = kiln::read_compile_options(kiln::read_command_line(options), false);
    request.architecture = kiln::Architecture::parse("sm_80");
    request.format = JITKILN_FORMAT_PTX;
    return request;
}

Rig::Rig(const std::string& worker, kiln::Clock::duration idle_time) {
    log_->set_callback(
        JITKILN_SEVERITY_DEBUG,
        [](void* rig, jitkiln_severity, const char* message) {
            static_cast<Rig*>(rig)->messages_.emplace_back(message);
        },
        this);
    settings.worker_count = 2;
    pool.emplace(log_, worker, idle_time);
}

Ran<kiln::CompileResult> Rig::compile(const std::string& text,
                                      const std::vector<std::string>& options) {
    return run<kiln::NvrtcStep>(source(text, options));
}

std::string Rig::ptx(const std::string& text, const std::vector<std::string>& options) {
    return std::string(compile(text, options).result.image.view());
}

std::string Rig::pause_at(const std::string& name) const {
    mkfifo((folder / name).c_str(), 0600);
    return fmt::format("#if __has_include(\"{}\")\n#endif\n", folder / name);
}

void Rig::release(const std::string& name) const {
    const std::string pipe = folder / name;
    const kiln::Descriptor writer(open(pipe.c_str(), O_WRONLY | O_CLOEXEC));
    unlink(pipe.c_str());
}

std::future<kiln::Error> Rig::start(const std::string& text) {
    const kiln::Request request{toolkit, directory,
                                kiln::StepCall::of<kiln::NvrtcStep>(source(text))};
    return std::async(std::launch::async, [this, request, now = settings] {
        return error_of([&] { pool->run(request, now); });
    });
}

std::vector<std::string> Rig::logged(const std::string& part) {
    log_->deliver();
    std::vector<std::string> found;
    for (const std::string& message : messages_) {
        if (kiln::contains(message, part)) {
            found.push_back(message);
        }
    }
    return found;
}

std::vector<int> Rig::workers() {
    std::vector<int> ids;
    for (const std::string& message : logged("started worker ")) {
        ids.push_back(std::stoi(message.substr(message.rfind(' '))));
    }
    return ids;
}

int Rig::await_worker(std::size_t count) {
    eventually([&] { return workers().size() >= count; });
    return workers().at(count - 1);
}

kiln::Error error_of(const std::function<void()>& body) {
    try {
        body();
    } catch (const kiln::Error& error) {
        return error;
    }
    return {JITKILN_OK, ""};
}

bool eventually(const std::function<bool()>& condition) {
    const auto give_up = std::chrono::steady_clock::now() + std::chrono::minutes(2);
    while (!condition()) {
        if (std::chrono::steady_clock::now() > give_up) {
            return false;
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    return true;
}

char process_state(int id) {
    try {
        const std::string status = kiln::read_file(fmt::format("/proc/{}/stat", id), 4096);
        return status.empty() ? '\0' : status.at(status.rfind(')') + 2);
    } catch (const kiln::Error&) {
        return '\0';
    }
}

int in_child(const std::function<bool()>& body) {
    const pid_t child = fork();
    if (child == 0) {
        try {
            _exit(body() ? 0 : 1);
        } catch (...) {
            _exit(2);
        }
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}

} // namespace test
