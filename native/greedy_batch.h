// A running batch of greedy searches, which the pool's helpers carry on while its owner is away in Python.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>

#include "greedy.h"

namespace heedful {

// A thread's turn is to encode a few sentences, or to write one token for its share of those that are encoded.
// It does so alone, so threads never wait for each other. Only when there are few sentences does the owner take
// them all, and share the work inside each operation.
class GreedyBatch : public Chore, public std::enable_shared_from_this<GreedyBatch> {
 public:
  GreedyBatch(const Greedy& model, const Cpu& cpu, Index rows_each)
      : model_(model), together_(cpu), alone_(cpu.alone()), most_encoded_(rows_each * cpu.threads()) {}

  // These are for the owner.
  Index add(Request);
  void cancel(Index number);
  std::vector<std::unique_ptr<Sentence>> advance(bool patient);  // works until some are over, or for a moment
  void close();                                                  // afterwards, no helper touches the model

  bool help() override;

 private:
  struct Turn {
    std::vector<Sentence*> sentences;
    bool encodes = false, is_shared = false;
  };

  bool are_few() const;
  Turn begin_turn(bool by_owner);
  bool take_turn(bool by_owner);
  void end_turn(const Turn&);

  const Greedy& model_;
  Cpu together_, alone_;
  const Index most_encoded_;
  std::map<Index, std::unique_ptr<Sentence>> all_;  // only the owner touches the map
  Index added_ = 0;
  std::atomic<bool> closed_{false};
  std::atomic<int> helping_{0};

  std::mutex mutex_;  // guards the rest. A sentence is in one of these lists, or in one thread's turn
  std::deque<Sentence*> waiting_, ready_, over_;
  Index encoded_ = 0;  // and not yet over
};

}  // namespace heedful
