// Whole operations: each is cut into tasks for the threads, which run one instruction set's kernels.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "kernels.h"
#include "pool.h"
#include "shortlist.h"

namespace heedful {

// Those that this CPU can run, fastest first.
std::vector<const Kernels*> supported_kernels();

// What a query sees: the first `length` of these cells of a cache. Queries of one sequence share both pointers.
struct Query {
  const char* cache;
  const std::int32_t* cells;
  Index length, position;
};

// Log-probabilities that a caller wants from an output layer. Bans apply to the best only, after the softmax.
struct Ranking {
  Ids banned;
  Rows<std::int32_t> best_ids;  // best first, ties to the lower id; -1 where the vocabulary runs out
  Rows<float> best;
  Rows<const std::int32_t> named_ids;
  Rows<float> named;
};

class Cpu {
 public:
  Cpu(const Kernels& kernels, std::shared_ptr<Pool> pool) : kernels_(kernels), pool_(std::move(pool)) {}

  const char* instruction_set() const { return kernels_.name; }
  int threads() const { return pool_->threads(); }
  Cpu alone() const;  // the same kernels, on the caller's thread only
  void offer(std::shared_ptr<Chore> chore) { pool_->offer(std::move(chore)); }

  void embed(Ids tokens, const Matrix& table, Rows<float> out);
  void scale(Rows<const float> x, float factor, Rows<float> out);
  // Adds each position's row of the table, if that has data. With `blank_start`, position 0 keeps nothing else.
  void place(Rows<float> x, Ids positions, Rows<const float> table, bool blank_start);
  void linear(Rows<const float> x, const Matrix&, Activation, Write, Rows<float> out);
  void norm(Rows<const float> x, const Norm&, Rows<float> out);
  void store(Rows<const float> x, std::span<char* const> cells, bool half);
  void recur(Rows<const float> candidates_and_gates, std::span<char* const> cells, Rows<float> add_to);
  // `weights`, if it has data, receives a row for each query and head.
  void attention(Rows<const float> x, const Attention&, std::span<const Query>, Rows<float> out, Rows<float> weights);
  void top_k(Rows<const float> x, const Matrix&, const Ranking&);
  // Like top_k without named ids, over only the panels that may come within `margin` of a row's best.
  // A row for which those are too many is left with -1 as its first id.
  void screened_top_k(Rows<const float> x, const Matrix&, const Screen&, float margin, const Ranking&);
  // Like top_k, as if the matrix had only each row's choices. Any other named id gets -inf.
  void shortlisted_top_k(Rows<const float> x, const Matrix&, std::span<const Choices* const>, const Ranking&);

 private:
  Index task_count(Index parts, Index nanoseconds) const;
  template <class Function>
  void for_each_row(Index rows, Index nanoseconds_each, const Function& function) {
    const Index tasks = task_count(rows, rows * nanoseconds_each);
    pool_->run(tasks, [&](Index task) {
      for (Index row = rows * task / tasks; row < rows * (task + 1) / tasks; ++row) function(row);
    });
  }
  Product prepare(Rows<const float> x, const Matrix&);

  const Kernels& kernels_;
  std::shared_ptr<Pool> pool_;
};

}  // namespace heedful
