// Watches and fails the library's file calls, which the linker sends here with --wrap.
#pragma once

#include <functional>
#include <string_view>

namespace test {

/// While it lives, `hook` is asked before each call, and gives the errno to fail it with, or 0.
class FileCalls {
public:
    using Hook = std::function<int(std::string_view call, std::string_view path)>;

    explicit FileCalls(Hook hook);
    FileCalls(const FileCalls&) = delete;
    FileCalls& operator=(const FileCalls&) = delete;
    ~FileCalls();

private:
    Hook hook_;
};

} // namespace test
