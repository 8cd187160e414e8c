#include "program.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "memory.h"

namespace heedful {

struct Program::Pass {
  Cpu& cpu;
  const Tokens& tokens;
  const std::vector<Index>& strides;
  std::vector<float*> buffers;

  Index count() const { return std::ssize(tokens.ids); }
  Rows<float> write(Slot slot) const {
    return {buffers[slot.buffer] + slot.first, count(), slot.width, strides[slot.buffer]};
  }
  Rows<const float> read(Slot slot) const {
    return {buffers[slot.buffer] + slot.first, count(), slot.width, strides[slot.buffer]};
  }

  std::vector<char>& cache(Index row, Index number) const {
    auto& caches = tokens.memories[row]->caches;
    if (std::ssize(caches) <= number) caches.resize(number + 1);
    return caches[number];
  }

  // Backwards, so that a cache has its full size before any of its cells is pointed at.
  std::vector<char*> cells(Index number, Index bytes, bool by_position) const {
    std::vector<char*> each(count());
    for (Index row = count() - 1; row >= 0; --row) {
      std::vector<char>& own = cache(row, number);
      const Index start = by_position ? tokens.positions[row] * bytes : 0;
      if (std::ssize(own) < start + bytes) own.resize(start + bytes);
      each[row] = own.data() + start;
    }
    return each;
  }

  std::vector<Query> queries(Index number, Index cell_bytes, Index& longest) const {
    thread_local std::vector<std::int32_t> in_order;
    for (Index row = 0; row < count(); ++row) longest = std::max(longest, std::ssize(cache(row, number)) / cell_bytes);
    while (std::ssize(in_order) < longest) in_order.push_back(static_cast<std::int32_t>(in_order.size()));
    std::vector<Query> each(count());
    for (Index row = 0; row < count(); ++row) {
      const std::vector<char>& own = cache(row, number);
      each[row] = {own.data(), in_order.data(), std::ssize(own) / cell_bytes, tokens.positions[row]};
    }
    return each;
  }

  void keep(Rows<float> weights, Index heads, Watch watch) const {
    const auto [head, place] = watch;
    for (Index row = 0; row < count(); ++row) {
      const Rows<float> to = tokens.memories[row]->watched;
      if (place >= to.count) continue;
      std::copy_n(row_of(weights, row * heads + head), std::min(to.width, weights.width), row_of(to, place));
    }
  }
};

void Program::record(std::initializer_list<Slot> used, std::function<void(Pass&)> call) {
  for (Slot slot : used) {
    if (std::ssize(strides_) <= slot.buffer) strides_.resize(slot.buffer + 1);
    // The spare line spreads rows over the cache's sets.
    strides_[slot.buffer] = std::max(strides_[slot.buffer], round_up(slot.first + slot.width, kLanes) + kLanes);
  }
  if (call) calls_.push_back(std::move(call));
}

void Program::embed(const Matrix& table, Slot out) {
  record({out}, [=](Pass& p) { p.cpu.embed(p.tokens.ids, table, p.write(out)); });
}

void Program::scale(Slot x, float factor, Slot out) {
  record({x, out}, [=](Pass& p) { p.cpu.scale(p.read(x), factor, p.write(out)); });
}

void Program::place(Slot x, Rows<const float> table, bool blank_start) {
  record({x}, [=](Pass& p) { p.cpu.place(p.write(x), p.tokens.positions, table, blank_start); });
}

void Program::linear(Slot x, const Matrix& matrix, Activation activation, Write write, Slot out) {
  record({x, out}, [=](Pass& p) { p.cpu.linear(p.read(x), matrix, activation, write, p.write(out)); });
}

void Program::norm(Slot x, Norm norm, Slot out) {
  record({x, out}, [=](Pass& p) { p.cpu.norm(p.read(x), norm, p.write(out)); });
}

void Program::store(Slot x, Index cache, bool half) {
  record({x}, [=](Pass& p) { p.cpu.store(p.read(x), p.cells(cache, x.width * (half ? 2 : 4), true), half); });
}

void Program::recur(Slot x, Index cache, Slot add_to) {
  record({x, add_to},
         [=](Pass& p) { p.cpu.recur(p.read(x), p.cells(cache, add_to.width * 4, false), p.write(add_to)); });
}

void Program::attention(Slot x, Index cache, Attention a, std::vector<Watch> watches, Slot out) {
  record({x, out}, [=](Pass& p) {
    thread_local std::vector<float> memory;
    Index longest = 0;
    const std::vector<Query> queries = p.queries(cache, a.cell_bytes, longest);
    const Index rows = p.count() * a.heads;
    const Rows<float> weights{watches.empty() ? nullptr : at_least(memory, rows * longest), rows, longest, longest};
    p.cpu.attention(p.read(x), a, queries, p.write(out), weights);
    for (Watch watch : watches) p.keep(weights, a.heads, watch);
  });
}

void Program::give(Slot result) {
  record({result}, nullptr);
  result_ = result;
}

Rows<const float> Program::run(Cpu& cpu, const Tokens& tokens) const {
  thread_local std::vector<float> memory;
  Pass pass{cpu, tokens, strides_, {}};
  float* next = at_least(memory, pass.count() * std::reduce(strides_.begin(), strides_.end()));
  for (Index stride : strides_) pass.buffers.push_back(std::exchange(next, next + pass.count() * stride));
  for (const auto& call : calls_) call(pass);
  return result_.width ? pass.read(result_) : Rows<const float>{};
}

}  // namespace heedful
