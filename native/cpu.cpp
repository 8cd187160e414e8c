#include "cpu.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "memory.h"

namespace heedful {
namespace {

constexpr Index kRowBlock = 192;  // rows whose inputs stay in the level 2 cache while the weights stream past
constexpr Index kChunk = 512;     // logits summed together. Fixed, so that no sum depends on the thread count
constexpr float kNever = -std::numeric_limits<float>::infinity();

Product some_rows(Product p, Index first, Index last) {
  p.input.data += first * p.input.stride;
  p.input.count = last - first;
  if (p.row_scales) p.row_scales += first;
  return p;
}

// Roughly. Few rows wait for memory, and many for arithmetic.
Index nanoseconds_for(Index rows, const Matrix& matrix) { return (rows + 12) * matrix.outputs * matrix.steps / 100; }

struct Candidate {
  float logit;
  std::int32_t id;
  bool operator<(const Candidate& other) const { return logit != other.logit ? logit > other.logit : id < other.id; }
};

// Keeps the best k of one chunk's logits in a heap whose top is the worst of them.
void keep_best(const Kernels& kernels, const float* logits, Index first, Index width, float top, Candidate* heap, Index k) {
  if (k == 0 || !(top > heap->logit)) return;
  for (Index i = 0; (i = kernels.find_above(logits, i, width, heap->logit)) < width; ++i) {
    std::pop_heap(heap, heap + k);
    heap[k - 1] = {logits[i], static_cast<std::int32_t>(first + i)};
    std::push_heap(heap, heap + k);
  }
}

float log_sum_exp(const Summary* chunks, Index count, Index stride) {
  float top = kNever, sum = 0;
  for (Index c = 0; c < count; ++c) top = std::max(top, chunks[c * stride].max);
  for (Index c = 0; c < count; ++c) sum += chunks[c * stride].sum * std::exp(chunks[c * stride].max - top);
  return top + std::log(sum);
}

}  // namespace

std::vector<const Kernels*> supported_kernels() {
  std::vector<const Kernels*> found;
#ifdef HEEDFUL_X86
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {  // every such CPU has F16C
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vnni")) found.push_back(&avx512_vnni_kernels);
    found.push_back(&avx2_kernels);
  }
#endif
  found.push_back(&portable_kernels);
  return found;
}

// Handing over a task costs about a microsecond. Long work is cut finer, so that threads end together.
Index Cpu::task_count(Index parts, Index nanoseconds) const {
  const Index threads = pool_.threads();
  const Index wanted = threads == 1 ? 1 : threads * std::clamp<Index>(nanoseconds / threads / 25'000, 1, 8);
  return std::max<Index>(1, std::min({parts, wanted, nanoseconds / 1'500}));
}

template <class Function>
void Cpu::for_each_row(Index rows, Index nanoseconds_each, const Function& function) {
  const Index tasks = task_count(rows, rows * nanoseconds_each);
  pool_.run(tasks, [&](Index task) {
    for (Index row = rows * task / tasks; row < rows * (task + 1) / tasks; ++row) function(row);
  });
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
  for_each_row(x.count, x.width / 6, [&](Index row) { scales[row] = kernels_.quantise(matrix, row_of(x, row), bytes + row * stride); });
  product.input = {reinterpret_cast<const char*>(bytes), x.count, x.width, stride};
  product.row_scales = scales;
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
  pool_.run(blocks * slices, [&](Index task) {
    const Index block = task / slices, slice = task % slices, row = x.count * block / blocks;
    Product part = some_rows(whole, row, x.count * (block + 1) / blocks);
    part.first = groups * slice / slices * kGroup;
    part.last = std::min(matrix.outputs, groups * (slice + 1) / slices * kGroup);
    part.out = row_of(out, row) + part.first;
    kernels_.multiply(part);
  });
}

void Cpu::norm(Rows<const float> x, const Norm& norm, Rows<float> out) {
  for_each_row(x.count, x.width / 6, [&](Index row) { kernels_.normalise(norm, row_of(x, row), x.width, row_of(out, row)); });
}

void Cpu::store(Rows<const float> x, Ids cells, char* cache, bool half) {
  for_each_row(x.count, x.width / 6, [&](Index row) {
    if (half) return kernels_.narrow(row_of(x, row), x.width, reinterpret_cast<Half*>(cache) + cells[row] * x.width);
    std::memmove(reinterpret_cast<float*>(cache) + cells[row] * x.width, row_of(x, row), x.width * sizeof(float));
  });
}

// Logits exist one chunk at a time, in the cache. Each leaves behind its sum, its best entries and its named ones.
void Cpu::top_k(Rows<const float> x, const Matrix& matrix, const Ranking& want) {
  if (x.count == 0) return;
  const Product whole = prepare(x, matrix);
  const Index rows = x.count, k = want.best.width, chunks = round_up(matrix.outputs, kChunk) / kChunk;
  const Index tasks = task_count(chunks, nanoseconds_for(rows, matrix)), blocks = round_up(rows, kRowBlock) / kRowBlock;
  const Index stride = kChunk + kLanes, room = (rows / blocks + 1) * stride;
  thread_local std::vector<float> memory;
  float* scratch = at_least(memory, pool_.threads() * room);
  std::vector<Summary> summaries(chunks * rows);
  std::vector<Candidate> heaps(pool_.threads() * rows * k, {kNever, -1});
  std::atomic<Index> next_task{0};

  // A worker takes its tasks in rising order, so among equal logits its heap keeps the lower ids.
  const Index workers = std::min<Index>(tasks, pool_.threads());
  pool_.run(workers, [&](Index worker) {
    for (Index task; (task = next_task++) < tasks;) {
      for (Index chunk = chunks * task / tasks; chunk < chunks * (task + 1) / tasks; ++chunk) {
        const Index first = chunk * kChunk, last = std::min(matrix.outputs, first + kChunk);
        const auto banned = std::span(std::ranges::lower_bound(want.banned, first), std::ranges::lower_bound(want.banned, last));
        for (Index block = 0; block < blocks; ++block) {
          const Index begin = rows * block / blocks, end = rows * (block + 1) / blocks;
          Product part = some_rows(whole, begin, end);
          part.first = first, part.last = last, part.out = scratch + worker * room, part.out_stride = stride;
          kernels_.multiply(part);
          for (Index row = begin; row < end; ++row) {
            float* logits = part.out + (row - begin) * stride;
            const Summary summary = summaries[chunk * rows + row] = kernels_.summarise(logits, last - first);
            for (Index n = 0; n < want.named.width; ++n) {
              const Index id = row_of(want.named_ids, row)[n];
              if (first <= id && id < last) row_of(want.named, row)[n] = logits[id - first];
            }
            for (Index id : banned) logits[id - first] = kNever;
            keep_best(kernels_, logits, first, last - first, summary.max, heaps.data() + (worker * rows + row) * k, k);
          }
        }
      }
    }
  });

  std::vector<Candidate> merged(rows * workers * k);
  for_each_row(rows, chunks * 5 + k * 20, [&](Index row) {
    const float total = log_sum_exp(summaries.data() + row, chunks, rows);
    Candidate* all = merged.data() + row * workers * k;
    for (Index worker = 0; worker < workers; ++worker) std::copy_n(heaps.data() + (worker * rows + row) * k, k, all + worker * k);
    std::partial_sort(all, all + k, all + workers * k);
    for (Index n = 0; n < k; ++n) row_of(want.best_ids, row)[n] = all[n].id, row_of(want.best, row)[n] = all[n].logit - total;
    for (Index n = 0; n < want.named.width; ++n) row_of(want.named, row)[n] -= total;
  });
}

}  // namespace heedful
