// x W for rows that are mostly zero, as after a ReLU: only the weights of the other inputs are read.
// The sums are integers, so they equal the tiles' to the bit.
#pragma once

constexpr Index kManyRows = 6;  // between them, they need most of the weights

// A bit for each of eight bytes that is not zero.
inline std::uint64_t bytes_in_use(std::uint64_t eight) {
  constexpr std::uint64_t kLow = 0x7F7F7F7F7F7F7F7F, kGatherTopBits = 0x0002040810204081;
  return ((((eight & kLow) + kLow) | eight) & ~kLow) * kGatherTopBits >> 56;
}

// For each byte, where its set bits are.
struct SetBits {
  std::uint8_t places[256][8] = {}, counts[256] = {};
  constexpr SetBits() {
    for (int byte = 0; byte < 256; ++byte) {
      for (std::uint8_t bit = 0; bit < 8; ++bit) {
        if (byte >> bit & 1) places[byte][counts[byte]++] = bit;
      }
    }
  }
};
constexpr SetBits kSetBits;

// Without a branch, since none could be foreseen.
inline Index place_live(const std::uint8_t* row, Index width, std::int32_t* __restrict places) {
  constexpr std::uint64_t kZeros = kLowestByte ? 0x8080808080808080 : 0;
  Index count = 0;
  for (std::int32_t first = 0; first < width; first += 8) {
    std::uint64_t eight;
    memcpy(&eight, row + first, 8);
    const std::uint64_t used = bytes_in_use(eight ^ kZeros);
    for (int n = 0; n < 8; ++n) places[count + n] = (first + kSetBits.places[used][n]) * std::int32_t{kGroup};
    count += kSetBits.counts[used];
  }
  while (count > 0 && places[count - 1] >= width * kGroup) --count;  // the padding, in a row that is not finite
  return count;
}

// Signed bytes reach -128 but not 128, so there every value is negated.
inline Index find_live(const std::uint8_t* row, RowScale scale, Index width, Live live) {
  if (scale.zero != kLowestByte) return -1;
  constexpr int kLargest = kLowestByte ? 128 : 255;
  Index count = place_live(row, width, live.places);
  UNROLL for (Index n = 0; n < count; ++n) {
    live.values[n] = static_cast<std::uint8_t>(row[std::size_t(live.places[n]) / kGroup] - kLowestByte);
  }
  for (Index first = 0; first < count; first += 4) {
    if (count > width) return -1;
    std::uint8_t* four = live.values + first;
    for (; count < first + 4; ++count) live.places[count] = 0, live.values[count] = 0;
    if (four[0] + four[1] + four[2] + four[3] <= (kLowestByte ? kLargest : kFullFour)) continue;
    for (int n = 0, room = kFullFour; n < 4; room -= four[n++]) {
      const auto kept = static_cast<std::uint8_t>(smaller(four[n], smaller(room, kLargest)));
      live.places[count] = live.places[first + n], live.values[count] = four[n] - kept;
      if (kept < four[n]) ++count;
      four[n] = kept;
    }
  }
  for (Index n = 0; kLowestByte && n < count; ++n) live.values[n] = -live.values[n];
  return count;
}

// One row and one group of outputs. `ask` fetches weights ahead, and is told of each line that is read.
template <class Ask>
inline void multiply_live_row(const Product& p, Index row, Index output, const char* weights, Ask ask) {
  const Live live = p.live[row];
  Ints sums[4] = {splat_ints(0), splat_ints(0), splat_ints(0), splat_ints(0)}, done[4];
  for (Index n = 0; n < live.count; n += 4) {
    const auto line = [&](int i) { return weights + live.places[n + i]; };
    ask(line);
    add_interleaved_products(sums, splat_ints(four_bytes(live.values + n)), line);
  }
  settle_interleaved(sums, live.count / 4);
  UNROLL for (int c = 0; c < 4; ++c) done[c] = kLowestByte ? splat_ints(0) - sums[c] : sums[c];
  finish_tile<CentredInt8, 4>(p, done, row, 1, output);
}

inline void multiply_live(const Product& p) {
  const Index group_bytes = p.matrix->inputs * kGroup;
  Index fours = 1;
  for (Index row = 0; row < p.input.count; ++row) fours += p.live[row].count / 4;
  const Index share = group_bytes / fours + 1;
  const bool fetches_all = p.input.count >= kManyRows && share <= 2 * 64;
  for (Index output = p.first; output < p.last; output += kGroup) {
    const char* weights = p.matrix->by_input + output / kGroup * group_bytes;
    auto ahead = reinterpret_cast<std::uintptr_t>(weights) + group_bytes;
    for (Index row = 0; row < p.input.count; ++row) {
      if (fetches_all) {
        multiply_live_row(p, row, output, weights,
                          [&](auto) { prefetch(ahead), prefetch(ahead + 64), ahead += share; });
      } else {
        multiply_live_row(p, row, output, weights, [&](auto line) {
          UNROLL for (int i = 0; i < 4; ++i) prefetch(reinterpret_cast<std::uintptr_t>(line(i)) + group_bytes);
        });
      }
    }
  }
}

inline void multiply(const Product& p) {
  if (p.live) return multiply_live(p);
  p.matrix->scales ? multiply_tiles<Int8>(p) : multiply_tiles<Float32>(p);
}
