// What one instruction set provides: single-threaded arithmetic over memory that module.cpp has checked.
#pragma once

#include <cstddef>
#include <cstdint>

namespace heedful {

using Index = std::ptrdiff_t;
using Half = std::uint16_t;  // the bits of a float16

constexpr Index kLanes = 16;  // outputs in a panel, and floats in a vector on every instruction set
constexpr Index kGroup = 64;  // a matrix is padded to a multiple of this many outputs

// A span is 64 inputs. One half of it is the first two of every four, and the other half the rest. As a vector of
// levels, such a half is at most 204 long in a quantised row, and 160 in an output's weights (engine/packing.py).
// So by Cauchy and Schwarz their dot product fits in 16 bits. Only AVX2 needs that, but all must give the same bits.
constexpr Index kSpan = 64;
constexpr float kLongestHalf = 201;  // before rounding, which adds at most √32 / 2

template <class T>
struct Rows {
  T* data;
  Index count, width, stride;
};

// Weights in panels of 16 outputs. One step along a panel is 64 bytes:
// 16 outputs by 4 inputs in int8, or 16 outputs by 1 input in float32.
struct Matrix {
  const char* panels;
  Index outputs, inputs, steps;
  Index panel_steps;                   // from one panel to the next
  const float* scales = nullptr;       // per output; null for float32
  const std::int32_t* sums = nullptr;  // of each output's weights, to undo the input's zero point
  const float* bias = nullptr;
  const float* taming = nullptr;   // [2, inputs]: an input is quantised as x · taming[0] + taming[1]
  const char* by_input = nullptr;  // the int8 weights again, as [groups, inputs, 64 outputs]; may be null
};

// A quantised row stands for (byte - zero) * scale. Its bytes are signed or not, as the instruction set needs.
// Its zero lies 0, 64, 128 or 192 above the lowest byte.
struct RowScale {
  float scale;
  std::int32_t zero;
};

constexpr Index kDirections = 4;
constexpr Index kMostScreenedInputs = 4096;  // their tables' entries are summed in 16 bits
constexpr Index kBlock = 64;                 // panels that are screened together, one in each byte of a vector

// A cheap likeness of an int8 matrix: a few shared directions, and one sign for what they leave of each weight.
// engine/screen.py builds it. The "member" is an output's place in its panel.
struct Screen {
  const std::uint8_t* signs;  // [blocks, member, inputs / 8, panel]
  const float* terms;         // [blocks, member, 2 + kDirections, panel]: the signs' size, the bias, the coordinates
  const float* columns;       // [2 + kDirections, inputs]: each input's spread and mean weight, and the directions
  Index inputs;               // padded to whole vectors
  float doubt;                // what a bound adds for the signs' error, times their size and the row's length
};

// What a screen needs of one row, beside its tables. A sum of their entries stands for sum * step + offset.
struct Probe {
  float step, offset, mean, along[kDirections];
};

// The inputs of a row that are not zero, in fours. The values of a four add up to kFullFour at most, so that AVX2 can
// sum their products in 16 bits. What does not fit gets another entry.
constexpr int kFullFour = 258;
struct Live {
  std::int32_t* places;  // of their weights, in a group of Matrix::by_input
  std::uint8_t* values;
  Index count;
};

enum class Activation { none, relu, gelu, gelu_tanh, swish };
enum class Write { set, add, multiply };

// Some rows of an input times outputs [first, last) of a matrix. `out` points at output `first`.
struct Product {
  Rows<const char> input;  // floats or bytes, the stride in bytes
  const RowScale* row_scales;
  const Matrix* matrix;
  Index first, last;
  Activation activation;
  Write write;
  float* out;
  Index out_stride;
  const Live* live;  // for each row, if the zeros are to be skipped
};

// Some outputs of a matrix. The arrays that follow `ids` are in its order, and all are padded to whole vectors.
struct Chosen {
  const char* weights;  // of every output, one after another
  Index row_bytes;      // a multiple of 64
  const std::int32_t* ids;
  const float* scales;
  const std::int32_t* sums;
  const float* bias;
  Index count;  // with the padding
};

struct Norm {
  const float* gain;
  const float* bias;  // may be null
  bool centre;        // layer normalisation subtracts the mean; RMS normalisation does not
  float epsilon;
};

// A cell of `cache` holds one position's keys for all `kv_heads`, then its values.
struct Attention {
  const char* cache;
  Index cell_bytes;
  bool half;
  Index heads, kv_heads, d_k, d_v;
  float scale;
  const float* bias;  // [heads, 2 * reach + 1], by key position minus query position; may be null
  Index reach;
  Index window;                    // if not 0, a query sees only keys that are nearer than this
  const char* upcoming = nullptr;  // where the next query's cells begin, to be fetched while this one's are mixed
};

struct Summary {
  float max, sum;  // sum of exp(x - max)
};

struct Kernels {
  const char* name;
  float live_cost;  // of an input when the zeros are skipped, where it costs 1 in a tile
  RowScale (*quantise)(const Matrix&, const float* row, std::uint8_t* out);  // writes whole vectors
  // Gives their count, or -1 for a row with too many or with anything below zero. Takes room for width + 64.
  Index (*find_live)(const std::uint8_t* row, RowScale, Index width, Live);
  void (*multiply)(const Product&);
  void (*multiply_panel)(const Product&, Index next);  // one int8 row and panel, while that of output `next` is fetched
  void (*multiply_chosen)(const Product&, const Chosen&);  // `first` and `last` count chosen outputs, in whole vectors
  // For each four inputs, a table of their 16 signed sums.
  Probe (*tabulate)(const Screen&, const std::uint8_t* row, RowScale, std::uint8_t* tables);
  // For each row and each panel of a block, a likely bound on its outputs.
  void (*bound)(const Screen&, Index block, const std::uint8_t* tables, const Probe*, Rows<float> bounds);
  void (*normalise)(const Norm&, const float* row, Index width, float* out);
  void (*recur)(const float* candidate, const float* forget, Index width, float* cell, float* add_to);
  void (*narrow)(const float* row, Index width, Half* out);
  // Leaves the attention weights in `weights`, [heads, length rounded up to whole vectors].
  void (*attend)(const Attention&, const float* query, const std::int32_t* cells, Index length, Index position,
                 float* weights, float* out);
  // One head's keys and values as the panels of two float32 matrices, with `length` padded to whole groups.
  void (*lay_out)(const Attention&, Index head, const std::int32_t* cells, Index length, float* keys, float* values);
  // One head's dot products to its weights, in place. Writes whole vectors.
  void (*weigh)(const Attention&, Index head, Index length, Index position, float* scores);
  Summary (*summarise)(const float* row, Index width);
  Index (*find_above)(const float* row, Index from, Index width, float threshold);  // `width` if there is none
};

extern const Kernels portable_kernels, avx2_kernels, avx512_vnni_kernels, neon_kernels;

// Static, like all code that an instruction set's file includes: the linker must never
// hand an AVX-512 copy of a shared function to a CPU that lacks it.
static inline Index round_up(Index n, Index multiple) { return (n + multiple - 1) / multiple * multiple; }
static inline Index smaller(Index a, Index b) { return a < b ? a : b; }

}  // namespace heedful
