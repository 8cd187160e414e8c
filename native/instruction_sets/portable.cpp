// Plain C++ for any CPU, and the definition of each vector operation.
#include <float.h>
#include <math.h>
#include <string.h>

#include <bit>

#include "../kernels.h"

namespace heedful {
namespace {

constexpr int kTileRows = 2, kTilePanels = 1, kStepsAtOnce = 1, kPanelsForOneRow = 1, kScreenRows = 1;
constexpr int kLowestByte = 0;  // of a quantised input: -128 where the instruction set multiplies only signed bytes
constexpr bool kCopiesByWidth = false;  // of some kernels, for the usual widths. Here they would be slow to compile
constexpr float kLiveCost = 1.6f;

struct Floats {
  float v[kLanes];
};
struct Ints {
  std::int32_t v[kLanes];
};

template <class Vector, class Function>
inline Vector each(Function lane) {
  Vector result;
  for (int i = 0; i < kLanes; ++i) result.v[i] = lane(i);
  return result;
}

inline float from_half(Half half) {
  const std::uint32_t sign = (half & 0x8000u) << 16, rest = half & 0x7FFFu;
  const float size =
      rest >= 0x7C00 ? std::bit_cast<float>(rest << 13 | 0x7F800000) : std::bit_cast<float>(rest << 13) * 0x1p112f;
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(size) | sign);
}

// For NaN and for numbers within float16's range. Rounds to nearest, ties to even.
inline Half to_half(float x) {
  if (x != x) return 0x7E00;
  const std::uint32_t bits = std::bit_cast<std::uint32_t>(x), sign = bits >> 16 & 0x8000, rest = bits & 0x7FFFFFFF;
  if (fabsf(x) < 0x1p-14f) return static_cast<Half>(sign | static_cast<std::uint32_t>(nearbyintf(fabsf(x) * 0x1p24f)));
  return static_cast<Half>(sign | (rest - (112u << 23) + 0xFFF + (rest >> 13 & 1)) >> 13);
}

inline void prefetch(std::uintptr_t) {}
inline void prefetch_near(std::uintptr_t) {}

inline Floats splat(float x) {
  return each<Floats>([&](int) { return x; });
}
inline Floats load(const float* from) {
  return each<Floats>([&](int i) { return from[i]; });
}
inline Floats load(const Half* from) {
  return each<Floats>([&](int i) { return from_half(from[i]); });
}
inline void store(float* to, Floats x) { memcpy(to, x.v, sizeof x.v); }
inline void store(Half* to, Floats x) {
  for (int i = 0; i < kLanes; ++i) to[i] = to_half(x.v[i]);
}
inline Floats operator+(Floats a, Floats b) {
  return each<Floats>([&](int i) { return a.v[i] + b.v[i]; });
}
inline Floats operator-(Floats a, Floats b) {
  return each<Floats>([&](int i) { return a.v[i] - b.v[i]; });
}
inline Floats operator*(Floats a, Floats b) {
  return each<Floats>([&](int i) { return a.v[i] * b.v[i]; });
}
inline Floats operator/(Floats a, Floats b) {
  return each<Floats>([&](int i) { return a.v[i] / b.v[i]; });
}
inline Floats fma(Floats a, Floats b, Floats c) { return a * b + c; }  // a true FMA is very slow where the CPU lacks it

// Both give their second argument if either is NaN.
inline Floats max(Floats a, Floats b) {
  return each<Floats>([&](int i) { return a.v[i] > b.v[i] ? a.v[i] : b.v[i]; });
}
inline Floats min(Floats a, Floats b) {
  return each<Floats>([&](int i) { return a.v[i] < b.v[i] ? a.v[i] : b.v[i]; });
}

inline float largest(Floats x) {
  float top = x.v[0];
  for (float lane : x.v) top = lane > top ? lane : top;
  return top;
}
inline bool any_above(Floats x, float limit) {
  bool found = false;
  for (float lane : x.v) found |= lane > limit;
  return found;
}

// The upper half is added to the lower until one lane is left.
inline float fold(Floats x) {
  for (int half = kLanes / 2; half > 0; half /= 2) {
    for (int i = 0; i < half; ++i) x.v[i] += x.v[i + half];
  }
  return x.v[0];
}
inline void store_sums(float* to, Floats a, Floats b, Floats c, Floats d) {
  to[0] = fold(a), to[1] = fold(b), to[2] = fold(c), to[3] = fold(d);
}

// One half is the first two of every four lanes, and the other the rest. Each lane gets the sum of its own half.
inline Floats sums_of_halves(Floats x) {
  const auto add_partners = [](Floats y, int bit) {
    return each<Floats>([&](int i) { return y.v[i] + y.v[i ^ bit]; });
  };
  return add_partners(add_partners(add_partners(x, 8), 4), 1);
}

inline Ints splat_ints(std::int32_t x) {
  return each<Ints>([&](int) { return x; });
}
inline Ints load_ints(const void* from) {
  Ints x;
  memcpy(x.v, from, sizeof x.v);
  return x;
}
inline void store_bytes(std::uint8_t* to, Ints x) {
  for (int i = 0; i < kLanes; ++i) to[i] = static_cast<std::uint8_t>(x.v[i]);
}
inline Ints operator-(Ints a, Ints b) {
  return each<Ints>([&](int i) { return a.v[i] - b.v[i]; });
}
inline Ints operator*(Ints a, Ints b) {
  return each<Ints>([&](int i) { return a.v[i] * b.v[i]; });
}

// Adding 1.5 · 2^23 leaves the nearest integer in the low bits. For |x| < 2^22.
inline Ints nearest(Floats x) {
  return each<Ints>(
      [&](int i) { return static_cast<std::int32_t>(std::bit_cast<std::uint32_t>(x.v[i] + 0x1.8p23f) - 0x4B400000u); });
}
inline Floats to_floats(Ints x) {
  return each<Floats>([&](int i) { return static_cast<float>(x.v[i]); });
}
inline Floats power_of_two(Ints n) {
  return each<Floats>([&](int i) { return std::bit_cast<float>((static_cast<std::uint32_t>(n.v[i]) + 127) << 23); });
}

// Each lane adds the dot product of four unsigned bytes of x with four signed bytes of w.
inline Ints add_products(Ints sums, Ints x, Ints w) {
  const auto* inputs = reinterpret_cast<const std::uint8_t*>(x.v);
  const auto* weights = reinterpret_cast<const std::int8_t*>(w.v);
  std::int16_t products[4 * kLanes];
  for (int i = 0; i < 4 * kLanes; ++i) products[i] = static_cast<std::int16_t>(inputs[i] * weights[i]);
  return each<Ints>([&](int i) {
    return sums.v[i] + products[4 * i] + products[4 * i + 1] + products[4 * i + 2] + products[4 * i + 3];
  });
}

// The same for weights that lie in four lines of 64 bytes, a line for each of a lane's four inputs.
// In each quarter, the nth sums take the nth four bytes of that quarter of the lines.
inline void add_interleaved_products(Ints (&sums)[4], Ints x, auto lines) {
  const auto* inputs = reinterpret_cast<const std::uint8_t*>(x.v);
  std::int32_t totals[64] = {};
  for (int line = 0; line < 4; ++line) {
    for (int i = 0; i < 64; ++i) totals[i] += inputs[line] * static_cast<std::int8_t>(lines(line)[i]);
  }
  for (int n = 0; n < 4; ++n)
    sums[n] = each<Ints>([&](int i) { return sums[n].v[i] + totals[i / 4 * 16 + n * 4 + i % 4]; });
}
// After that many calls. An instruction set may keep the sums in a form of its own until then.
inline void settle_interleaved(Ints (&)[4], Index) {}

// In each quarter of the result, lane n is the sum of that quarter of the nth vector.
inline Ints sums_within_quarters(Ints a, Ints b, Ints c, Ints d) {
  const Ints all[] = {a, b, c, d};
  return each<Ints>([&](int i) {
    const std::int32_t* quarter = all[i % 4].v + i / 4 * 4;
    return quarter[0] + quarter[1] + quarter[2] + quarter[3];
  });
}
// The nth quarter of the result is the sum of the nth vector's quarters.
inline Ints sums_of_quarters(Ints a, Ints b, Ints c, Ints d) {
  const Ints all[] = {a, b, c, d};
  return each<Ints>([&](int i) {
    const std::int32_t* lane = all[i / 4].v + i % 4;
    return lane[0] + lane[4] + lane[8] + lane[12];
  });
}

// One register of 16-bit lanes, each of them a pair of bytes. Its width is the instruction set's own.
struct Pairs {
  std::uint16_t v[kLanes];
};
inline Pairs splat_pairs(std::uint16_t x) {
  return each<Pairs>([&](int) { return x; });
}
inline Pairs load_pairs(const std::uint8_t* from) {
  return each<Pairs>([&](int i) { return from[2 * i] | from[2 * i + 1] << 8; });
}
inline void store(std::uint16_t* to, Pairs x) { memcpy(to, x.v, sizeof x.v); }
inline Pairs operator+(Pairs a, Pairs b) {
  return each<Pairs>([&](int i) { return a.v[i] + b.v[i]; });
}
inline Pairs operator&(Pairs a, Pairs b) {
  return each<Pairs>([&](int i) { return a.v[i] & b.v[i]; });
}
template <int kBits>
inline Pairs shift_right(Pairs x) {
  return each<Pairs>([&](int i) { return x.v[i] >> kBits; });
}
// Each byte, which is below 16, becomes that entry of the table.
inline Pairs look_up(const std::uint8_t* table, Pairs x) {
  return each<Pairs>([&](int i) { return table[x.v[i] & 15] | table[x.v[i] >> 8] << 8; });
}

#include "../generic/all.h"

}  // namespace

constinit const Kernels portable_kernels = kernels_named("portable");

}  // namespace heedful
