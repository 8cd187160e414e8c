// Draws one sentence's search towards the tokens that followed like decoder states in a memory's examples.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels.h"

namespace heedful {

// A state's direction from the centre, in bytes. Their products are whole numbers, and so the same on any CPU.
void direction(const float* state, const std::vector<float>& centre, std::int8_t* out);

// A distance is 1 minus the cosine of two directions, plus the example's handicap.
struct Pull {
  Index neighbours;
  float temperature;  // a neighbour that is this much further counts 1/e as much
  float share;        // of the probability, if the nearest is within `close`. It falls to nothing at `reach`
  float close, reach;
};

// It never changes, so any thread may use it.
struct Steering {
  Pull pull;
  std::vector<float> centre;
  std::vector<std::int8_t> directions;  // [states, width]
  std::vector<std::int32_t> tokens;     // that followed each
  std::vector<float> handicaps;

  // `ids` and `best` are the model's likeliest tokens with their log-probabilities, and become the mixture's.
  void mix(const float* state, std::int32_t* ids, float* best, Index count) const;
};

}  // namespace heedful
