// Greedy search without Python. It gives what a BeamSearch of one beam gives, to the bit, or else gives up.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "program.h"
#include "steering.h"

namespace heedful {

struct Request {
  std::vector<std::int32_t> source;
  std::vector<std::int32_t> prompt;   // what the decoder reads before it writes
  std::vector<std::int32_t> blanks;   // tokens that write nothing. A text of only those may not end
  std::vector<std::int32_t> allowed;  // besides what the shortlist allows
  std::int32_t end;
  Index limit;
  bool exact;                                // takes neither the shortlist nor the screen
  std::shared_ptr<const Steering> steering;  // or null
};

// The two likeliest tokens, and the log-probability of the end.
struct Offer {
  std::int32_t ids[2];
  float best[2], ending;
};

enum class Fate { open, ended, cut, given_up };

struct Sentence {
  Sentence(Index number_, Request request_) : number(number_), request(std::move(request_)) {}

  const Index number;
  const Request request;
  std::atomic<bool> cancelled{false};

  Memory memory;
  std::optional<Choices> choices;
  Index position = 0;
  bool blank = true;

  Fate fate = Fate::open;
  std::vector<std::int32_t> written;
  double log_probability = 0;
  std::vector<float> attention;  // [steps, watched heads, source]

  bool is_at_limit() const { return std::ssize(written) == request.limit; }
  std::int32_t next_token() const;
  void take(const float* state, Offer);
};

using Sentences = std::span<Sentence* const>;

// A model as its recorded passes and its output layer. Any number of threads may use it.
struct Greedy {
  Program encoder, decoder;
  const Matrix* output;
  const Screen* screen;  // these two may be null
  const Shortlist* shortlist;
  float margin;
  std::vector<std::int32_t> banned;
  Index watched;  // heads

  void encode(Cpu&, Sentences) const;
  void step(Cpu&, Sentences) const;
};

}  // namespace heedful
