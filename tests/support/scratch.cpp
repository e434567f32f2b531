#include "scratch.hpp"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace test {
namespace {

namespace fs = std::filesystem;

void assign(const std::string& name, const std::optional<std::string>& value) {
    if (value) {
        setenv(name.c_str(), value->c_str(), 1);
    } else {
        unsetenv(name.c_str());
    }
}

} // namespace

Scratch::Scratch() : path_(fs::temp_directory_path() / "jitkiln-test-XXXXXX"), owner_(getpid()) {
    if (mkdtemp(path_.data()) == nullptr) {
        throw std::runtime_error("cannot create " + path_);
    }
}

Scratch::~Scratch() {
    // A forked child that unwinds must leave its parent's files.
    if (owner_ == getpid()) {
        std::error_code ignored;
        fs::remove_all(path_, ignored);
    }
}

std::string Scratch::write(const std::string& name, std::string_view bytes) const {
    std::string path = *this / name;
    fs::create_directories(fs::path(path).parent_path());
    if (!(std::ofstream(path, std::ios::binary) << bytes << std::flush)) {
        throw std::runtime_error("cannot write " + path);
    }
    return path;
}

ScopedVariable::ScopedVariable(std::string name, const std::optional<std::string>& value)
    : name_(std::move(name)) {
    if (const char* before = std::getenv(name_.c_str())) {
        before_ = before;
    }
    assign(name_, value);
}

ScopedVariable::~ScopedVariable() {
    assign(name_, before_);
}

std::string read(const std::string& path) {
    const std::ifstream file(path, std::ios::binary);
    if (!file) {
        throw std::runtime_error("cannot read " + path);
    }
    std::ostringstream bytes;
    bytes << file.rdbuf();
    return bytes.str();
}

std::string source_path(const std::string& relative) {
    const char* moved = std::getenv("JITKILN_TEST_SOURCE_DIR");
    return fs::path(moved != nullptr ? moved : KILN_TEST_SOURCE_DIR) / relative;
}

std::string build_path(const std::string& relative) {
    return fs::read_symlink("/proc/self/exe").parent_path().parent_path().parent_path() / relative;
}

} // namespace test
