// Passes over a row of logits.
#pragma once

inline float row_max(const float* row, Index width) {
  Floats top = splat(-FLT_MAX);  // finite, so that a row of -inf minus its maximum is not NaN
  for (Index i = 0; i < width; i += kLanes) top = max(top, load_some(row + i, width - i, -kInfinity));
  return largest(top);
}

inline Summary summarise(const float* row, Index width) {
  const float top = row_max(row, width);
  Floats total = splat(0.f);
  for (Index i = 0; i < width; i += kLanes) total = total + exp(load_some(row + i, width - i, -kInfinity) - splat(top));
  return {top, sum(total)};
}

// In place, over whole vectors. A row with nothing but -inf gives zeros.
inline void softmax(float* row, Index width) {
  const Floats top = splat(row_max(row, width));
  Floats total = splat(0.f);
  for (Index i = 0; i < width; i += kLanes) {
    const Floats x = exp(load(row + i) - top);
    store(row + i, x);
    total = total + x;
  }
  const float whole = sum(total);
  const Floats inverse = splat(whole == 0 ? 0 : 1 / whole);
  for (Index i = 0; i < width; i += kLanes) store(row + i, load(row + i) * inverse);
}

inline Index find_above(const float* row, Index from, Index width, float threshold) {
  while (from + kLanes <= width && !any_above(load(row + from), threshold)) from += kLanes;
  while (from < width && !(row[from] > threshold)) ++from;
  return from;
}
