// One position of the SSRU: cell = f · cell + (1 - f) · candidate, and relu(cell) is added to the output.
#pragma once

inline void recur(const float* candidate, const float* forget, Index width, float* cell, float* add_to) {
  for (Index i = 0; i < width; i += kLanes) {
    const Index left = width - i;
    const Floats fresh = load_some(candidate + i, left);
    const Floats kept = times_sigmoid(load_some(cell + i, left) - fresh, load_some(forget + i, left)) + fresh;
    store_some(cell + i, left, kept);
    store_some(add_to + i, left, load_some(add_to + i, left) + max(splat(0.f), kept));
  }
}
