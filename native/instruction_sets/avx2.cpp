// AVX2 with FMA and F16C: a vector is two registers.
#include <float.h>
#include <immintrin.h>
#include <math.h>
#include <string.h>

#include <bit>

#include "../kernels.h"

namespace heedful {
namespace {

constexpr int kTileRows = 4, kTilePanels = 1;  // 8 sums, 4 weights, 2 inputs and 2 products fill the 16 registers
constexpr int kStepsAtOnce = 2, kPanelsForOneRow = 4, kScreenRows = 3, kLowestByte = 0;
constexpr bool kCopiesByWidth = true;
constexpr float kLiveCost = 2.5;

struct Floats {
  __m256 lo, hi;
};
struct Ints {
  __m256i lo, hi;
};

inline void prefetch(std::uintptr_t address) { _mm_prefetch(reinterpret_cast<const char*>(address), _MM_HINT_T1); }
inline void prefetch_near(std::uintptr_t address) { _mm_prefetch(reinterpret_cast<const char*>(address), _MM_HINT_T0); }

inline Floats splat(float x) { return {_mm256_set1_ps(x), _mm256_set1_ps(x)}; }
inline Floats load(const float* from) { return {_mm256_loadu_ps(from), _mm256_loadu_ps(from + 8)}; }
inline Floats load(const Half* from) {
  const auto* halves = reinterpret_cast<const __m128i*>(from);
  return {_mm256_cvtph_ps(_mm_loadu_si128(halves)), _mm256_cvtph_ps(_mm_loadu_si128(halves + 1))};
}
inline void store(float* to, Floats x) {
  _mm256_storeu_ps(to, x.lo);
  _mm256_storeu_ps(to + 8, x.hi);
}
inline void store(Half* to, Floats x) {
  auto* halves = reinterpret_cast<__m128i*>(to);
  _mm_storeu_si128(halves, _mm256_cvtps_ph(x.lo, _MM_FROUND_TO_NEAREST_INT));
  _mm_storeu_si128(halves + 1, _mm256_cvtps_ph(x.hi, _MM_FROUND_TO_NEAREST_INT));
}
inline Floats operator+(Floats a, Floats b) { return {_mm256_add_ps(a.lo, b.lo), _mm256_add_ps(a.hi, b.hi)}; }
inline Floats operator-(Floats a, Floats b) { return {_mm256_sub_ps(a.lo, b.lo), _mm256_sub_ps(a.hi, b.hi)}; }
inline Floats operator*(Floats a, Floats b) { return {_mm256_mul_ps(a.lo, b.lo), _mm256_mul_ps(a.hi, b.hi)}; }
inline Floats operator/(Floats a, Floats b) { return {_mm256_div_ps(a.lo, b.lo), _mm256_div_ps(a.hi, b.hi)}; }
inline Floats fma(Floats a, Floats b, Floats c) {
  return {_mm256_fmadd_ps(a.lo, b.lo, c.lo), _mm256_fmadd_ps(a.hi, b.hi, c.hi)};
}
inline Floats max(Floats a, Floats b) { return {_mm256_max_ps(a.lo, b.lo), _mm256_max_ps(a.hi, b.hi)}; }
inline Floats min(Floats a, Floats b) { return {_mm256_min_ps(a.lo, b.lo), _mm256_min_ps(a.hi, b.hi)}; }
inline float largest(Floats x) {
  const __m256 eight = _mm256_max_ps(x.lo, x.hi);
  __m128 four = _mm_max_ps(_mm256_castps256_ps128(eight), _mm256_extractf128_ps(eight, 1));
  four = _mm_max_ps(four, _mm_movehl_ps(four, four));
  return _mm_cvtss_f32(_mm_max_ss(four, _mm_movehdup_ps(four)));
}
inline bool any_above(Floats x, float limit) {
  const __m256 bar = _mm256_set1_ps(limit);
  return _mm256_movemask_ps(_mm256_or_ps(_mm256_cmp_ps(x.lo, bar, _CMP_GT_OQ), _mm256_cmp_ps(x.hi, bar, _CMP_GT_OQ))) !=
         0;
}

inline __m128 four_sums(Floats x) {
  const __m256 eight = _mm256_add_ps(x.lo, x.hi);
  return _mm_add_ps(_mm256_castps256_ps128(eight), _mm256_extractf128_ps(eight, 1));
}
inline __m128 two_sums_each(__m128 a, __m128 b) { return _mm_add_ps(_mm_movelh_ps(a, b), _mm_movehl_ps(b, a)); }
inline void store_sums(float* to, Floats a, Floats b, Floats c, Floats d) {
  _mm_storeu_ps(to, _mm_hadd_ps(two_sums_each(four_sums(a), four_sums(b)), two_sums_each(four_sums(c), four_sums(d))));
}

inline Floats sums_of_halves(Floats x) {
  __m256 sums = _mm256_add_ps(x.lo, x.hi);
  sums = _mm256_add_ps(sums, _mm256_permute2f128_ps(sums, sums, 1));
  sums = _mm256_add_ps(sums, _mm256_permute_ps(sums, 0xB1));
  return {sums, sums};
}

inline Ints splat_ints(std::int32_t x) { return {_mm256_set1_epi32(x), _mm256_set1_epi32(x)}; }
inline Ints load_ints(const void* from) {
  const auto* halves = static_cast<const __m256i*>(from);
  return {_mm256_loadu_si256(halves), _mm256_loadu_si256(halves + 1)};
}
inline void store_bytes(std::uint8_t* to, Ints x) {
  const __m256i words = _mm256_permute4x64_epi64(_mm256_packs_epi32(x.lo, x.hi), 0xD8);
  _mm_storeu_si128(reinterpret_cast<__m128i*>(to),
                   _mm_packus_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1)));
}
inline Ints operator-(Ints a, Ints b) { return {_mm256_sub_epi32(a.lo, b.lo), _mm256_sub_epi32(a.hi, b.hi)}; }
inline Ints operator*(Ints a, Ints b) { return {_mm256_mullo_epi32(a.lo, b.lo), _mm256_mullo_epi32(a.hi, b.hi)}; }
inline Ints nearest(Floats x) { return {_mm256_cvtps_epi32(x.lo), _mm256_cvtps_epi32(x.hi)}; }
inline Floats to_floats(Ints x) { return {_mm256_cvtepi32_ps(x.lo), _mm256_cvtepi32_ps(x.hi)}; }
inline __m256 power_of_two(__m256i n) {
  return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_add_epi32(n, _mm256_set1_epi32(127)), 23));
}
inline Floats power_of_two(Ints n) { return {power_of_two(n.lo), power_of_two(n.hi)}; }

inline __m256i add_widened(__m256i sums, __m256i words) {
#if defined(__GNUC__)
  alignas(32) static const std::int16_t ones[16] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
  // Left to itself, GCC gives the ones a register and spills the sums.
  asm("vpmaddwd %2, %1, %1; vpaddd %1, %0, %0" : "+x"(sums), "+x"(words) : "m"(ones));
  return sums;
#else
  return _mm256_add_epi32(sums, _mm256_madd_epi16(words, _mm256_set1_epi16(1)));
#endif
}
// Four products are summed in 16 bits. The packing chooses scales that keep this from overflowing.
inline __m256i add_products(__m256i sums, __m256i x0, __m256i w0, __m256i x1, __m256i w1) {
  return add_widened(sums, _mm256_add_epi16(_mm256_maddubs_epi16(x0, w0), _mm256_maddubs_epi16(x1, w1)));
}
inline Ints add_products(Ints sums, Ints x0, Ints w0, Ints x1, Ints w1) {
  return {add_products(sums.lo, x0.lo, w0.lo, x1.lo, w1.lo), add_products(sums.hi, x0.hi, w0.hi, x1.hi, w1.hi)};
}
inline Ints add_products(Ints sums, Ints x, Ints w) {
  return {add_widened(sums.lo, _mm256_maddubs_epi16(x.lo, w.lo)),
          add_widened(sums.hi, _mm256_maddubs_epi16(x.hi, w.hi))};
}

// A live four's products fit in 16 bits, so each 32 hold two outputs. With the low one raised above zero, one sum takes
// both as they lie, and the other the high one alone.
constexpr std::int32_t kRaise = 1 << 15;
inline void add_raised(__m256i& both, __m256i& high, __m256i words) {
  words = _mm256_xor_si256(words, _mm256_set1_epi32(kRaise));
#if defined(__GNUC__)
  asm("vpaddd %2, %0, %0; vpsrad $16, %2, %2; vpaddd %2, %1, %1"
      : "+x"(both), "+x"(high), "+x"(words));  // or GCC spills
#else
  both = _mm256_add_epi32(both, words), high = _mm256_add_epi32(high, _mm256_srai_epi32(words, 16));
#endif
}
inline void add_interleaved_products(Ints (&sums)[4], Ints x, auto lines) {
  const __m256i x01 = _mm256_shuffle_epi8(x.lo, _mm256_set1_epi16(0x0100));
  const __m256i x23 = _mm256_shuffle_epi8(x.lo, _mm256_set1_epi16(0x0302));
  const auto add_half = [&](int offset, __m256i& both0, __m256i& high0, __m256i& both1, __m256i& high1) {
    const auto line = [&](int n) { return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(lines(n) + offset)); };
    const auto words = [&](__m256i ab, __m256i cd) {
      return _mm256_add_epi16(_mm256_maddubs_epi16(x01, ab), _mm256_maddubs_epi16(x23, cd));
    };
    const __m256i a = line(0), b = line(1), c = line(2), d = line(3);
    add_raised(both0, high0, words(_mm256_unpacklo_epi8(a, b), _mm256_unpacklo_epi8(c, d)));
    add_raised(both1, high1, words(_mm256_unpackhi_epi8(a, b), _mm256_unpackhi_epi8(c, d)));
  };
  add_half(0, sums[0].lo, sums[1].lo, sums[2].lo, sums[3].lo);
  add_half(32, sums[0].hi, sums[1].hi, sums[2].hi, sums[3].hi);
}
inline void settle_interleaved(Ints (&sums)[4], Index fours) {
  const __m256i raised = _mm256_set1_epi32(static_cast<std::int32_t>(fours * kRaise));
  const auto settle = [&](__m256i& both, __m256i& high) {
    const __m256i low = _mm256_sub_epi32(_mm256_sub_epi32(both, _mm256_slli_epi32(high, 16)), raised);
    both = _mm256_unpacklo_epi32(low, high), high = _mm256_unpackhi_epi32(low, high);
  };
  settle(sums[0].lo, sums[1].lo), settle(sums[0].hi, sums[1].hi);
  settle(sums[2].lo, sums[3].lo), settle(sums[2].hi, sums[3].hi);
}
inline __m256i sums_within_quarters(__m256i a, __m256i b, __m256i c, __m256i d) {
  return _mm256_hadd_epi32(_mm256_hadd_epi32(a, b), _mm256_hadd_epi32(c, d));
}
inline Ints sums_within_quarters(Ints a, Ints b, Ints c, Ints d) {
  return {sums_within_quarters(a.lo, b.lo, c.lo, d.lo), sums_within_quarters(a.hi, b.hi, c.hi, d.hi)};
}
inline __m256i sums_of_quarters(Ints a, Ints b) {
  const __m256i x = _mm256_add_epi32(a.lo, a.hi), y = _mm256_add_epi32(b.lo, b.hi);
  return _mm256_add_epi32(_mm256_permute2x128_si256(x, y, 0x20), _mm256_permute2x128_si256(x, y, 0x31));
}
inline Ints sums_of_quarters(Ints a, Ints b, Ints c, Ints d) {
  return {sums_of_quarters(a, b), sums_of_quarters(c, d)};
}

struct Pairs {
  __m256i v;
};
inline Pairs splat_pairs(std::int16_t x) { return {_mm256_set1_epi16(x)}; }
inline Pairs load_pairs(const void* from) { return {_mm256_loadu_si256(static_cast<const __m256i*>(from))}; }
inline void store(std::uint16_t* to, Pairs x) { _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), x.v); }
inline Pairs operator+(Pairs a, Pairs b) { return {_mm256_add_epi16(a.v, b.v)}; }
inline Pairs operator&(Pairs a, Pairs b) { return {_mm256_and_si256(a.v, b.v)}; }
template <int kBits>
inline Pairs shift_right(Pairs x) {
  return {_mm256_srli_epi16(x.v, kBits)};
}
inline Pairs look_up(const std::uint8_t* table, Pairs x) {
  return {
      _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128(reinterpret_cast<const __m128i*>(table))), x.v)};
}

#include "../generic/all.h"
#include "avx2_tiles.h"

}  // namespace

constinit const Kernels avx2_kernels = kernels_named("avx2", multiply_in_words);

}  // namespace heedful
