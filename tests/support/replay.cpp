// Runs a fuzz entry without libFuzzer:
//
//     replay-NAME FOLDER                  its seeds, the files in FOLDER, and damaged copies of all
//     replay-NAME --write-seeds FOLDER    saves its seeds
#include "base/file.hpp"
#include "base/hash.hpp"
#include "base/limits.hpp"
#include "fuzz.hpp"

#include <algorithm>
#include <cstdio>
#include <random>

[[gnu::weak]] std::vector<std::string> fuzz_seeds() {
    return {};
}

namespace {

void run(const std::string& input) {
    // A copy with no room to spare, so that a sanitizer sees a read past the end.
    const std::vector<std::uint8_t> bytes(input.begin(), input.end());
    static const std::uint8_t nothing = 0;
    LLVMFuzzerTestOneInput(bytes.empty() ? &nothing : bytes.data(), bytes.size());
}

std::string damaged(std::string input, std::mt19937& random) {
    for (auto edits = 1 + random() % 3; edits > 0 && !input.empty(); --edits) {
        const std::size_t at = random() % input.size();
        switch (random() % 5) {
        case 0:
            input.resize(at);
            break;
        case 1:
            input.erase(at, 1 + random() % 8);
            break;
        case 2:
            input[at] = '\xff';
            break;
        default:
            input[at] = static_cast<char>(random());
        }
    }
    return input;
}

void replay(std::vector<std::string> inputs, const std::string& folder) {
    for (const std::string& name : kiln::list_directory(folder)) {
        inputs.push_back(kiln::read_file(kiln::join_path(folder, name), kiln::limits::input_bytes));
    }
    run("");
    std::mt19937 random(1);
    for (const std::string& input : inputs) {
        run(input);
        // The bytes that all copies hold are bounded, which keeps the test to about a second.
        constexpr std::size_t budget = std::size_t{2} << 20U;
        const std::size_t copies =
            budget / inputs.size() / std::max<std::size_t>(input.size(), 1024);
        for (std::size_t copy = 0; copy < copies; ++copy) {
            run(damaged(input, random));
        }
    }
    std::printf("replayed %zu inputs\ncases: 1 passed, 0 failed, 0 skipped\n", inputs.size());
}

} // namespace

int main(int argc, char** argv) try {
    if (argc == 2) {
        replay(fuzz_seeds(), argv[1]);
    } else if (argc == 3 && std::string_view(argv[1]) == "--write-seeds") {
        for (const std::string& seed : fuzz_seeds()) {
            kiln::replace_file(kiln::join_path(argv[2], kiln::hash(seed).hex()), seed);
        }
    } else {
        std::fprintf(stderr, "usage: %s [--write-seeds] FOLDER\n", argv[0]);
        return 2;
    }
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
