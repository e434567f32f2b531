// Device memory and streams, for callers that have no other CUDA loaded.
#pragma once

#include "runtime/context.hpp"

#include <span>

namespace kiln {

cu::Address allocate(int device, std::size_t size);
void deallocate(cu::Address address);
void* allocate_pinned(std::size_t size);
void deallocate_pinned(void* data);

/// Where a copy is ordered: on a stream, or else on the LegacyStream of the memory's
/// context, with the host waiting for it.
using CopyOrder = std::optional<cu::Stream>;

void write_memory(cu::Address to, std::string_view bytes, CopyOrder order);
void read_memory(cu::Address from, std::span<char> bytes, CopyOrder order);
void copy_memory(cu::Address to, cu::Address from, std::size_t size, CopyOrder order);
void fill_memory(cu::Address to, std::string_view value, std::size_t count, CopyOrder order);

void synchronize_device(int device);
cu::Stream create_stream(int device, std::uint32_t flags);
void destroy_stream(cu::Stream stream);
void synchronize_stream(cu::Stream stream);
void order_streams(cu::Stream later, cu::Stream earlier);

} // namespace kiln
