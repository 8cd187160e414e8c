// Vectors that run off the end of a row, and element-wise functions.
#pragma once

constexpr float kInfinity = HUGE_VALF;

inline float larger(float a, float b) { return a > b ? a : b; }

template <class T>
inline Floats load_some(const T* from, Index count, T filler = 0) {
  if (count >= kLanes) return load(from);
  T padded[kLanes];
  for (Index i = 0; i < kLanes; ++i) padded[i] = i < count ? from[i] : filler;
  return load(padded);
}

template <class T>
inline void store_some(T* to, Index count, Floats x) {
  if (count >= kLanes) return store(to, x);
  T padded[kLanes];
  store(padded, x);
  for (Index i = 0; i < count; ++i) to[i] = padded[i];
}

// The other lanes become -inf. Written one by one, they would stall the next read of the whole vector.
inline Floats only_first(Index count, Floats x) {
  static constexpr float kPlaces[kLanes] = {.5,  1.5, 2.5,  3.5,  4.5,  5.5,  6.5,  7.5,
                                            8.5, 9.5, 10.5, 11.5, 12.5, 13.5, 14.5, 15.5};
  return min(x, (splat(static_cast<float>(count)) - load(kPlaces)) * splat(kInfinity));
}

inline float sum(Floats x) {
  float sums[4];
  store_sums(sums, x, x, x, x);
  return sums[0];
}

// e^x = 2^n e^r with |r| <= ln(2) / 2. Anything below -88 gives exactly zero, and NaN stays NaN.
inline Floats exp(Floats x) {
  x = min(splat(88.f), max(splat(-88.f), x));
  const Ints whole = nearest(x * splat(1.44269504f));
  const Floats n = to_floats(whole);
  const Floats r = fma(n, splat(2.12194440e-4f), fma(n, splat(-0.693359375f), x));  // ln 2 in two parts
  Floats series = splat(1.f / 720);
  series = fma(series, r, splat(1.f / 120));
  series = fma(series, r, splat(1.f / 24));
  series = fma(series, r, splat(1.f / 6));
  series = fma(series, r, splat(0.5f));
  series = fma(series, r, splat(1.f));
  return fma(series, r, splat(1.f)) * power_of_two(whole);
}

inline Floats times_sigmoid(Floats x, Floats of) { return x / (splat(1.f) + exp(splat(0.f) - of)); }

// x Φ(x) = max(x, 0) - |x| erfc(|x| / √2) / 2, with erfc from Abramowitz and Stegun 7.1.26.
inline Floats gelu(Floats x) {
  const Floats size = max(splat(0.f) - x, x);
  const Floats t = splat(1.f) / fma(size, splat(0.3275911f * 0.70710678f), splat(1.f));
  Floats series = fma(splat(1.061405429f), t, splat(-1.453152027f));
  series = fma(series, t, splat(1.421413741f));
  series = fma(series, t, splat(-0.284496736f));
  series = fma(series, t, splat(0.254829592f));
  const Floats erfc = series * t * exp(x * x * splat(-0.5f));
  return fma(size * erfc, splat(-0.5f), max(splat(0.f), x));
}

inline Floats activate(Activation activation, Floats x) {
  switch (activation) {
    case Activation::relu:
      return max(splat(0.f), x);
    case Activation::gelu:
      return gelu(x);
    case Activation::gelu_tanh:  // (1 + tanh z) / 2 = sigmoid(2z)
      return times_sigmoid(x, x * fma(x * x, splat(1.59576912f * 0.044715f), splat(1.59576912f)));
    case Activation::swish:
      return times_sigmoid(x, x);
    default:
      return x;
  }
}
