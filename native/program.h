// Calls of whole operations, which Python's model made once, to be made again for any rows. It knows of no layers.
#pragma once

#include <functional>
#include <vector>

#include "cpu.h"

namespace heedful {

// Some columns of one of a program's buffers.
struct Slot {
  Index buffer, first, width;
};

// What a sentence keeps between passes. It is all its own, so any thread can take it on.
struct Memory {
  std::vector<std::vector<char>> caches;  // by number: a cell for each position so far, or an SSRU's one
  Rows<float> watched{};                  // where the next pass leaves the weights of the watched heads
};

// The rows of one pass: whole sources one after another, or one token of each target.
struct Tokens {
  std::vector<Memory*> memories;
  std::vector<std::int32_t> ids, positions;

  void add(Memory& memory, std::int32_t id, Index position) {
    memories.push_back(&memory), ids.push_back(id), positions.push_back(static_cast<std::int32_t>(position));
  }
};

// A head, and its row in Memory::watched.
using Watch = std::pair<Index, Index>;

class Program {
 public:
  void embed(const Matrix&, Slot out);
  void scale(Slot x, float factor, Slot out);
  void place(Slot x, Rows<const float> table, bool blank_start);
  void linear(Slot x, const Matrix&, Activation, Write, Slot out);
  void norm(Slot x, Norm, Slot out);
  void store(Slot x, Index cache, bool half);
  void attention(Slot queries, Index cache, Attention, std::vector<Watch>, Slot out);  // sees all that was stored
  void recur(Slot x, Index cache, Slot add_to);
  void give(Slot result);

  Index result_width() const { return result_.width; }
  // The result lasts until this thread's next run.
  Rows<const float> run(Cpu&, const Tokens&) const;

 private:
  struct Pass;
  void record(std::initializer_list<Slot> used, std::function<void(Pass&)> call);

  std::vector<std::function<void(Pass&)>> calls_;
  std::vector<Index> strides_;  // of each buffer
  Slot result_{};
};

}  // namespace heedful
