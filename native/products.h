// What the operations that multiply by a matrix share.
#pragma once

#include "kernels.h"

namespace heedful {

constexpr Index kRowBlock = 192;  // rows whose inputs stay in the level 2 cache while the weights stream past

inline Product some_rows(Product p, Index first, Index last) {
  p.input.data += first * p.input.stride;
  p.input.count = last - first;
  if (p.row_scales) p.row_scales += first;
  if (p.live) p.live += first;
  return p;
}

// Roughly. Few rows wait for memory, and many for arithmetic.
inline Index nanoseconds_for(Index rows, const Matrix& matrix) {
  return (rows + 12) * matrix.outputs * matrix.steps / 100;
}

}  // namespace heedful
