// The library compiles these in. Each starts with its licence, which notices.py takes.
#include <fmt/format.h>
#include <xxhash.h>
