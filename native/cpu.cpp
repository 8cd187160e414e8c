#include "cpu.h"

#include <algorithm>

#include "memory.h"
#include "products.h"

namespace heedful {
namespace {

constexpr float kFewLines =
    0.38f;  // to read this share of the weights here and there takes as long as to stream them all

// Room for the live inputs of each row.
Live* live_memory(Index rows, Index width) {
  thread_local std::vector<Live> lists;
  thread_local std::vector<std::int32_t> place_memory;
  thread_local std::vector<std::uint8_t> value_memory;
  const Index room = round_up(width, 64) + 64;
  std::int32_t* places = at_least(place_memory, rows * room);
  std::uint8_t* values = at_least(value_memory, rows * room);
  lists.resize(rows);
  for (Index row = 0; row < rows; ++row) lists[row] = {places + row * room, values + row * room, 0};
  return lists.data();
}

}  // namespace

Cpu Cpu::alone() const { return {kernels_, std::make_shared<Pool>(1)}; }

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
  const Index stride = round_up(x.width, 64) + 64;  // the spare line spreads rows over the cache's sets
  std::uint8_t* bytes = at_least(byte_memory, x.count * stride);
  RowScale* scales = at_least(scale_memory, x.count);
  Live* live = matrix.by_input ? live_memory(x.count, x.width) : nullptr;
  product.input = {reinterpret_cast<const char*>(bytes), x.count, x.width, stride};
  product.row_scales = scales;
  const auto prepare_row = [&](Index row) {
    scales[row] = kernels_.quantise(matrix, row_of(x, row), bytes + row * stride);
    if (live) live[row].count = kernels_.find_live(bytes + row * stride, scales[row], x.width, live[row]);
  };
  const float most_live = std::max(x.count / kernels_.live_cost, kFewLines) * x.width;  // for skipping to pay

  // To find the live inputs has its price too, so one row tells whether to look in the others.
  const Index sample = live ? x.count / 2 : -1;
  if (live) prepare_row(sample);
  if (live && (live[sample].count < 0 || live[sample].count * x.count > most_live)) live = nullptr;
  for_each_row(x.count, x.width / (live ? 2 : 4), [&](Index row) {
    if (row != sample) prepare_row(row);
  });
  if (!live) return product;

  Index all = 0;
  for (Index row = 0; row < x.count; ++row) {
    if (live[row].count < 0) return product;
    all += live[row].count;
  }
  if (all <= most_live) product.live = live;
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

}  // namespace heedful
