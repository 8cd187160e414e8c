// x W for rows that are mostly zero, as after a ReLU: only the weights of the other inputs are read.
// The sums are integers, so they equal the tiles' to the bit.
#pragma once

constexpr Index kManyRows = 6;  // between them, they need most of the weights

// A bit for each of eight bytes that is not zero.
inline std::uint64_t bytes_in_use(std::uint64_t eight) {
  constexpr std::uint64_t kLow = 0x7F7F7F7F7F7F7F7F, kGatherTopBits = 0x0002040810204081;
  return ((((eight & kLow) + kLow) | eight) & ~kLow) * kGatherTopBits >> 56;
}

// An input's top bit gets an entry of its own, so that AVX2 can sum any two products in 16 bits.
// Signed bytes reach -128 but not 128, so there every entry is negated.
inline Index find_live(const std::uint8_t* row, RowScale scale, Index width, Live live) {
  if (scale.zero != kLowestByte) return -1;
  constexpr std::uint64_t kZeros = kLowestByte ? 0x8080808080808080 : 0;
  Index count = 0;
  const auto note = [&](Index input, int value) {
    live.places[count] = static_cast<std::int32_t>(input * kGroup);
    live.values[count] = static_cast<std::uint8_t>(kLowestByte ? -value : value);
  };
  for (Index first = 0; first < width; first += 64) {
    std::uint64_t used = 0, eights[8];
    memcpy(eights, row + first, 64);
    UNROLL for (int n = 0; n < 8; ++n) used |= bytes_in_use(eights[n] ^ kZeros) << 8 * n;
    if (width - first < 64) used &= (std::uint64_t{1} << (width - first)) - 1;
    for (; used; used &= used - 1) {
      const Index input = first + std::countr_zero(used);
      const int value = static_cast<std::uint8_t>(row[input] - kLowestByte);
      note(input, value & 127), ++count;
      note(input, 128), count += value >> 7;
    }
  }
  for (; count % 4; ++count) note(0, 0);
  return count;
}

inline void multiply_live(const Product& p) {
  const Index group_bytes = p.matrix->inputs * kGroup;
  Index fours = 1;
  for (Index row = 0; row < p.input.count; ++row) fours += p.live[row].count / 4;
  const Index share = group_bytes / fours + 1;
  const bool fetches_all = p.input.count >= kManyRows && share <= 2 * 64;
  for (Index output = p.first; output < p.last; output += kGroup) {
    const char* weights = p.matrix->by_input + output / kGroup * group_bytes;
    const auto next = reinterpret_cast<std::uintptr_t>(weights) + group_bytes;
    std::uintptr_t ahead = next;
    for (Index row = 0; row < p.input.count; ++row) {
      const Live live = p.live[row];
      Ints sums[4] = {splat_ints(0), splat_ints(0), splat_ints(0), splat_ints(0)}, done[4];
      for (Index n = 0; n < live.count; n += 4) {
        const char* four[4];
        UNROLL for (int i = 0; i < 4; ++i) four[i] = weights + live.places[n + i];
        if (fetches_all) {
          prefetch(ahead), prefetch(ahead + 64), ahead += share;
        } else {
          UNROLL for (int i = 0; i < 4; ++i) prefetch(next + live.places[n + i]);
        }
        add_interleaved_products(sums, splat_ints(four_bytes(live.values + n)), four);
      }
      UNROLL for (int c = 0; c < 4; ++c) done[c] = kLowestByte ? splat_ints(0) - sums[c] : sums[c];
      finish_tile<CentredInt8, 4>(p, done, row, 1, output);
    }
  }
}

inline void multiply(const Product& p) {
  if (p.live) return multiply_live(p);
  p.matrix->scales ? multiply_tiles<Int8>(p) : multiply_tiles<Float32>(p);
}
