// A few rows times some chosen outputs of a matrix, whose weights are read where they lie.
#pragma once

// Sixteen outputs' logits, while the weights of sixteen others are fetched.
// The sums are integers, so they equal a tile's to the bit.
template <int kVectors>  // in an output's weights, or 0 for any number
inline Floats score_int8(const Chosen& chosen, Index first, Index next, const char* input, RowScale scale) {
  const Index bytes = kVectors ? kVectors * 64 : chosen.row_bytes;
  Ints fours[4];
  UNROLL for (int four = 0; four < 4; ++four) {
    const char* weights[4];
    std::uintptr_t ahead[4];
    Ints sums[4];
    UNROLL for (int n = 0; n < 4; ++n) {
      weights[n] = chosen.weights + chosen.ids[first + 4 * four + n] * bytes;
      sums[n] = splat_ints(0);
      ahead[n] = reinterpret_cast<std::uintptr_t>(chosen.weights + chosen.ids[next + 4 * four + n] * bytes);
    }
    for (Index i = 0; i < bytes; i += 64) {
      const Ints x = load_ints(input + i);
      UNROLL for (int n = 0; n < 4; ++n) prefetch(ahead[n] + i);
      UNROLL for (int n = 0; n < 4; ++n) sums[n] = add_products(sums[n], x, load_ints(weights[n] + i));
    }
    fours[four] = sums_within_quarters(sums[0], sums[1], sums[2], sums[3]);
  }
  const Ints centred = sums_of_quarters(fours[0], fours[1], fours[2], fours[3]) -
                       splat_ints(scale.zero) * load_ints(chosen.sums + first);
  return to_floats(centred) * load(chosen.scales + first) * splat(scale.scale);
}

inline Floats score_float32(const Chosen& chosen, Index first, const float* input, Index width) {
  float scores[kLanes];
  for (Index four = 0; four < kLanes; four += 4) {
    Floats sums[4] = {splat(0.f), splat(0.f), splat(0.f), splat(0.f)};
    for (Index i = 0; i < width; i += kLanes) {
      const Floats x = load_some(input + i, width - i);
      UNROLL for (int n = 0; n < 4; ++n) {
        const char* weights = chosen.weights + chosen.ids[first + four + n] * chosen.row_bytes;
        sums[n] = fma(x, load(reinterpret_cast<const float*>(weights) + i), sums[n]);
      }
    }
    store_sums(scores + four, sums[0], sums[1], sums[2], sums[3]);
  }
  return load(scores);
}

// Each sixteen outputs serve all the rows while they are in the nearest cache.
template <class Score>
inline void score_each(const Product& p, const Chosen& chosen, Score score) {
  for (Index first = p.first; first < p.last; first += kLanes) {
    for (Index row = 0; row < p.input.count; ++row) {
      const Floats logits = score(first, row, p.input.data + row * p.input.stride) + load(chosen.bias + first);
      store(p.out + row * p.out_stride + (first - p.first), logits);
    }
  }
}

template <int kVectors>
void multiply_chosen_int8(const Product& p, const Chosen& chosen) {
  score_each(p, chosen, [&](Index first, Index row, const char* input) {
    const Index next = smaller(first + 2 * kLanes, chosen.count - kLanes);
    const void* others[] = {chosen.ids + next + kLanes, chosen.scales + next, chosen.sums + next, chosen.bias + next};
    UNROLL for (const void* each : others) prefetch(reinterpret_cast<std::uintptr_t>(each));
    return score_int8<kVectors>(chosen, first, next, input, p.row_scales[row]);
  });
}

inline void multiply_chosen(const Product& p, const Chosen& chosen) {
  if (!p.row_scales) {
    return score_each(p, chosen, [&](Index first, Index, const char* input) {
      return score_float32(chosen, first, reinterpret_cast<const float*>(input), p.input.width);
    });
  }
  if constexpr (kCopiesByWidth) {
    if (chosen.row_bytes == 256) return multiply_chosen_int8<4>(p, chosen);
    if (chosen.row_bytes == 384) return multiply_chosen_int8<6>(p, chosen);
  }
  multiply_chosen_int8<0>(p, chosen);
}
