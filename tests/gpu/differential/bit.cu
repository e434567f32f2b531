#include "results.cuh"

#include <array>
#include <bit>
#include <cstdint>
#include <tuple>
#include <utility>

// The host's functions call builtins that nvcc lacks on the device, so they serve only for constants.
#ifndef __CUDACC_RTC__
#include <cuda/std/bit>
#endif

template <class T> __device__ void put_bits(Results& r, T x, int n) {
    r.put(STD::popcount(x), STD::countl_zero(x), STD::countr_zero(x), STD::countl_one(x),
          STD::rotl(x, n), STD::rotr(x, n), STD::has_single_bit(x), STD::bit_floor(x),
          STD::bit_ceil(T(x >> 1)), int(STD::bit_width(x)));
    constexpr T c = T(0x8765432112345678u);
    constexpr auto early = std::make_tuple(std::popcount(c), std::countr_zero(c), std::rotl(c, 3), std::bit_floor(c));
    r.put(std::get<0>(early), std::get<1>(early), std::get<2>(early), std::get<3>(early));
}

__device__ void compute(Results& r, float x, float y, unsigned bits) {
    put_bits(r, std::uint8_t(bits), bits % 7);
    put_bits(r, bits, bits % 31);
    put_bits(r, std::uint64_t(bits) * bits, bits % 61);
    const std::array<float, 2> both{x, y};
    const auto [first, second] = std::make_pair(both[1], both.size());
    r.put(STD::bit_cast<std::uint32_t>(first), second, std::endian::native == std::endian::little);
}
