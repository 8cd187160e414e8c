// A row of floats to bytes.
#pragma once

// Bytes that cover the row's own range, or less of it if half a span would be too long.
// The range includes zero, so ReLU's zeros stay exact.
template <class Input>
inline RowScale to_bytes(Input input, Index width, std::uint8_t* out) {
  Floats low = splat(0.f), high = low, longest = low, poison = low;
  for (Index first = 0; first < width; first += kSpan) {
    Floats squares = splat(FLT_MIN);  // more than any square loses by underflow
    UNROLL for (Index i = 0; i < kSpan; i += kLanes) {
      if (first + i >= width) break;
      const Floats x = input(first + i);
      low = min(x, low);
      high = max(x, high);
      squares = fma(x, x, squares);
    }
    squares = sums_of_halves(squares);
    longest = max(squares, longest);
    poison = poison + (squares - squares);  // NaN if any square is not finite: that must reach the output
  }
  const float below = largest(splat(0.f) - low), above = largest(high);
  const int zero = !(below > 0) ? 0 : 5 * below < 3 * above ? 64 : 5 * above < 3 * below ? 192 : 128;
  const float for_range = larger(above / (255 - zero), zero ? below / zero : 0);
  const float scale = larger(for_range, sqrtf(largest(longest)) / kLongestHalf);
  for (Index i = 0; i < width; i += kLanes) {
    store_bytes(out + i, nearest(fma(input(i), splat(1 / scale), splat(zero))) - splat_ints(-kLowestByte));
  }
  return {scale + sum(poison), zero + kLowestByte};
}

inline RowScale quantise(const Matrix& matrix, const float* row, std::uint8_t* out) {
  const Index width = matrix.inputs;
  const float* taming = matrix.taming;
  const auto plain = [=](Index i) { return load_some(row + i, width - i); };
  const auto tamed = [=](Index i) {
    return fma(plain(i), load_some(taming + i, width - i), load_some(taming + width + i, width - i));
  };
  if (taming) return to_bytes(tamed, width, out);
  if constexpr (kCopiesByWidth) {
    if (width % kSpan == 0) return to_bytes([=](Index i) { return load(row + i); }, width / kSpan * kSpan, out);
  }
  return to_bytes(plain, width, out);
}

inline std::int32_t four_bytes(const void* at) {
  std::int32_t four;
  memcpy(&four, at, 4);
  return four;
}
