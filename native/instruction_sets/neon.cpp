// 64-bit Arm with the dot-product instructions: a vector is four registers.
#include <arm_neon.h>
#include <float.h>
#include <math.h>
#include <string.h>

#include <bit>

#include "../kernels.h"

namespace heedful {
namespace {

constexpr int kTileRows = 5, kTilePanels = 1;  // 20 sums, 4 weights and 5 inputs, of 32 registers
constexpr int kStepsAtOnce = 1, kPanelsForOneRow = 4, kScreenRows = 4;
constexpr int kLowestByte = -128;  // the instruction for unsigned times signed bytes came later: the M1 lacks it
constexpr bool kCopiesByWidth = true;
constexpr float kLiveCost = 6;

struct Floats {
  float32x4_t a, b, c, d;
};
struct Ints {
  int32x4_t a, b, c, d;
};

template <class Result, class Function, class... Vectors>
inline Result each(Function quarter, Vectors... x) {
  return {quarter(x.a...), quarter(x.b...), quarter(x.c...), quarter(x.d...)};
}

inline void prefetch(std::uintptr_t address) { __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2); }
inline void prefetch_near(std::uintptr_t address) { __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 3); }

inline Floats splat(float x) { return {vdupq_n_f32(x), vdupq_n_f32(x), vdupq_n_f32(x), vdupq_n_f32(x)}; }
inline Floats load(const float* from) {
  return {vld1q_f32(from), vld1q_f32(from + 4), vld1q_f32(from + 8), vld1q_f32(from + 12)};
}
inline Floats load(const Half* from) {
  const auto four = [=](int i) { return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(from + i))); };
  return {four(0), four(4), four(8), four(12)};
}
inline void store(float* to, Floats x) {
  vst1q_f32(to, x.a), vst1q_f32(to + 4, x.b), vst1q_f32(to + 8, x.c), vst1q_f32(to + 12, x.d);
}
inline void store(Half* to, Floats x) {
  const auto four = [=](int i, float32x4_t some) { vst1_u16(to + i, vreinterpret_u16_f16(vcvt_f16_f32(some))); };
  four(0, x.a), four(4, x.b), four(8, x.c), four(12, x.d);
}
inline Floats operator+(Floats x, Floats y) {
  return each<Floats>([](auto a, auto b) { return vaddq_f32(a, b); }, x, y);
}
inline Floats operator-(Floats x, Floats y) {
  return each<Floats>([](auto a, auto b) { return vsubq_f32(a, b); }, x, y);
}
inline Floats operator*(Floats x, Floats y) {
  return each<Floats>([](auto a, auto b) { return vmulq_f32(a, b); }, x, y);
}
inline Floats operator/(Floats x, Floats y) {
  return each<Floats>([](auto a, auto b) { return vdivq_f32(a, b); }, x, y);
}
inline Floats fma(Floats x, Floats y, Floats z) {
  return each<Floats>([](auto a, auto b, auto c) { return vfmaq_f32(c, a, b); }, x, y, z);
}

// Not Arm's own maximum and minimum, which treat NaN in another way.
inline Floats max(Floats x, Floats y) {
  return each<Floats>([](auto a, auto b) { return vbslq_f32(vcgtq_f32(a, b), a, b); }, x, y);
}
inline Floats min(Floats x, Floats y) {
  return each<Floats>([](auto a, auto b) { return vbslq_f32(vcltq_f32(a, b), a, b); }, x, y);
}
inline float largest(Floats x) { return vmaxvq_f32(vmaxq_f32(vmaxq_f32(x.a, x.b), vmaxq_f32(x.c, x.d))); }
inline bool any_above(Floats x, float limit) {
  return vmaxnmvq_f32(vmaxnmq_f32(vmaxnmq_f32(x.a, x.b), vmaxnmq_f32(x.c, x.d))) > limit;
}

inline float32x2_t two_sums(Floats x) {
  const float32x4_t four = vaddq_f32(vaddq_f32(x.a, x.c), vaddq_f32(x.b, x.d));
  return vadd_f32(vget_low_f32(four), vget_high_f32(four));
}
inline void store_sums(float* to, Floats a, Floats b, Floats c, Floats d) {
  vst1q_f32(to, vpaddq_f32(vcombine_f32(two_sums(a), two_sums(b)), vcombine_f32(two_sums(c), two_sums(d))));
}

inline Floats sums_of_halves(Floats x) {
  const float32x4_t four = vaddq_f32(vaddq_f32(x.a, x.c), vaddq_f32(x.b, x.d));
  const float32x4_t sums = vaddq_f32(four, vrev64q_f32(four));
  return {sums, sums, sums, sums};
}

inline Ints splat_ints(std::int32_t x) { return {vdupq_n_s32(x), vdupq_n_s32(x), vdupq_n_s32(x), vdupq_n_s32(x)}; }
inline Ints load_ints(const void* from) {
  const auto four = [=](int i) {
    return vreinterpretq_s32_s8(vld1q_s8(static_cast<const std::int8_t*>(from) + 4 * i));
  };
  return {four(0), four(4), four(8), four(12)};
}
inline void store_bytes(std::uint8_t* to, Ints x) {
  const auto eight = [](int32x4_t a, int32x4_t b) { return vmovn_s16(vcombine_s16(vmovn_s32(a), vmovn_s32(b))); };
  vst1q_u8(to, vreinterpretq_u8_s8(vcombine_s8(eight(x.a, x.b), eight(x.c, x.d))));
}
inline Ints operator-(Ints x, Ints y) {
  return each<Ints>([](auto a, auto b) { return vsubq_s32(a, b); }, x, y);
}
inline Ints operator*(Ints x, Ints y) {
  return each<Ints>([](auto a, auto b) { return vmulq_s32(a, b); }, x, y);
}
inline Ints nearest(Floats x) {
  return each<Ints>([](auto a) { return vcvtnq_s32_f32(a); }, x);
}
inline Floats to_floats(Ints x) {
  return each<Floats>([](auto a) { return vcvtq_f32_s32(a); }, x);
}
inline Floats power_of_two(Ints n) {
  return each<Floats>([](auto a) { return vreinterpretq_f32_s32(vshlq_n_s32(vaddq_s32(a, vdupq_n_s32(127)), 23)); }, n);
}
inline Ints add_products(Ints sums, Ints x, Ints w) {
  return each<Ints>(
      [](auto s, auto a, auto b) { return vdotq_s32(s, vreinterpretq_s8_s32(a), vreinterpretq_s8_s32(b)); }, sums, x,
      w);
}
inline void add_interleaved_products(Ints (&sums)[4], Ints x, auto lines) {
  const auto add_quarter = [&](int32x4_t Ints::* quarter, int offset) {
    const auto line = [&](int n) { return vld1q_s8(reinterpret_cast<const std::int8_t*>(lines(n) + offset)); };
    const int8x16x2_t ab = vzipq_s8(line(0), line(1)), cd = vzipq_s8(line(2), line(3));
    for (int half = 0; half < 2; ++half) {
      const int16x8x2_t fours = vzipq_s16(vreinterpretq_s16_s8(ab.val[half]), vreinterpretq_s16_s8(cd.val[half]));
      for (int n = 0; n < 2; ++n) {
        int32x4_t& sum = sums[2 * half + n].*quarter;
        sum = vdotq_s32(sum, vreinterpretq_s8_s32(x.a), vreinterpretq_s8_s16(fours.val[n]));
      }
    }
  };
  add_quarter(&Ints::a, 0), add_quarter(&Ints::b, 16), add_quarter(&Ints::c, 32), add_quarter(&Ints::d, 48);
}
inline void settle_interleaved(Ints (&)[4], Index) {}
inline Ints sums_within_quarters(Ints w, Ints x, Ints y, Ints z) {
  return each<Ints>([](auto a, auto b, auto c, auto d) { return vpaddq_s32(vpaddq_s32(a, b), vpaddq_s32(c, d)); }, w, x,
                    y, z);
}
inline Ints sums_of_quarters(Ints a, Ints b, Ints c, Ints d) {
  const auto total = [](Ints x) { return vaddq_s32(vaddq_s32(x.a, x.b), vaddq_s32(x.c, x.d)); };
  return {total(a), total(b), total(c), total(d)};
}

struct Pairs {
  uint16x8_t v;
};
inline Pairs splat_pairs(std::uint16_t x) { return {vdupq_n_u16(x)}; }
inline Pairs load_pairs(const std::uint8_t* from) { return {vreinterpretq_u16_u8(vld1q_u8(from))}; }
inline void store(std::uint16_t* to, Pairs x) { vst1q_u16(to, x.v); }
inline Pairs operator+(Pairs a, Pairs b) { return {vaddq_u16(a.v, b.v)}; }
inline Pairs operator&(Pairs a, Pairs b) { return {vandq_u16(a.v, b.v)}; }
template <int kBits>
inline Pairs shift_right(Pairs x) {
  return {vshrq_n_u16(x.v, kBits)};
}
inline Pairs look_up(const std::uint8_t* table, Pairs x) {
  return {vreinterpretq_u16_u8(vqtbl1q_u8(vld1q_u8(table), vreinterpretq_u8_u16(x.v)))};
}

#include "../generic/all.h"

}  // namespace

constinit const Kernels neon_kernels = kernels_named("neon");

}  // namespace heedful
