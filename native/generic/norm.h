// Layer normalisation, and RMS normalisation.
#pragma once

inline void normalise(const Norm& norm, const float* row, Index width, float* out) {
  float mean = 0;
  if (norm.centre) {
    Floats total = splat(0.f);
    for (Index i = 0; i < width; i += kLanes) total = total + load_some(row + i, width - i);
    mean = sum(total) / static_cast<float>(width);
  }
  Floats squares = splat(0.f);
  for (Index i = 0; i < width; i += kLanes) {
    const Floats x = load_some(row + i, width - i, mean) - splat(mean);
    squares = fma(x, x, squares);
  }
  const Floats inverse = splat(1 / sqrtf(sum(squares) / static_cast<float>(width) + norm.epsilon));
  for (Index i = 0; i < width; i += kLanes) {
    const Index left = width - i;
    const Floats x = (load_some(row + i, left) - splat(mean)) * inverse * load_some(norm.gain + i, left);
    store_some(out + i, left, norm.bias ? x + load_some(norm.bias + i, left) : x);
  }
}
