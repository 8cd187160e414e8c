// A row of floats to bytes.
#pragma once

// Bytes that span the row's own range. The range includes zero, so ReLU's zeros stay exact.
template <class Input>
inline RowScale to_bytes(Input input, Index width, std::uint8_t* out) {
  Floats low = splat(0.f), high = low, poison = low;
  for (Index i = 0; i < width; i += kLanes) {
    const Floats x = input(i);
    low = min(x, low);
    high = max(x, high);
    poison = poison + (x - x);  // NaN if any x is not finite: that must reach the output
  }
  const float below = largest(splat(0.f) - low);
  float scale = largest(high) / 255 + below / 255;
  if (!(scale > 1e-30f && scale < kInfinity)) scale = 1;
  const float zero = below / scale < 255 ? nearbyintf(below / scale) : 255;
  for (Index i = 0; i < width; i += kLanes) {
    const Floats x = fma(input(i), splat(1 / scale), splat(zero));
    store_bytes(out + i, nearest(min(max(x, splat(0.f)), splat(255.f))) - splat_ints(-kLowestByte));
  }
  return {scale + sum(poison), static_cast<std::int32_t>(zero) + kLowestByte};
}

inline RowScale quantise(const Matrix& matrix, const float* row, std::uint8_t* out) {
  const Index width = matrix.inputs;
  const float* taming = matrix.taming;
  const auto plain = [=](Index i) { return load_some(row + i, width - i); };
  const auto tamed = [=](Index i) {
    return fma(plain(i), load_some(taming + i, width - i), load_some(taming + width + i, width - i));
  };
  return taming ? to_bytes(tamed, width, out) : to_bytes(plain, width, out);
}

inline std::int32_t four_bytes(const void* at) {
  std::int32_t four;
  memcpy(&four, at, 4);
  return four;
}
