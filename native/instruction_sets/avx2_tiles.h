// AVX2's own product for many rows. It has no instruction that adds products of bytes in 32 bits, and to widen them
// takes a third of the generic tile's multiplications. Here they stay in 16 bits for a whole span (see kernels.h).
// Such a sum may wrap on its way, but it ends in range, so it equals the generic one to the bit.
#pragma once

constexpr int kSpanSteps = kSpan / 4, kFewestWordRows = 4, kMostWordRows = 6;  // 12 sums, 2 weights, input and product
constexpr Index kMostSpans = 128;

inline Ints add_in_words(Ints sums, Ints x, Ints w) {
  const auto add = [](__m256i sum, __m256i a, __m256i b) {
#if defined(__GNUC__)
    __m256i product;  // left to itself, GCC multiplies far ahead and spills the products
    asm("vpmaddubsw %3, %2, %1; vpaddw %1, %0, %0" : "+x"(sum), "=&x"(product) : "x"(a), "x"(b));
    return sum;
#else
    return _mm256_add_epi16(sum, _mm256_maddubs_epi16(a, b));
#endif
  };
  return {add(sums.lo, x.lo, w.lo), add(sums.hi, x.hi, w.hi)};
}

inline Ints subtract_words(Ints a, Ints b) { return {_mm256_sub_epi16(a.lo, b.lo), _mm256_sub_epi16(a.hi, b.hi)}; }

inline Ints add_widened(Ints sums, Ints words) {
  return {add_widened(sums.lo, words.lo), add_widened(sums.hi, words.hi)};
}

struct StartedPanel {
  const char* weights;
  Index output, spans;
  Ints starts[4][kMostSpans + 1];  // of each span's words, to undo each zero point that a row may have
};

inline void start_spans(StartedPanel& panel) {
  const char* weights = panel.weights;
  for (Index span = 0; span < panel.spans; ++span) {
    Ints sums = splat_ints(0), start = splat_ints(0);
    UNROLL for (int step = 0; step < kSpanSteps; ++step, weights += 64) {
      sums = add_in_words(sums, splat_ints(0x40404040), load_ints(weights));
    }
    UNROLL for (int n = 0; n < 4; ++n, start = subtract_words(start, sums)) panel.starts[n][span] = start;
  }
}

inline bool is_plain(const Product& p, Index output) {
  return p.activation <= Activation::relu && p.write != Write::multiply && output + kLanes <= p.last;
}

// What finish_tile does for most tiles, without its choices. Beside so few steps, they cost 3%.
template <int kRows>
inline void finish_plainly(const Product& job, const Ints (&sums)[kRows], Index row, Index output) {
  const Product p = job;
  const Floats scales = load(p.matrix->scales + output),
               floor = splat(p.activation == Activation::relu ? 0 : -kInfinity);
  const Floats bias = p.matrix->bias ? load(p.matrix->bias + output) : splat(0.f);
  UNROLL for (int r = 0; r < kRows; ++r) {
    float* out = p.out + (row + r) * p.out_stride + (output - p.first);
    const Floats y = max(floor, to_floats(sums[r]) * scales * splat(p.row_scales[row + r].scale) + bias);
    store(out, p.write == Write::add ? y + load(out) : y);
  }
}

// With each span it asks for `lines` of the next panel.
template <int kRows>
void multiply_word_tile(const Product& p, const StartedPanel& panel, Index row, Index rows, std::uintptr_t ahead,
                        Index lines) {
  if constexpr (kRows > kFewestWordRows) {
    if (rows < kRows) return multiply_word_tile<kRows - 1>(p, panel, row, rows, ahead, lines);
  }
  const Index stride = p.input.stride, out_stride = p.out_stride;
  const float* out = p.out + row * out_stride + (panel.output - p.first);
  const char *input = p.input.data + row * stride, *weights = panel.weights;
  Ints totals[kRows];
  const Ints* starts[kRows];
  UNROLL for (int r = 0; r < kRows; ++r) starts[r] = panel.starts[p.row_scales[row + r].zero >> 6];
  for (Index span = 0; span < panel.spans; ++span) {
    for (Index line = 0; line < lines; ++line, ahead += 64) prefetch(ahead);
    Ints words[kRows];
    UNROLL for (int r = 0; r < kRows; ++r) words[r] = load_ints(starts[r] + span);
    UNROLL for (int step = 0; step < kSpanSteps; ++step, input += 4, weights += 64) {
      const Ints w = load_ints(weights);
      UNROLL for (int r = 0; r < kRows; ++r) words[r] = add_in_words(words[r], Int8::input(input + r * stride), w);
      if (step < kRows) prefetch_near(reinterpret_cast<std::uintptr_t>(out + step * out_stride));
    }
    UNROLL for (int r = 0; r < kRows; ++r) totals[r] = add_widened(span ? totals[r] : splat_ints(0), words[r]);
  }
  if (is_plain(p, panel.output)) return finish_plainly(p, totals, row, panel.output);
  Ints done[kRows];  // taking the address of `totals` would cost the usual tile a copy
  UNROLL for (int r = 0; r < kRows; ++r) done[r] = totals[r];
  finish_tile<CentredInt8, 1>(p, done, row, kRows, panel.output);
}

// To sum a panel's weights costs as much as a row, so a few rows are better off without.
inline void multiply_in_words(const Product& p) {
  const Matrix& matrix = *p.matrix;
  const Index rows = p.input.count, tiles = (rows + kMostWordRows - 1) / kMostWordRows;
  const bool has_spans = matrix.scales && matrix.inputs % kSpan == 0 && matrix.inputs <= kMostSpans * kSpan;
  if (p.live || !has_spans || rows < 2 * kFewestWordRows) return multiply(p);
  const Index panel_bytes = matrix.panel_steps * 64, lines = (kSpanSteps + tiles - 1) / tiles;
  const Index least = rows / tiles, taller = rows % tiles;
  StartedPanel panel;
  panel.spans = matrix.inputs / kSpan;
  for (panel.output = p.first; panel.output < p.last; panel.output += kLanes) {
    panel.weights = matrix.panels + panel.output / kLanes * panel_bytes;
    start_spans(panel);
    std::uintptr_t ahead = reinterpret_cast<std::uintptr_t>(panel.weights) + panel_bytes;
    for (Index tile = 0, row = 0; tile < tiles; ++tile, ahead += lines * panel.spans * 64) {
      const Index count = least + (tile < taller);
      multiply_word_tile<kMostWordRows>(p, panel, row, count, ahead, lines);
      row += count;
    }
  }
}
