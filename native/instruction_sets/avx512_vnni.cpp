// AVX-512 with VNNI: a vector is one register, and one instruction does 64 int8 multiply-adds.
#include <float.h>
#include <immintrin.h>
#include <math.h>
#include <string.h>

#include <bit>

#include "../kernels.h"

namespace heedful {
namespace {

constexpr int kTileRows = 6, kTilePanels = 4;  // 24 sums, 4 weights and an input, of 32 registers
constexpr int kStepsAtOnce = 1, kPanelsForOneRow = 8, kScreenRows = 8, kLowestByte = 0;
constexpr bool kCopiesByWidth = true;
constexpr float kLiveCost = 10;

struct Floats {
  __m512 v;
};
struct Ints {
  __m512i v;
};

inline void prefetch(std::uintptr_t address) { _mm_prefetch(reinterpret_cast<const char*>(address), _MM_HINT_T1); }
inline void prefetch_near(std::uintptr_t address) { _mm_prefetch(reinterpret_cast<const char*>(address), _MM_HINT_T0); }

inline Floats splat(float x) { return {_mm512_set1_ps(x)}; }
inline Floats load(const float* from) { return {_mm512_loadu_ps(from)}; }
inline Floats load(const Half* from) {
  return {_mm512_cvtph_ps(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(from)))};
}
inline void store(float* to, Floats x) { _mm512_storeu_ps(to, x.v); }
inline void store(Half* to, Floats x) {
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), _mm512_cvtps_ph(x.v, _MM_FROUND_TO_NEAREST_INT));
}
inline Floats operator+(Floats a, Floats b) { return {_mm512_add_ps(a.v, b.v)}; }
inline Floats operator-(Floats a, Floats b) { return {_mm512_sub_ps(a.v, b.v)}; }
inline Floats operator*(Floats a, Floats b) { return {_mm512_mul_ps(a.v, b.v)}; }
inline Floats operator/(Floats a, Floats b) { return {_mm512_div_ps(a.v, b.v)}; }
inline Floats fma(Floats a, Floats b, Floats c) { return {_mm512_fmadd_ps(a.v, b.v, c.v)}; }
inline Floats max(Floats a, Floats b) { return {_mm512_max_ps(a.v, b.v)}; }
inline Floats min(Floats a, Floats b) { return {_mm512_min_ps(a.v, b.v)}; }
inline float largest(Floats x) { return _mm512_reduce_max_ps(x.v); }
inline bool any_above(Floats x, float limit) { return _mm512_cmp_ps_mask(x.v, splat(limit).v, _CMP_GT_OQ) != 0; }

inline void store_sums(float* to, Floats a, Floats b, Floats c, Floats d) {
  const __m512 ab = _mm512_add_ps(_mm512_shuffle_f32x4(a.v, b.v, 0x44), _mm512_shuffle_f32x4(a.v, b.v, 0xEE));
  const __m512 cd = _mm512_add_ps(_mm512_shuffle_f32x4(c.v, d.v, 0x44), _mm512_shuffle_f32x4(c.v, d.v, 0xEE));
  __m512 x = _mm512_add_ps(_mm512_shuffle_f32x4(ab, cd, 0x88), _mm512_shuffle_f32x4(ab, cd, 0xDD));
  x = _mm512_add_ps(x, _mm512_permute_ps(x, 0x4E));
  x = _mm512_add_ps(x, _mm512_permute_ps(x, 0xB1));
  _mm_storeu_ps(to, _mm512_castps512_ps128(_mm512_permutexvar_ps(_mm512_set4_epi32(12, 8, 4, 0), x)));
}

inline Floats sums_of_halves(Floats x) {
  __m512 sums = _mm512_add_ps(x.v, _mm512_shuffle_f32x4(x.v, x.v, 0x4E));
  sums = _mm512_add_ps(sums, _mm512_shuffle_f32x4(sums, sums, 0xB1));
  return {_mm512_add_ps(sums, _mm512_permute_ps(sums, 0xB1))};
}

inline Ints splat_ints(std::int32_t x) { return {_mm512_set1_epi32(x)}; }
inline Ints load_ints(const void* from) { return {_mm512_loadu_si512(from)}; }
inline void store_bytes(std::uint8_t* to, Ints x) {
  _mm_storeu_si128(reinterpret_cast<__m128i*>(to), _mm512_cvtepi32_epi8(x.v));
}
inline Ints operator-(Ints a, Ints b) { return {_mm512_sub_epi32(a.v, b.v)}; }
inline Ints operator*(Ints a, Ints b) { return {_mm512_mullo_epi32(a.v, b.v)}; }
inline Ints nearest(Floats x) { return {_mm512_cvtps_epi32(x.v)}; }
inline Floats to_floats(Ints x) { return {_mm512_cvtepi32_ps(x.v)}; }
inline Floats power_of_two(Ints n) {
  return {_mm512_castsi512_ps(_mm512_slli_epi32(_mm512_add_epi32(n.v, _mm512_set1_epi32(127)), 23))};
}
inline Ints add_products(Ints sums, Ints x, Ints w) {
#if defined(__GNUC__)
  asm("vpdpbusd %2, %1, %0" : "+v"(sums.v) : "v"(x.v), "v"(w.v));  // GCC copies each sum twice around the intrinsic
  return sums;
#else
  return {_mm512_dpbusd_epi32(sums.v, x.v, w.v)};
#endif
}
inline void add_interleaved_products(Ints (&sums)[4], Ints x, auto lines) {
  const auto add = [&](int n, __m512i ab, __m512i cd) {
    sums[n] = add_products(sums[n], x, {_mm512_unpacklo_epi16(ab, cd)});
    sums[n + 1] = add_products(sums[n + 1], x, {_mm512_unpackhi_epi16(ab, cd)});
  };
  const __m512i a = load_ints(lines(0)).v, b = load_ints(lines(1)).v, c = load_ints(lines(2)).v,
                d = load_ints(lines(3)).v;
  add(0, _mm512_unpacklo_epi8(a, b), _mm512_unpacklo_epi8(c, d));
  add(2, _mm512_unpackhi_epi8(a, b), _mm512_unpackhi_epi8(c, d));
}
inline void settle_interleaved(Ints (&)[4], Index) {}
inline Ints sums_within_quarters(Ints a, Ints b, Ints c, Ints d) {
  const __m512i ab = _mm512_add_epi32(_mm512_unpacklo_epi32(a.v, b.v), _mm512_unpackhi_epi32(a.v, b.v));
  const __m512i cd = _mm512_add_epi32(_mm512_unpacklo_epi32(c.v, d.v), _mm512_unpackhi_epi32(c.v, d.v));
  return {_mm512_add_epi32(_mm512_unpacklo_epi64(ab, cd), _mm512_unpackhi_epi64(ab, cd))};
}
inline Ints sums_of_quarters(Ints a, Ints b, Ints c, Ints d) {
  const __m512i ab = _mm512_add_epi32(_mm512_shuffle_i32x4(a.v, b.v, 0x44), _mm512_shuffle_i32x4(a.v, b.v, 0xEE));
  const __m512i cd = _mm512_add_epi32(_mm512_shuffle_i32x4(c.v, d.v, 0x44), _mm512_shuffle_i32x4(c.v, d.v, 0xEE));
  return {_mm512_add_epi32(_mm512_shuffle_i32x4(ab, cd, 0x88), _mm512_shuffle_i32x4(ab, cd, 0xDD))};
}

struct Pairs {
  __m512i v;
};
inline Pairs splat_pairs(std::int16_t x) { return {_mm512_set1_epi16(x)}; }
inline Pairs load_pairs(const void* from) { return {_mm512_loadu_si512(from)}; }
inline void store(std::uint16_t* to, Pairs x) { _mm512_storeu_si512(to, x.v); }
inline Pairs operator+(Pairs a, Pairs b) { return {_mm512_add_epi16(a.v, b.v)}; }
inline Pairs operator&(Pairs a, Pairs b) { return {_mm512_and_si512(a.v, b.v)}; }
template <int kBits>
inline Pairs shift_right(Pairs x) {
  return {_mm512_srli_epi16(x.v, kBits)};
}
inline Pairs look_up(const std::uint8_t* table, Pairs x) {
  return {_mm512_shuffle_epi8(_mm512_broadcast_i32x4(_mm_loadu_si128(reinterpret_cast<const __m128i*>(table))), x.v)};
}

#include "../generic/all.h"

}  // namespace

constinit const Kernels avx512_vnni_kernels = kernels_named("avx512_vnni");

}  // namespace heedful
