// Files and environment variables for tests.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace test {

/// A temporary folder, removed with all that is in it.
class Scratch {
public:
    Scratch();
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch();

    const std::string& path() const { return path_; }
    std::string operator/(const std::string& name) const { return path_ + "/" + name; }

    /// Writes a file, with the folders above it, and returns its path.
    std::string write(const std::string& name, std::string_view bytes) const;

private:
    std::string path_;
    int owner_;
};

/// Sets a variable, or unsets it given nothing, until the end of the scope.
class ScopedVariable {
public:
    ScopedVariable(std::string name, const std::optional<std::string>& value);
    ScopedVariable(const ScopedVariable&) = delete;
    ScopedVariable& operator=(const ScopedVariable&) = delete;
    ~ScopedVariable();

private:
    std::string name_;
    std::optional<std::string> before_;
};

std::string read(const std::string& path);

/// A path in the checkout, or under JITKILN_TEST_SOURCE_DIR if the tests were moved.
std::string source_path(const std::string& relative);

/// A path in the build folder, given that test programs lie in its tests/AREA/.
std::string build_path(const std::string& relative);

} // namespace test
