// The kernels, written once over 16-lane vectors. A file in instruction_sets/ defines `Floats`, `Ints`, `Pairs` and
// their operations, then includes this inside its own anonymous namespace.
//
// Every sum runs in one fixed order and every fused multiply-add is written out, so a row's result never depends
// on the rows beside it, on the tile that it falls in, or on the thread that computes it.
#pragma once

#if defined(__GNUC__)
#define UNROLL _Pragma("GCC unroll 16")
#else
#define UNROLL
#endif

#include "functions.h"
#include "quantise.h"
#include "linear.h"
#include "sparse.h"
#include "screen.h"
#include "shortlist.h"
#include "norm.h"
#include "recurrence.h"
#include "softmax.h"
#include "attention.h"

constexpr Kernels kernels_named(const char* name, void (*own_multiply)(const Product&) = multiply) {
  return {name,      kLiveCost, quantise, find_live, own_multiply, multiply_panel, multiply_chosen, tabulate,  bound,
          normalise, recur,     narrow,   attend,    lay_out,      weigh,          summarise,       find_above};
}
