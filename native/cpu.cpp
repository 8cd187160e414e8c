#include "cpu.h"

#include <algorithm>
#include <cstring>

#include "memory.h"
#include "products.h"

namespace heedful {
namespace {

constexpr Index kLiveCost = 3;  // a step of one row costs about this many times its share of a tile

}  // namespace

// Handing over a task costs about a microsecond. Long work is cut finer, so that threads end together.
Index Cpu::task_count(Index parts, Index nanoseconds) const {
  const Index threads = pool_->threads();
  const Index wanted = threads == 1 ? 1 : threads * std::clamp<Index>(nanoseconds / threads / 25'000, 1, 8);
  return std::max<Index>(1, std::min({parts, wanted, nanoseconds / 1'500}));
}

Product Cpu::prepare(Rows<const float> x, const Matrix& matrix) {
  Product product{};
  product.matrix = &matrix;
  product.input = {reinterpret_cast<const char*>(x.data), x.count, x.width, x.stride * Index{sizeof(float)}};
  if (!matrix.scales) return product;

  thread_local std::vector<std::uint8_t> byte_memory;
  thread_local std::vector<RowScale> scale_memory;
  thread_local std::vector<std::int32_t> live_memory;
  const Index stride = round_up(x.width, 64) + 64;  // the spare line spreads rows over the cache's sets
  std::uint8_t* bytes = at_least(byte_memory, x.count * stride);
  RowScale* scales = at_least(scale_memory, x.count);
  const Index live_stride = round_up(1 + 2 * matrix.steps, kLanes);
  const Rows<std::int32_t> live{at_least(live_memory, x.count * live_stride), x.count, 1 + 2 * matrix.steps,
                                live_stride};
  for_each_row(x.count, x.width / 6, [&](Index row) {
    scales[row] = kernels_.quantise(matrix, row_of(x, row), bytes + row * stride);
    *row_of(live, row) = static_cast<std::int32_t>(
        kernels_.find_live(bytes + row * stride, scales[row], matrix.steps, row_of(live, row) + 1));
  });
  product.input = {reinterpret_cast<const char*>(bytes), x.count, x.width, stride};
  product.row_scales = scales;

  Index all = 0;
  for (Index row = 0; row < x.count; ++row) {
    if (*row_of(live, row) == matrix.steps) return product;
    all += *row_of(live, row);
  }
  if (all * kLiveCost < x.count * matrix.steps) product.live = {live.data, live.count, live.width, live.stride};
  return product;
}

void Cpu::linear(Rows<const float> x, const Matrix& matrix, Activation activation, Write write, Rows<float> out) {
  if (x.count == 0) return;
  Product whole = prepare(x, matrix);
  whole.activation = activation;
  whole.write = write;
  whole.out_stride = out.stride;
  const Index groups = round_up(matrix.outputs, kGroup) / kGroup, blocks = round_up(x.count, kRowBlock) / kRowBlock;
  const Index slices = task_count(groups, nanoseconds_for(x.count / blocks, matrix));
  pool_->run(blocks * slices, [&](Index task) {
    const Index block = task / slices, slice = task % slices, row = x.count * block / blocks;
    Product part = some_rows(whole, row, x.count * (block + 1) / blocks);
    part.first = groups * slice / slices * kGroup;
    part.last = std::min(matrix.outputs, groups * (slice + 1) / slices * kGroup);
    part.out = row_of(out, row) + part.first;
    kernels_.multiply(part);
  });
}

void Cpu::norm(Rows<const float> x, const Norm& norm, Rows<float> out) {
  for_each_row(x.count, x.width / 6,
               [&](Index row) { kernels_.normalise(norm, row_of(x, row), x.width, row_of(out, row)); });
}

void Cpu::store(Rows<const float> x, Ids cells, char* cache, bool half) {
  for_each_row(x.count, x.width / 6, [&](Index row) {
    if (half) return kernels_.narrow(row_of(x, row), x.width, reinterpret_cast<Half*>(cache) + cells[row] * x.width);
    std::memmove(reinterpret_cast<float*>(cache) + cells[row] * x.width, row_of(x, row), x.width * sizeof(float));
  });
}

}  // namespace heedful
