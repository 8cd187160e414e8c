// Arrays from Python, as the kernels take them once their types, shapes and indices are checked.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <optional>

#include "cpu.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace heedful {

template <class T, int kDimensions>
using Dense = nb::ndarray<T, nb::ndim<kDimensions>, nb::c_contig, nb::device::cpu>;
template <class T>
using Strided = nb::ndarray<T, nb::ndim<2>, nb::device::cpu>;  // may be some columns of a wider array
using Vector = Dense<const float, 1>;
using Table = Dense<const float, 2>;
using IdVector = Dense<const std::int32_t, 1>;

constexpr Index kMostInputs = 1 << 16;  // 255 · 128 · inputs must fit in 32 bits
constexpr nb::dlpack::dtype kFloat16{static_cast<std::uint8_t>(nb::dlpack::dtype_code::Float), 16, 1};

inline void require(bool holds, const char* rule) {
  if (!holds) throw nb::value_error(rule);
}

template <class Array>
Index size(const Array& array, int axis = 0) {
  return static_cast<Index>(array.shape(axis));
}

template <class Array>
auto aligned(const Array& array) {
  require(reinterpret_cast<std::uintptr_t>(array.data()) % array.itemsize() == 0, "an array is not aligned");
  return array.data();
}

template <class Array>
auto rows_of(const Array& array) {
  require(array.size() == 0 || size(array, 1) == 1 || array.stride(1) == 1, "each row must be contiguous");
  require(array.size() == 0 || size(array) == 1 || array.stride(0) >= size(array, 1), "rows must not overlap");
  return Rows<typename Array::Scalar>{aligned(array), size(array), size(array, 1), array.size() ? array.stride(0) : 0};
}

template <class Array>
Ids ids_of(const Array& array) {
  return {aligned(array), array.size()};
}

template <class Array>
bool is_half(const Array& cache) {
  if (cache.dtype() != kFloat16 && cache.dtype() != nb::dtype<float>())
    throw nb::type_error("a cache is float16 or float32");
  return cache.dtype() == kFloat16;
}

// A matrix that is checked once, and keeps its arrays alive.
struct PackedMatrix {
  nb::ndarray<nb::ro, nb::ndim<3>, nb::c_contig, nb::device::cpu> panels;
  std::optional<Vector> scales;
  std::optional<IdVector> sums;
  std::optional<Vector> bias;
  std::optional<Dense<const float, 2>> taming;
  std::optional<Dense<const std::int8_t, 3>> by_input;
  Matrix matrix;

  PackedMatrix(decltype(panels) panels_, Index outputs, Index inputs, decltype(scales) scales_, decltype(sums) sums_,
               decltype(bias) bias_, decltype(taming) taming_, decltype(by_input) by_input_)
      : panels(panels_), scales(scales_), sums(sums_), bias(bias_), taming(taming_), by_input(by_input_) {
    const bool int8 = panels.dtype() == nb::dtype<std::int8_t>();
    if (!int8 && panels.dtype() != nb::dtype<float>()) throw nb::type_error("panels are int8 or float32");
    require(0 < outputs && outputs < (1 << 30) && 0 < inputs && inputs <= kMostInputs,
            "the matrix is empty or too large");
    const Index padded = round_up(outputs, kGroup), steps = int8 ? round_up(inputs, 8) / 4 : inputs;
    require(size(panels) * kLanes == padded && size(panels, 1) == steps && size(panels, 2) * panels.itemsize() == 64,
            "the panels do not fit the matrix's shape");
    require(scales.has_value() == int8 && sums.has_value() == int8, "int8 panels, and no others, need scales and sums");
    require(!int8 || (size(*scales) == padded && size(*sums) == padded),
            "scales and sums need one entry per padded output");
    require(!bias || size(*bias) == padded, "the bias needs one entry per padded output");
    require(!taming || (int8 && size(*taming) == 2 && size(*taming, 1) == inputs),
            "taming is [2, inputs], for int8 panels only");
    require(!by_input || (int8 && size(*by_input) * kGroup == padded && size(*by_input, 1) == inputs &&
                          size(*by_input, 2) == kGroup),
            "by_input is [padded outputs / 64, inputs, 64], for int8 panels only");
    matrix = {static_cast<const char*>(aligned(panels)),
              outputs,
              inputs,
              steps,
              steps,
              int8 ? aligned(*scales) : nullptr,
              int8 ? aligned(*sums) : nullptr,
              bias ? aligned(*bias) : nullptr,
              taming ? aligned(*taming) : nullptr,
              by_input ? reinterpret_cast<const char*>(by_input->data()) : nullptr};
  }
};

struct PackedScreen {
  Dense<const std::uint8_t, 4> signs;
  Dense<const float, 4> terms;
  Dense<const float, 2> columns;
  Screen screen;

  PackedScreen(decltype(signs) signs_, decltype(terms) terms_, decltype(columns) columns_, float doubt)
      : signs(signs_),
        terms(terms_),
        columns(columns_),
        screen{signs.data(), aligned(terms), aligned(columns), size(columns, 1), doubt} {
    require(size(columns) == 2 + kDirections && screen.inputs % kLanes == 0 && screen.inputs <= kMostScreenedInputs,
            "a screen's columns are [6, inputs padded to whole vectors], for at most 4,096 inputs");
    require(size(signs, 1) == kLanes && size(signs, 2) * 8 == screen.inputs && size(signs, 3) == kBlock &&
                size(terms) == size(signs) && size(terms, 1) == kLanes && size(terms, 2) == 2 + kDirections &&
                size(terms, 3) == kBlock,
            "a screen's signs are [blocks, 16, inputs / 8, 64], and its terms [blocks, 16, 6, 64]");
  }

  bool fits(const Matrix& matrix) const {
    return matrix.scales && round_up(matrix.inputs, kLanes) == screen.inputs &&
           round_up(matrix.outputs, kBlock * kLanes) == size(signs) * kBlock * kLanes;
  }
};

// Python keeps the matrix alive for it.
struct PackedShortlist {
  nb::ndarray<nb::ro, nb::ndim<2>, nb::c_contig, nb::device::cpu> weights;
  IdVector offsets, ids;
  Shortlist list;

  PackedShortlist(const PackedMatrix& w, decltype(weights) weights_, IdVector offsets_, IdVector ids_, Index first)
      : weights(weights_), offsets(offsets_), ids(ids_) {
    const Index item = weights.itemsize(), bytes = size(weights, 1) * item;
    require(weights.dtype() == w.panels.dtype() && size(weights) == w.matrix.outputs &&
                bytes == round_up(w.matrix.inputs * item, 64),
            "a shortlist's weights are the matrix's, as [outputs, inputs padded to 64 bytes]");
    list = {&w.matrix,
            {static_cast<const char*>(aligned(weights)), size(weights), bytes, bytes},
            ids_of(offsets),
            ids_of(ids),
            first};
    require(std::ranges::is_sorted(list.offsets) && all_below(list.offsets, size(ids) + 1),
            "a shortlist's offsets must rise, and lie within its ids");
    require(0 < first && first <= w.matrix.outputs && all_below(list.ids, w.matrix.outputs),
            "an id lies outside the vocabulary");
  }

  Choices choices(const std::vector<std::int32_t>& source, const std::vector<std::int32_t>& also) const {
    return {list, source, also};
  }
};

inline Norm norm_settings(Index width, Vector gain, std::optional<Vector> bias, bool centre, float epsilon,
                          Index out_width) {
  require(width == out_width && size(gain) == width && (!bias || size(*bias) == width),
          "norm takes x and out [rows, width], and gain and bias [width]");
  return {aligned(gain), bias ? aligned(*bias) : nullptr, centre, epsilon};
}

inline Rows<const float> position_table(std::optional<Table> table, Index width) {
  require(!table || size(*table, 1) == width, "a table of positions is as wide as the rows");
  return table ? rows_of(*table) : Rows<const float>{};
}

// Without the cache, which each query brings.
inline Attention attention_settings(Index width, Index out_width, bool half, Index heads, float scale,
                                    std::optional<Table> bias, Index group, Index window) {
  require(heads > 0 && width > 0 && width % heads == 0 && out_width % heads == 0,
          "attention takes queries [rows, heads * d_k] and out [rows, heads * d_v]");
  require(group > 0 && heads % group == 0, "a group must divide the heads");
  require(0 <= window && window < INT32_MAX, "the window is 0, for none, or a number of positions");
  require(!bias || (size(*bias) == heads && size(*bias, 1) % 2 == 1), "the bias is [heads, 2 * reach + 1]");
  return {nullptr,
          (width + out_width) / group * (half ? 2 : 4),
          half,
          heads,
          heads / group,
          width / heads,
          out_width / heads,
          scale,
          bias ? aligned(*bias) : nullptr,
          bias ? size(*bias, 1) / 2 : 0,
          window};
}

inline void check_banned(Ids banned, const Matrix& matrix) {
  require(all_below(banned, matrix.outputs), "an id lies outside the vocabulary");
  require(std::ranges::is_sorted(banned), "banned ids must be sorted");
}

void bind_greedy(nb::module_&);

}  // namespace heedful

// An array is never converted: a silent copy would swallow what a kernel writes.
#define ARRAY(name) nb::arg(name).noconvert()
