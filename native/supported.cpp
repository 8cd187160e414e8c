// Asks the CPU and the system which instructions may run. This file itself is built for the oldest CPU.
#include "cpu.h"

#if defined(HEEDFUL_X86) && defined(_MSC_VER)
#include <intrin.h>
#elif defined(HEEDFUL_X86)
#include <cpuid.h>
#elif defined(HEEDFUL_ARM) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace heedful {
namespace {

#ifdef HEEDFUL_X86
struct Leaf {
  unsigned a, b, c, d;
};

Leaf cpuid(unsigned number) {
  Leaf leaf;
#ifdef _MSC_VER
  __cpuidex(reinterpret_cast<int*>(&leaf), number, 0);
#else
  __cpuid_count(number, 0, leaf.a, leaf.b, leaf.c, leaf.d);
#endif
  return leaf;
}

// The registers that the system saves when it switches threads.
unsigned saved_registers() {
#ifdef _MSC_VER
  return static_cast<unsigned>(_xgetbv(0));
#else
  unsigned low, high;
  asm volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  return low;
#endif
}

bool has(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

std::vector<const Kernels*> vector_kernels() {
  constexpr unsigned kFma = 1 << 12, kXgetbv = 1 << 27, kAvx = 1 << 28, kF16c = 1 << 29;        // leaf 1, c
  constexpr unsigned kAvx2 = 1 << 5, kAvx512F = 1 << 16, kAvx512Bw = 1 << 30, kVnni = 1 << 11;  // leaf 7, b and c
  constexpr unsigned kYmm = 0x06, kZmm = 0xE6;
  if (cpuid(0).a < 7 || !has(cpuid(1).c, kFma | kXgetbv | kAvx | kF16c)) return {};
  const Leaf more = cpuid(7);
  if (!has(more.b, kAvx2) || !has(saved_registers(), kYmm)) return {};
  if (!has(more.b, kAvx512F | kAvx512Bw) || !has(more.c, kVnni) || !has(saved_registers(), kZmm))
    return {&avx2_kernels};
  return {&avx512_vnni_kernels, &avx2_kernels};
}
#else
std::vector<const Kernels*> vector_kernels() {
#if defined(HEEDFUL_ARM) && defined(__APPLE__)
  return {&neon_kernels};  // every Arm Mac has the dot product
#elif defined(HEEDFUL_ARM) && defined(__linux__)
  if (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) return {&neon_kernels};
#endif
  return {};
}
#endif

}  // namespace

std::vector<const Kernels*> supported_kernels() {
  std::vector<const Kernels*> found = vector_kernels();
  found.push_back(&portable_kernels);
  return found;
}

}  // namespace heedful
