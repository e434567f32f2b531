// nvcc has no name expressions. So each is returned by a device function that follows the source,
// whose PTX then holds the lowered name. These functions are pure.
#pragma once

#include "compile/questions.hpp"

namespace kiln {

/// The functions, as C++.
std::string answer_functions(const std::vector<std::string>& expressions);

Answers read_answers(std::string_view ptx, const std::vector<std::string>& expressions);

/// The PTX as it would be had nothing been asked.
std::string without_answer_functions(std::string_view ptx);

} // namespace kiln
