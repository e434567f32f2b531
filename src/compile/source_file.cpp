#include "compile/source_file.hpp"

#include "base/text.hpp"

#include <algorithm>
#include <charconv>

namespace kiln {

SourceFile::SourceFile(std::string name, Blob text)
    : name_(std::move(name)), text_(std::move(text)), outline_(std::make_shared<Outline>()) {
    outline_->tokens = read_tokens(text_.view());
    outline_->directives = read_directives(outline_->tokens);
}

const std::vector<Declaration>& SourceFile::declarations() const {
    if (!outline_->declarations) {
        outline_->declarations = read_declarations(outline_->tokens);
    }
    return *outline_->declarations;
}

bool SourceFile::uses(std::string_view word) const {
    return std::any_of(outline_->tokens.begin(), outline_->tokens.end(), [&](const Token& token) {
        return token.kind == Token::directive ? has_word(token.text, word) : token.text == word;
    });
}

const Declaration* SourceFile::declaration_at(const char* place) const {
    const std::vector<Declaration>& all = declarations();
    const auto after = std::partition_point(
        all.begin(), all.end(), [&](const Declaration& one) { return one.text.data() <= place; });
    std::size_t index = after == all.begin() ? Declaration::none : after - all.begin() - 1;
    while (index != Declaration::none && place >= all[index].text.end()) {
        index = all[index].owner;
    }
    return index == Declaration::none ? nullptr : &all[index];
}

const std::vector<std::size_t>& SourceFile::line_starts() const {
    std::vector<std::size_t>& starts = outline_->line_starts;
    if (starts.empty()) {
        starts.push_back(0);
        for (std::size_t at = 0; (at = text().find('\n', at)) != std::string_view::npos;) {
            starts.push_back(++at);
        }
    }
    return starts;
}

std::uint32_t SourceFile::line_of(const char* place) const {
    const std::vector<std::size_t>& starts = line_starts();
    return static_cast<std::uint32_t>(
        std::upper_bound(starts.begin(), starts.end(), offset(place)) - starts.begin());
}

const char* SourceFile::find(std::uint32_t line, std::size_t column,
                             std::string_view quoted) const {
    const std::vector<std::size_t>& starts = line_starts();
    if (line == 0 || line > starts.size()) {
        return nullptr;
    }
    const std::size_t begin = starts[line - 1];
    const std::size_t end = line < starts.size() ? starts[line] - 1 : text_.size();
    if (trim(changed(begin, end)) != trim(quoted)) {
        return nullptr;
    }
    std::size_t at = begin + column;
    for (auto added = insertions_.lower_bound(begin);
         added != insertions_.end() && added->first < at; ++added) {
        at -= std::min(added->second.size(), at - added->first);
    }
    return text_.data() + std::min(at, end);
}

const std::vector<SourceFile::Renumbering>& SourceFile::renumberings() const {
    if (outline_->renumberings) {
        return *outline_->renumberings;
    }
    std::vector<Renumbering> all;
    for (const Token& token : outline_->tokens) {
        const Tokens words = token.kind == Token::directive ? read_directive(token) : Tokens();
        // A preprocessor's output leaves out the word.
        const std::size_t at = !words.empty() && words[0].text == "line" ? 1 : 0;
        Renumbering next{0, 0, all.empty() ? name_ : all.back().file};
        if (at >= words.size() ||
            std::from_chars(words[at].text.begin(), words[at].text.end(), next.number).ec !=
                std::errc()) {
            continue;
        }
        if (at + 1 < words.size() && words[at + 1].text.size() >= 2) {
            next.file = words[at + 1].text.substr(1, words[at + 1].text.size() - 2);
        }
        next.from = line_of(&token.text.back()) + 1;
        all.push_back(std::move(next));
    }
    return outline_->renumberings.emplace(std::move(all));
}

const char* SourceFile::find_renumbered(std::string_view file, std::uint32_t line,
                                        std::size_t column, std::string_view quoted) const {
    const std::vector<Renumbering>& all = renumberings();
    for (auto each = all.begin(); each != all.end(); ++each) {
        const std::uint32_t real = each->from + (line - each->number);
        if (each->file == file && line >= each->number &&
            (each + 1 == all.end() || real < each[1].from)) {
            if (const char* place = find(real, column, quoted)) {
                return place;
            }
        }
    }
    return nullptr;
}

void SourceFile::insert(const char* place, std::string_view text) {
    insertions_[offset(place)] += text;
}

void SourceFile::replace(std::string_view part, std::string text) {
    blanks_[offset(part.data())] = offset(part.end());
    insertions_[offset(part.data())] = std::move(text);
}

void SourceFile::remove(std::string_view part) {
    const Tokens& tokens = outline_->tokens;
    auto token = std::partition_point(tokens.begin(), tokens.end(), [&](const Token& one) {
        return one.text.data() < part.data();
    });
    for (; token != tokens.end() && token->text.data() < part.end(); ++token) {
        if (token->kind != Token::directive) {
            blanks_[offset(token->text.data())] = offset(token->text.end());
            insertions_.erase(offset(token->text.data()));
        }
    }
}

std::string SourceFile::changed(std::size_t begin, std::size_t end) const {
    std::string kept(text().substr(begin, end - begin));
    auto blank = blanks_.lower_bound(begin);
    for (std::advance(blank, blank == blanks_.begin() ? 0 : -1);
         blank != blanks_.end() && blank->first < end; ++blank) {
        for (std::size_t at = std::max(blank->first, begin); at < std::min(blank->second, end);
             ++at) {
            kept[at - begin] = kept[at - begin] == '\n' ? '\n' : ' ';
        }
    }
    std::string result;
    std::size_t done = 0;
    for (auto added = insertions_.lower_bound(begin);
         added != insertions_.end() && added->first <= end; ++added) {
        result.append(kept, done, added->first - begin - done).append(added->second);
        done = added->first - begin;
    }
    return result.append(kept, done);
}

} // namespace kiln
