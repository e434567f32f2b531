#include "compile/file_server.hpp"

#include "base/limits.hpp"
#include "base/text.hpp"
#include "compile/embedded_files.hpp"
#include "compile/encoding.hpp"
#include "compile/front_end.hpp"
#include "compile/preload.h"

#include <sys/socket.h>

#include <array>
#include <charconv>
#include <cstring>
#include <filesystem>

namespace kiln {
namespace {

std::string folder_of(const std::string& path) {
    return path.substr(0, path.rfind('/') + 1);
}

std::string stand_in_for_folder(std::size_t index) {
    return fmt::format("{}{}/", planted_folder, index);
}

void send_answer(int socket, kiln_file_answer answer, int file) {
    iovec data{&answer, sizeof answer};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof file)> control{};
    msghdr message{};
    message.msg_iov = &data;
    message.msg_iovlen = 1;
    if (file >= 0) {
        message.msg_control = control.data();
        message.msg_controllen = control.size();
        cmsghdr* const header = CMSG_FIRSTHDR(&message);
        header->cmsg_level = SOL_SOCKET;
        header->cmsg_type = SCM_RIGHTS;
        header->cmsg_len = CMSG_LEN(sizeof file);
        std::memcpy(CMSG_DATA(header), &file, sizeof file);
    }
    if (sendmsg(socket, &message, MSG_NOSIGNAL) < 0) {
        fail(JITKILN_ERROR_IO, "cannot answer the preprocessor: {}", system_message(errno));
    }
}

} // namespace

FileServer::FileServer(const CompileRequest& request, SeenTexts& texts, FileRecord& record,
                       std::function<std::string()> write_epilogue)
    : request_(request), texts_(texts), record_(record),
      write_epilogue_(std::move(write_epilogue)) {
    record.plant(std::string(epilogue_path), {});
    // A header in memory lies where its name says, so that it finds what is beside it. The one on
    // the include path only leads there.
    for (const auto& [name, text] : texts.memory_headers()) {
        record.plant(name, text);
        if (name.find_first_of("\"\n") == std::string::npos) {
            const std::string path = add_file(folder_of(name), "");
            record.plant(
                std::filesystem::path(fmt::format("{}/{}", memory_folder, name)).lexically_normal(),
                Blob(fmt::format("#include \"{}{}\"\n", folder_of(path), file_name(name))));
        }
    }
}

std::string FileServer::add_file(const std::string& folder, std::string text) {
    const std::size_t index = std::ranges::find(folders_, folder) - folders_.begin();
    folders_.resize(std::max(folders_.size(), index + 1), folder);
    std::string path =
        fmt::format("{}jitkiln-{}.cu", stand_in_for_folder(index), hash(text).hex().substr(0, 8));
    hide_shadowed_headers(path, Blob(text));
    record_.plant(real_path_of(path), Blob(std::move(text)));
    return path;
}

CommandOutput FileServer::run(Command command) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
        fail(JITKILN_ERROR_IO, "cannot run the preprocessor: {}", system_message(errno));
    }
    const Descriptor ours(ends[0]);
    const Descriptor theirs(ends[1]);
    // The temporary folder may not allow code to run.
    const Descriptor preload = file_in_memory(embedded_file("preload.so"));
    if (!preload) {
        fail(JITKILN_ERROR_IO, "cannot run the preprocessor: {}", system_message(errno));
    }
    command.inherited.insert(command.inherited.end(), {theirs.get(), preload.get()});
    command.environment.push_back(fmt::format("LD_PRELOAD=/proc/self/fd/{}", preload.get()));
    command.environment.push_back(fmt::format("{}={}", KILN_SERVER_VARIABLE, theirs.get()));
    if (texts_.memory_headers().empty() && request_.files_as_they_were.empty()) {
        command.environment.push_back(fmt::format("{}=1", KILN_TRUSTS_DISK_VARIABLE));
    }
    command.socket = ours.get();
    bool was_asked = false;
    command.serve = [&] {
        was_asked = true;
        answer(ours.get());
    };
    CommandOutput output = run_command(command);
    for (char next = 0; recv(ours.get(), &next, 1, MSG_PEEK | MSG_DONTWAIT) > 0;) {
        answer(ours.get()); // the last misses
    }
    if (!was_asked && contains(output.printed, planted_folder)) {
        fail(JITKILN_ERROR_UNSUPPORTED,
             "cannot follow the files that {} reads; nvcc's host compiler must be a gcc that is "
             "linked dynamically, which NVCC_CCBIN can name",
             command.words[0]);
    }
    restore_paths(output.printed, false);
    return output;
}

void FileServer::restore_paths(std::string& text, bool in_literals) const {
    for (std::size_t i = 0; i < folders_.size(); ++i) {
        replace_all(text, stand_in_for_folder(i), in_literals ? escaped(folders_[i]) : folders_[i]);
    }
}

std::string FileServer::real_path_of(const std::string& path) const {
    if (!path.starts_with(planted_folder)) {
        return path;
    }
    std::size_t index = folders_.size();
    const char* const end =
        std::from_chars(&path[planted_folder.size()], path.data() + path.size(), index).ptr;
    return index < folders_.size() && *end == '/' ? folders_[index] + (end + 1) : path;
}

void FileServer::answer(int socket) {
    std::array<char, KILN_LONGEST_PATH> question{};
    const ssize_t size = recv(socket, question.data(), question.size(), 0);
    if (size <= 0) {
        fail(JITKILN_ERROR_IO, "cannot hear the preprocessor: {}", system_message(errno));
    }
    const std::string path(question.data() + 1, size - 1);
    if (question[0] == KILN_MISSES) {
        record_.note_absent(path);
        return;
    }
    kiln_file_answer answer{};
    Descriptor file;
    if (question[0] == KILN_RUNS) {
        record_.note_tool(path);
    } else if (question[0] == KILN_STATS) {
        answer.error = get_status(path, answer.status);
    } else if (hidden_.contains(path) || record_.look_up(real_path_of(path), answer.status) != 0 ||
               S_ISDIR(answer.status.st_mode)) {
        answer.error = ENOENT;
    } else {
        file = open_file(path, answer.status);
    }
    send_answer(socket, answer, file.get());
}

// gcc would drop an include path that is missing, and the cache would never learn which headers
// must stay absent from it. So every path is a folder, but for gcc's own precompiled headers.
int FileServer::get_status(const std::string& path, struct stat& status) {
    if (path.ends_with(".gch")) {
        return ENOENT;
    }
    if (record_.peek(real_path_of(path), status) != 0) {
        status = {};
        status.st_mode = S_IFDIR;
        status.st_ino = hash(path).low;
    }
    return 0;
}

Descriptor FileServer::open_file(const std::string& path, struct stat& status) {
    const std::string real = real_path_of(path);
    if (!S_ISREG(status.st_mode)) {
        record_.forbid_caching(fmt::format("'{}' is not a regular file", real));
        return {};
    }
    Blob text =
        path == epilogue_path ? Blob(write_epilogue_()) : record_.read(real, limits::source_bytes);
    if (!file_name(real).starts_with("jitkiln-")) {
        text = texts_.add(real, text);
        hide_shadowed_headers(path, text);
    }
    if (request_.saved.contains(real) && request_.headers.contains(real)) {
        text = Blob(with_name(request_, real, text));
    }
    Descriptor file = file_in_memory(text.view());
    // For #pragma once, gcc takes files of equal time and text for one. NVRTC goes by the inode.
    const timespec time{static_cast<time_t>(status.st_ino % (1U << 30U)), 0};
    if (!file || futimens(file.get(), std::array{time, time}.data()) != 0) {
        fail(JITKILN_ERROR_IO, "cannot copy '{}' to memory: {}", real, system_message(errno));
    }
    return file;
}

// A header in memory comes before one of its name that lies beside the file that includes it.
void FileServer::hide_shadowed_headers(const std::string& path, const Blob& text) {
    const std::string folder = folder_of(path);
    if (request_.headers.empty() || real_path_of(folder).empty()) {
        return;
    }
    for (const std::string_view name : included_names(text.view())) {
        if (name[0] == '"' && request_.headers.contains(std::string(name.substr(1)))) {
            hidden_.insert(folder + std::string(name.substr(1)));
        }
    }
}

} // namespace kiln
