// Attention, in one of two ways. Which one a query takes depends on its own sequence alone, never on the batch.
#include <algorithm>

#include "cpu.h"
#include "memory.h"

namespace heedful {
namespace {

constexpr Index kLongRun = 12;  // from this many queries over the same keys, it pays to lay those out as matrices
constexpr Index kQueryBlock = 24;

struct Range {
  Index first, last;
  Index size() const { return last - first; }
};

struct Call {
  const Kernels& kernels;
  const Attention& a;
  std::span<const Query> queries;
  Rows<const float> x;
  Rows<float> out, weights;

  Attention over_cache_of(Index row) const {
    Attention own = a;
    own.cache = queries[row].cache;
    return own;
  }

  Range keys_of(Index row) const {
    const Index length = queries[row].length, position = queries[row].position;
    if (!a.window) return {0, length};
    const Index last = std::min(length, position + a.window);
    return {std::clamp<Index>(position - a.window + 1, 0, last), last};
  }

  // All that some of these rows see, from the start of a group of panels.
  Range keys_of(Range rows) const {
    Range all = keys_of(rows.first);
    for (Index row = rows.first; row < rows.last; ++row) {
      all = {std::min(all.first, keys_of(row).first), std::max(all.last, keys_of(row).last)};
    }
    return {all.first / kGroup * kGroup, all.last};
  }

  void report(Index row, Index head, const float* seen) const {
    if (!weights.data) return;
    float* to = row_of(weights, row * a.heads + head);
    std::fill_n(to, weights.width, 0.f);
    std::copy_n(seen, keys_of(row).size(), to + keys_of(row).first);
  }

  // All heads of one query, straight from the cache.
  void one_query(Index row) const {
    const Range keys = keys_of(row);
    const Index padded = round_up(keys.size(), kLanes);
    float* seen = at_least(task_memory(), a.heads * padded);
    Attention own = over_cache_of(row);
    const Query& next = queries[std::min(row + 1, x.count - 1)];
    own.upcoming = next.cache + (next.length ? next.cells[0] * a.cell_bytes : 0);
    kernels.attend(own, row_of(x, row), queries[row].cells + keys.first, keys.size(),
                   queries[row].position - keys.first, seen, row_of(out, row));
    for (Index head = 0; head < a.heads; ++head) report(row, head, seen + head * padded);
  }

  void multiply(Rows<const float> from, const Matrix& matrix, float* to, Index stride) const {
    const Rows<const char> input{reinterpret_cast<const char*>(from.data), from.count, from.width,
                                 from.stride * Index{sizeof(float)}};
    kernels.multiply({input, nullptr, &matrix, 0, matrix.outputs, Activation::none, Write::set, to, stride, {}});
  }

  // One head of many queries, as two products of matrices: Q Kᵀ, and the weights times V.
  void many_queries(Range rows, Index head) const {
    const Range all = keys_of(rows);
    const Index room = round_up(all.size(), kGroup), stride = room + kLanes;
    float* keys = at_least(task_memory(), room * (a.d_k + round_up(a.d_v, kGroup)) + kQueryBlock * stride);
    float* values = keys + room * a.d_k;
    float* scores = values + room * round_up(a.d_v, kGroup);
    kernels.lay_out(over_cache_of(rows.first), head, queries[rows.first].cells + all.first, all.size(), keys, values);

    for (Index first = rows.first; first < rows.last; first += kQueryBlock) {
      const Range block{first, std::min(rows.last, first + kQueryBlock)}, seen = keys_of(block);
      const Index skip = seen.first - all.first;
      const Matrix k{reinterpret_cast<const char*>(keys + skip * a.d_k), round_up(seen.size(), kLanes), a.d_k, a.d_k,
                     a.d_k};
      const Matrix v{reinterpret_cast<const char*>(values + skip * kLanes), a.d_v, seen.size(), seen.size(), room};
      multiply({row_of(x, first) + head * a.d_k, block.size(), a.d_k, x.stride}, k, scores, stride);
      for (Index row = block.first; row < block.last; ++row) {
        const Range own = keys_of(row);
        float *line = scores + (row - first) * stride, *mine = line + own.first - seen.first;
        kernels.weigh(a, head, own.size(), queries[row].position - own.first, mine);
        std::fill(line, mine, 0.f);
        std::fill(mine + own.size(), line + seen.size(), 0.f);
        report(row, head, mine);
      }
      multiply({scores, block.size(), seen.size(), stride}, v, row_of(out, first) + head * a.d_v, out.stride);
    }
  }
};

}  // namespace

void Cpu::attention(Rows<const float> x, const Attention& a, std::span<const Query> queries, Rows<float> out,
                    Rows<float> weights) {
  const Call call{kernels_, a, queries, x, out, weights};
  std::vector<Range> runs;
  std::vector<Index> singles;
  Index single_keys = 0;
  for (Index first = 0, last = 0; first < x.count; first = last) {
    while (last < x.count && queries[last].cache == queries[first].cache && queries[last].cells == queries[first].cells)
      ++last;
    if (last - first >= kLongRun) {
      runs.push_back({first, last});
      continue;
    }
    for (Index row = first; row < last; ++row) singles.push_back(row), single_keys += call.keys_of(row).size();
  }

  const Index count = std::ssize(singles), tasks = task_count(count, single_keys * a.heads * (a.d_k + a.d_v) / 24);
  pool_->run(tasks, [&](Index task) {
    for (Index n = count * task / tasks; n < count * (task + 1) / tasks; ++n) call.one_query(singles[n]);
  });
  if (runs.empty()) return;
  const Index whole = std::ssize(runs) * a.heads, parts = std::min(kLongRun, (pool_->threads() + whole - 1) / whole);
  pool_->run(whole * parts, [&](Index task) {
    const Range run = runs[task / parts / a.heads];
    const Index part = task % parts;
    call.many_queries({run.first + run.size() * part / parts, run.first + run.size() * (part + 1) / parts},
                      task / parts % a.heads);
  });
}

}  // namespace heedful
