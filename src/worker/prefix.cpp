#include "worker/prefix.hpp"

#include "worker/source_scan.hpp"

#include <algorithm>
#include <set>

namespace kiln {
namespace {

// Every name by which an include may have asked for one of the headers.
void add_spellings(std::string_view path, std::set<std::string_view>& names) {
    for (std::size_t slash = 0; slash != std::string_view::npos; path.remove_prefix(slash + 1)) {
        names.insert(path);
        slash = path.find('/');
    }
}

} // namespace

std::size_t total_bytes(const std::vector<UsedHeader>& headers) {
    std::size_t total = 0;
    for (const UsedHeader& header : headers) {
        total += header.bytes;
    }
    return total;
}

std::optional<Prefix> choose_prefix(const NvrtcInput& input, bool exact,
                                    const std::vector<UsedHeader>& used) {
    const std::size_t total = total_bytes(used);
    if (total < heavy_header_bytes || has_pch_option(input.options)) {
        return std::nullopt;
    }
    std::set<std::string_view> heavy;
    std::size_t bytes = 0;
    for (auto header = used.begin(); bytes < total - total / 10; ++header) {
        add_spellings(header->path, heavy);
        bytes += header->bytes;
    }
    std::size_t end = 0;
    for (const LeadingInclude& include : find_leading_includes(input.text)) {
        if (include.name.empty() || heavy.contains(include.name)) {
            end = include.end;
        }
    }
    if (end == 0 || input.text[end - 1] != '\n') {
        return std::nullopt;
    }
    return Prefix{input.name, input.text.substr(0, end), input.headers, input.options, exact};
}

} // namespace kiln
