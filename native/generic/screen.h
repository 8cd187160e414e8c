// A row times a matrix of signs, by look-up: four signs choose among the 16 signed sums of four inputs.
// One instruction looks up a whole register of outputs, and so does the work of four multiply-adds for each byte.
#pragma once

constexpr float kLargestEntry = 63;  // four are added within a byte

inline Probe tabulate(const Screen& screen, const std::uint8_t* row, RowScale scale, std::uint8_t* tables) {
  const Index inputs = screen.inputs;
  const auto input = [&](Index i) {
    float x[kLanes];
    for (Index n = 0; n < kLanes; ++n) {
      x[n] = static_cast<float>((kLowestByte ? static_cast<std::int8_t>(row[i + n]) : row[i + n]) - scale.zero);
    }
    return load(x) * splat(scale.scale);
  };
  float x[kMostScreenedInputs], reach[kMostScreenedInputs / 4];
  Floats squares = splat(0.f), mean = squares, along[kDirections] = {squares, squares, squares, squares};
  for (Index i = 0; i < inputs; i += kLanes) {
    const Floats plain = input(i), spread = plain * load(screen.columns + i);
    store(x + i, spread);
    squares = fma(spread, spread, squares);
    mean = fma(plain, load(screen.columns + inputs + i), mean);
    for (Index d = 0; d < kDirections; ++d)
      along[d] = fma(plain, load(screen.columns + (2 + d) * inputs + i), along[d]);
  }
  Probe probe{1e-30f, screen.doubt * sqrtf(sum(squares)), sum(mean), {}};
  store_sums(probe.along, along[0], along[1], along[2], along[3]);
  float widest = 0;
  for (Index t = 0; t < inputs / 4; ++t) {
    reach[t] = fabsf(x[4 * t]) + fabsf(x[4 * t + 1]) + fabsf(x[4 * t + 2]) + fabsf(x[4 * t + 3]);
    widest = reach[t] > widest ? reach[t] : widest;
    probe.offset -= reach[t];
  }
  probe.step += 2 * widest / kLargestEntry;

  float signs[4][kLanes];
  for (int n = 0; n < 4 * kLanes; ++n) signs[n / kLanes][n % kLanes] = n % kLanes >> n / kLanes & 1 ? 1.f : -1.f;
  for (Index t = 0; t < inputs / 4; ++t) {
    Floats entries = splat(reach[t]);
    UNROLL for (int n = 0; n < 4; ++n) entries = fma(load(signs[n]), splat(x[4 * t + n]), entries);
    store_bytes(tables + t * kLanes,
                nearest(min(max(entries * splat(1 / probe.step), splat(0.f)), splat(kLargestEntry))));
  }
  return probe;
}

// Bytes are summed as 16-bit pairs, and the high ones again alone. The low ones' sum is then the difference.
struct PairSums {
  std::uint16_t both[kBlock / 2], high[kBlock / 2];
};

template <int kRows>
inline void sum_entries(const std::uint8_t* signs, const std::uint8_t* tables, Index inputs, PairSums* out) {
  for (Index part = 0; part < kBlock; part += sizeof(Pairs)) {
    Pairs both[kRows], high[kRows];
    UNROLL for (int r = 0; r < kRows; ++r) both[r] = high[r] = splat_pairs(0);
    for (Index i = 0; i < inputs; i += 16) {
      const Pairs a = load_pairs(signs + i / 8 * kBlock + part), b = load_pairs(signs + (i / 8 + 1) * kBlock + part);
      const Pairs low = splat_pairs(0x0F0F);
      const Pairs fours[] = {a & low, shift_right<4>(a) & low, b & low, shift_right<4>(b) & low};
      UNROLL for (int r = 0; r < kRows; ++r) {
        const std::uint8_t* table = tables + (r * inputs + i) * 4;
        const Pairs sum = look_up(table, fours[0]) + look_up(table + 16, fours[1]) + look_up(table + 32, fours[2]) +
                          look_up(table + 48, fours[3]);
        both[r] = both[r] + sum;
        high[r] = high[r] + shift_right<8>(sum);
      }
    }
    UNROLL for (int r = 0; r < kRows; ++r) {
      store(out[r].both + part / 2, both[r]);
      store(out[r].high + part / 2, high[r]);
    }
  }
}

inline void raise_bounds(const PairSums& pairs, const Probe& probe, const float* terms, bool first, float* bounds) {
  float sums[kBlock];
  for (Index n = 0; n < kBlock / 2; ++n) {
    sums[n] = static_cast<std::uint16_t>(pairs.both[n] - (pairs.high[n] << 8));
    sums[kBlock / 2 + n] = pairs.high[n];
  }
  for (Index i = 0; i < kBlock; i += kLanes) {
    Floats y = fma(fma(load(sums + i), splat(probe.step), splat(probe.offset)), load(terms + i),
                   load(terms + kBlock + i) + splat(probe.mean));
    UNROLL for (int d = 0; d < kDirections; ++d) y = fma(load(terms + (2 + d) * kBlock + i), splat(probe.along[d]), y);
    store(bounds + i, first ? y : max(y, load(bounds + i)));
  }
}

template <int kRows>
void bound_rows(const Screen& screen, Index block, const std::uint8_t* tables, const Probe* probes,
                Rows<float> bounds) {
  if constexpr (kRows > 1) {
    if (bounds.count < kRows) return bound_rows<kRows - 1>(screen, block, tables, probes, bounds);
  }
  for (Index member = block * kLanes; member < (block + 1) * kLanes; ++member) {
    PairSums sums[kRows];
    sum_entries<kRows>(screen.signs + member * screen.inputs / 8 * kBlock, tables, screen.inputs, sums);
    const float* terms = screen.terms + member * (2 + kDirections) * kBlock;
    for (Index r = 0; r < kRows; ++r) {
      raise_bounds(sums[r], probes[r], terms, member % kLanes == 0, bounds.data + r * bounds.stride + block * kBlock);
    }
  }
}

inline void bound(const Screen& screen, Index block, const std::uint8_t* tables, const Probe* probes,
                  Rows<float> bounds) {
  for (Index row = 0; row < bounds.count; row += kScreenRows) {
    const Rows<float> some{bounds.data + row * bounds.stride, bounds.count - row, bounds.width, bounds.stride};
    bound_rows<kScreenRows>(screen, block, tables + row * screen.inputs * 4, probes + row, some);
  }
}
