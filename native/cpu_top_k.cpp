// The output layer, softmax and choice of the best as one operation.
#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "cpu.h"
#include "memory.h"
#include "products.h"

namespace heedful {
namespace {

constexpr Index kChunk = 512;  // logits summed together. Fixed, so that no sum depends on the thread count
constexpr float kNever = -std::numeric_limits<float>::infinity();
constexpr Index kScreenShare = 6;  // one row through this share of the panels costs as much as all of them in a batch
constexpr Index kSharedBytes = 1 << 17;  // of a shortlist's weights: they stay in the level 2 cache

struct Candidate {
  float logit;
  std::int32_t id;
  bool operator<(const Candidate& other) const { return logit != other.logit ? logit > other.logit : id < other.id; }
};

// The best k so far lie in a heap whose top is the worst of them.
void replace_worst(Candidate* heap, Index k, Candidate better) {
  std::pop_heap(heap, heap + k);
  heap[k - 1] = better;
  std::push_heap(heap, heap + k);
}

void keep_best(const Kernels& kernels, const float* logits, Index first, Index width, float top, Candidate* heap,
               Index k) {
  if (k == 0 || !(top > heap->logit)) return;
  for (Index i = 0; (i = kernels.find_above(logits, i, width, heap->logit)) < width; ++i) {
    replace_worst(heap, k, {logits[i], static_cast<std::int32_t>(first + i)});
  }
}

float log_sum_exp(const Summary* chunks, Index count, Index stride) {
  float top = kNever, sum = 0;
  for (Index c = 0; c < count; ++c) top = std::max(top, chunks[c * stride].max);
  for (Index c = 0; c < count; ++c) sum += chunks[c * stride].sum * std::exp(chunks[c * stride].max - top);
  return top + std::log(sum);
}

Ids between(Ids sorted, Index first, Index last) {
  return {std::ranges::lower_bound(sorted, first), std::ranges::lower_bound(sorted, last)};
}

void report(const Candidate* sorted, float log_total, const Ranking& want, Index row) {
  for (Index n = 0; n < want.best.width; ++n) {
    row_of(want.best_ids, row)[n] = sorted[n].id;
    row_of(want.best, row)[n] = sorted[n].logit - log_total;
  }
}

// Scores the panels with the highest bounds, until no bound is within the margin of the best logit so far.
void rank_survivors(const Kernels& kernels, Product p, float* bounds, float margin, const Ranking& want, Index row) {
  const Index outputs = p.matrix->outputs, panels = round_up(outputs, kLanes) / kLanes, k = want.best.width;
  const Index most = panels / kScreenShare + 1;
  float* const survivors = at_least(task_memory(), most * kLanes);
  float best = kNever;
  Index scored = 0;
  std::vector<Candidate> heap(k, {kNever, -1});
  const auto give_up = [&] { *row_of(want.best_ids, row) = -1; };
  const auto score = [&](Index panel, Index next) {
    p.first = panel * kLanes, p.last = std::min(outputs, p.first + kLanes), p.out = survivors + scored++ * kLanes;
    std::fill_n(p.out, kLanes, kNever);
    kernels.multiply_panel(p, next * kLanes);
    float allowed[kLanes];
    std::copy_n(p.out, kLanes, allowed);
    for (Index id : between(want.banned, p.first, p.last)) allowed[id - p.first] = kNever;
    for (Index i = 0; i < kLanes; ++i) {
      if (!(allowed[i] >= heap.front().logit)) continue;
      const Candidate candidate{allowed[i], static_cast<std::int32_t>(p.first + i)};
      if (candidate < heap.front()) replace_worst(heap.data(), k, candidate);
      best = std::max(best, candidate.logit);
    }
  };

  Index likeliest = 0;
  for (Index panel = 0; (panel = kernels.find_above(bounds, panel, panels, bounds[likeliest])) < panels;)
    likeliest = panel;
  if (!std::isfinite(bounds[likeliest])) return give_up();
  score(likeliest, likeliest);
  // Sorting the bounds would cost more than the scoring, so a bar comes down in ever longer steps.
  for (float bar = std::exchange(bounds[likeliest], kNever), drop = 1; bar > best - margin; drop *= 1.4f) {
    bar = std::max(bar - drop, best - margin);
    for (Index panel = kernels.find_above(bounds, 0, panels, bar), next; panel < panels; panel = next) {
      if (scored == most) return give_up();
      next = kernels.find_above(bounds, panel + 1, panels, bar = std::max(bar, best - margin));
      score(panel, next);
      bounds[panel] = kNever;
    }
  }

  const Summary summary = kernels.summarise(survivors, scored * kLanes);
  std::sort(heap.begin(), heap.end());
  report(heap.data(), log_sum_exp(&summary, 1, 0), want, row);
}

// `logits` are those of `ids`.
void rank_choices(const Kernels& kernels, float* logits, Ids ids, const Ranking& want, Index row) {
  const auto place = [&](Index id) -> float* {
    const auto found = std::ranges::lower_bound(ids, id);
    return found != ids.end() && *found == id ? logits + (found - ids.begin()) : nullptr;
  };
  const Summary summary = kernels.summarise(logits, std::ssize(ids));
  const float total = log_sum_exp(&summary, 1, 0);
  for (Index n = 0; n < want.named.width; ++n) {
    const float* logit = place(row_of(want.named_ids, row)[n]);
    row_of(want.named, row)[n] = logit ? *logit - total : kNever;
  }
  for (Index id : between(want.banned, 0, ids.back() + 1)) {
    if (float* logit = place(id)) *logit = kNever;
  }
  thread_local std::vector<Candidate> heap;
  heap.assign(want.best.width, {kNever, -1});
  keep_best(kernels, logits, 0, std::ssize(ids), summary.max, heap.data(), want.best.width);
  std::sort(heap.begin(), heap.end());
  for (Candidate& each : heap) each.id = each.id < 0 ? -1 : ids[each.id];
  report(heap.data(), total, want, row);
}

}  // namespace

// Logits exist one chunk at a time, in the cache. Each leaves behind its sum, its best entries and its named ones.
void Cpu::top_k(Rows<const float> x, const Matrix& matrix, const Ranking& want) {
  if (x.count == 0) return;
  const Product whole = prepare(x, matrix);
  const Index rows = x.count, k = want.best.width, chunks = round_up(matrix.outputs, kChunk) / kChunk;
  const Index tasks = task_count(chunks, nanoseconds_for(rows, matrix)), blocks = round_up(rows, kRowBlock) / kRowBlock;
  const Index stride = kChunk + kLanes, room = (rows / blocks + 1) * stride;
  thread_local std::vector<float> memory;
  float* scratch = at_least(memory, pool_->threads() * room);
  std::vector<Summary> summaries(chunks * rows);
  std::vector<Candidate> heaps(pool_->threads() * rows * k, {kNever, -1});
  std::atomic<Index> next_task{0};

  // A worker takes its tasks in rising order, so among equal logits its heap keeps the lower ids.
  const Index workers = std::min<Index>(tasks, pool_->threads());
  pool_->run(workers, [&](Index worker) {
    for (Index task; (task = next_task++) < tasks;) {
      for (Index chunk = chunks * task / tasks; chunk < chunks * (task + 1) / tasks; ++chunk) {
        const Index first = chunk * kChunk, last = std::min(matrix.outputs, first + kChunk);
        const Ids banned = between(want.banned, first, last);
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
    for (Index worker = 0; worker < workers; ++worker)
      std::copy_n(heaps.data() + (worker * rows + row) * k, k, all + worker * k);
    std::partial_sort(all, all + k, all + workers * k);
    report(all, total, want, row);
    for (Index n = 0; n < want.named.width; ++n) row_of(want.named, row)[n] -= total;
  });
}

void Cpu::screened_top_k(Rows<const float> x, const Matrix& matrix, const Screen& screen, float margin,
                         const Ranking& want) {
  if (x.count == 0) return;
  const Product whole = prepare(x, matrix);
  thread_local std::vector<std::uint8_t> table_memory;
  thread_local std::vector<float> bound_memory;
  const Index rows = x.count, blocks = round_up(matrix.outputs, kBlock * kLanes) / (kBlock * kLanes);
  const Index stride = blocks * kBlock + kLanes;
  std::uint8_t* tables = at_least(table_memory, rows * screen.inputs * 4);
  const Rows<float> bounds{at_least(bound_memory, rows * stride), rows, blocks * kBlock, stride};
  std::vector<Probe> probes(rows);

  for_each_row(rows, screen.inputs, [&](Index row) {
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(row_of(whole.input, row));
    probes[row] = kernels_.tabulate(screen, bytes, whole.row_scales[row], tables + row * screen.inputs * 4);
  });
  for_each_row(blocks, (rows + 4) * screen.inputs * 2,
               [&](Index block) { kernels_.bound(screen, block, tables, probes.data(), bounds); });
  for_each_row(rows, matrix.steps * 100, [&](Index row) {
    rank_survivors(kernels_, some_rows(whole, row, row + 1), row_of(bounds, row), margin, want, row);
  });
}

// Neighbours with the same choices are one beam, and read their weights once. Few beams are cut into slices too.
void Cpu::shortlisted_top_k(Rows<const float> x, const Matrix& matrix, std::span<const Choices* const> choices,
                            const Ranking& want) {
  if (x.count == 0) return;
  const Product whole = prepare(x, matrix);
  std::vector<Index> starts;
  Index widest = 0;
  for (Index row = 0; row < x.count; ++row) {
    if (row == 0 || choices[row] != choices[row - 1]) starts.push_back(row);
    widest = std::max(widest, choices[row]->padded());
  }
  const Index beams = std::ssize(starts), nanoseconds_each = widest * matrix.steps / 8;
  starts.push_back(x.count);
  thread_local std::vector<float> memory;
  float* logits = at_least(memory, x.count * widest);
  const auto choices_of = [&](Index beam) -> const Choices& { return *choices[starts[beam]]; };
  const auto score = [&](Index beam, Index first, Index last) {
    Product part = some_rows(whole, starts[beam], starts[beam + 1]);
    part.first = first, part.last = last, part.out = logits + starts[beam] * widest + first, part.out_stride = widest;
    kernels_.multiply_chosen(part, choices_of(beam).chosen());
  };
  // Sentences have many choices in common, so they go through the vocabulary side by side.
  const auto score_together = [&](Index first_beam, Index last_beam) {
    const Index stretch = kSharedBytes / (4 * matrix.steps) + 1;
    std::vector<Index> places(beams);
    for (Index id = 0; id < matrix.outputs; id += stretch) {
      for (Index beam = first_beam; beam < last_beam; ++beam) {
        const Index first = places[beam], last = places[beam] = choices_of(beam).place_after(first, id + stretch);
        if (first < last) score(beam, first, last);
      }
    }
  };

  if (const Index threads = pool_->threads(); beams >= threads) {
    pool_->run(threads, [&](Index task) { score_together(beams * task / threads, beams * (task + 1) / threads); });
  } else {
    const Index slices = task_count(widest / kLanes, nanoseconds_each);
    pool_->run(beams * slices, [&](Index task) {
      const Index beam = task / slices, slice = task % slices, vectors = choices_of(beam).padded() / kLanes;
      score(beam, vectors * slice / slices * kLanes, vectors * (slice + 1) / slices * kLanes);
    });
  }
  for_each_row(x.count, widest,
               [&](Index row) { rank_choices(kernels_, logits + row * widest, choices[row]->ids(), want, row); });
}

}  // namespace heedful
