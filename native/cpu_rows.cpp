// Operations that take each row by itself.
#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "cpu.h"
#include "memory.h"

namespace heedful {
namespace {

void require_below(Ids ids, Index limit, const char* rule) {
  if (!all_below(ids, limit)) throw std::out_of_range(rule);
}

// The weights of one output, which lie four bytes to a step in its panel.
void look_up(const Matrix& table, Index output, float* out) {
  const char* weights = table.panels + output / kLanes * table.panel_steps * 64 + output % kLanes * 4;
  if (!table.scales) {
    for (Index i = 0; i < table.inputs; ++i) std::memcpy(out + i, weights + i * 64, sizeof(float));
    return;
  }
  thread_local std::vector<std::int8_t> memory;
  std::int8_t* levels = at_least(memory, 4 * table.steps);
  for (Index step = 0; step < table.steps; ++step) std::memcpy(levels + 4 * step, weights + step * 64, 4);
  const float scale = table.scales[output];
  std::transform(levels, levels + table.inputs, out, [=](float level) { return level * scale; });
}

}  // namespace

void Cpu::embed(Ids tokens, const Matrix& table, Rows<float> out) {
  require_below(tokens, table.outputs, "a token lies outside the vocabulary");
  for_each_row(out.count, out.width, [&](Index row) { look_up(table, tokens[row], row_of(out, row)); });
}

void Cpu::scale(Rows<const float> x, float factor, Rows<float> out) {
  for (Index row = 0; row < x.count; ++row) {
    std::transform(row_of(x, row), row_of(x, row) + x.width, row_of(out, row), [=](float one) { return one * factor; });
  }
}

void Cpu::place(Rows<float> x, Ids positions, Rows<const float> table, bool blank_start) {
  if (table.data) require_below(positions, table.count, "the model has no such position");
  for (Index row = 0; row < x.count; ++row) {
    float* own = row_of(x, row);
    if (blank_start && positions[row] == 0) std::fill_n(own, x.width, 0.f);
    if (table.data) std::transform(own, own + x.width, row_of(table, positions[row]), own, std::plus{});
  }
}

void Cpu::norm(Rows<const float> x, const Norm& norm, Rows<float> out) {
  for_each_row(x.count, x.width / 6,
               [&](Index row) { kernels_.normalise(norm, row_of(x, row), x.width, row_of(out, row)); });
}

void Cpu::store(Rows<const float> x, std::span<char* const> cells, bool half) {
  for_each_row(x.count, x.width / 6, [&](Index row) {
    if (half) return kernels_.narrow(row_of(x, row), x.width, reinterpret_cast<Half*>(cells[row]));
    std::memmove(cells[row], row_of(x, row), x.width * sizeof(float));
  });
}

// In order, since the rows of one sequence share a cell.
void Cpu::recur(Rows<const float> x, std::span<char* const> cells, Rows<float> add_to) {
  for (Index row = 0; row < x.count; ++row) {
    const float* candidate = row_of(x, row);
    kernels_.recur(candidate, candidate + add_to.width, add_to.width, reinterpret_cast<float*>(cells[row]),
                   row_of(add_to, row));
  }
}

}  // namespace heedful
