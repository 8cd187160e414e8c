// The Python face of the kernels. Every type, shape and index is checked here, and only then is the GIL released.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "cpu.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace heedful {
namespace {

template <class T, int kDimensions>
using Dense = nb::ndarray<T, nb::ndim<kDimensions>, nb::c_contig, nb::device::cpu>;
template <class T>
using Strided = nb::ndarray<T, nb::ndim<2>, nb::device::cpu>;  // may be some columns of a wider array
using Vector = Dense<const float, 1>;
using IdVector = Dense<const std::int32_t, 1>;

constexpr Index kMostInputs = 1 << 16;  // 255 · 128 · inputs must fit in 32 bits
constexpr nb::dlpack::dtype kFloat16{static_cast<std::uint8_t>(nb::dlpack::dtype_code::Float), 16, 1};

void require(bool holds, const char* rule) {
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

bool all_below(Ids ids, Index limit) {
  return std::ranges::all_of(ids, [&](Index id) { return 0 <= id && id < limit; });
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
  Matrix matrix;

  PackedMatrix(decltype(panels) panels_, Index outputs, Index inputs, decltype(scales) scales_, decltype(sums) sums_,
               decltype(bias) bias_, decltype(taming) taming_)
      : panels(panels_), scales(scales_), sums(sums_), bias(bias_), taming(taming_) {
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
    matrix = {static_cast<const char*>(aligned(panels)),
              outputs,
              inputs,
              steps,
              steps,
              int8 ? aligned(*scales) : nullptr,
              int8 ? aligned(*sums) : nullptr,
              bias ? aligned(*bias) : nullptr,
              taming ? aligned(*taming) : nullptr};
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
    require(all_below(source, size(offsets) - 1) && all_below(also, list.matrix->outputs),
            "an id lies outside the vocabulary");
    return {list, source, also};
  }
};

void linear(Cpu& cpu, Strided<const float> x, const PackedMatrix& w, Strided<float> out, Activation activation,
            Write write) {
  const auto from = rows_of(x);
  const auto to = rows_of(out);
  require(from.width == w.matrix.inputs && to.width == w.matrix.outputs && from.count == to.count,
          "linear takes x [rows, inputs] and out [rows, outputs]");
  nb::gil_scoped_release unlocked;
  cpu.linear(from, w.matrix, activation, write, to);
}

void norm(Cpu& cpu, Strided<const float> x, Vector gain, std::optional<Vector> bias, bool centre, float epsilon,
          Strided<float> out) {
  const auto from = rows_of(x);
  const auto to = rows_of(out);
  require(from.count == to.count && from.width == to.width && size(gain) == from.width &&
              (!bias || size(*bias) == from.width),
          "norm takes x and out [rows, width], and gain and bias [width]");
  const Norm settings{aligned(gain), bias ? aligned(*bias) : nullptr, centre, epsilon};
  nb::gil_scoped_release unlocked;
  cpu.norm(from, settings, to);
}

void store(Cpu& cpu, Strided<const float> x, nb::ndarray<nb::ndim<2>, nb::c_contig, nb::device::cpu> cache,
           IdVector cells) {
  const auto from = rows_of(x);
  const Ids ids = ids_of(cells);
  const bool half = is_half(cache);
  require(size(cells) == from.count && size(cache, 1) == from.width,
          "store takes x [rows, width], cache [cells, width] and cells [rows]");
  require(all_below(ids, size(cache)), "a cell lies outside the cache");
  char* memory = static_cast<char*>(aligned(cache));
  nb::gil_scoped_release unlocked;
  cpu.store(from, ids, memory, half);
}

// A view that is checked once for all the layers of a step. It has its own copy, which nobody can change.
struct CheckedView {
  std::vector<std::int32_t> cells, owners, lengths, positions;
  Index width, longest = 0, last_cell = -1;

  CheckedView(Dense<const std::int32_t, 2> table, IdVector owners_, IdVector lengths_, IdVector positions_)
      : cells(copy(table)),
        owners(copy(owners_)),
        lengths(copy(lengths_)),
        positions(copy(positions_)),
        width(size(table, 1)) {
    require(owners.size() == lengths.size() && owners.size() == positions.size(),
            "owners, lengths and positions need one entry per query");
    require(all_below(owners, size(table)) && all_below(lengths, width + 1),
            "an owner or a length lies outside the table");
    require(all_below(cells, INT32_MAX) && all_below(positions, INT32_MAX), "cells and positions cannot be negative");
    if (!cells.empty()) last_cell = std::ranges::max(cells);
    if (!lengths.empty()) longest = std::ranges::max(lengths);
  }

  template <class Array>
  static std::vector<std::int32_t> copy(const Array& array) {
    const Ids ids = ids_of(array);
    return {ids.begin(), ids.end()};
  }
};

void attention(Cpu& cpu, Strided<const float> queries,
               nb::ndarray<nb::ro, nb::ndim<2>, nb::c_contig, nb::device::cpu> cache, const CheckedView& view,
               Index heads, float scale, std::optional<Dense<const float, 2>> bias, Strided<float> out,
               std::optional<Dense<float, 3>> weights, Index group, Index window) {
  const auto from = rows_of(queries);
  const auto to = rows_of(out);
  require(heads > 0 && from.width > 0 && from.width % heads == 0 && to.width % heads == 0,
          "attention takes queries [rows, heads * d_k] and out [rows, heads * d_v]");
  require(group > 0 && heads % group == 0 && size(cache, 1) * group == from.width + to.width,
          "a cell holds a key and a value for each group of heads");
  require(0 <= window && window < INT32_MAX, "the window is 0, for none, or a number of positions");
  require(from.count == to.count && from.count == std::ssize(view.owners),
          "queries, out and the view need the same rows");
  require(view.last_cell < size(cache), "a cell lies outside the cache");
  require(!bias || (size(*bias) == heads && size(*bias, 1) % 2 == 1), "the bias is [heads, 2 * reach + 1]");
  require(!weights || (size(*weights) == from.count && size(*weights, 1) == heads && size(*weights, 2) >= view.longest),
          "weights is [rows, heads, at least the longest length]");
  const Attention settings{static_cast<const char*>(aligned(cache)),
                           size(cache, 1) * static_cast<Index>(cache.itemsize()),
                           is_half(cache),
                           heads,
                           heads / group,
                           from.width / heads,
                           to.width / heads,
                           scale,
                           bias ? aligned(*bias) : nullptr,
                           bias ? size(*bias, 1) / 2 : 0,
                           window};
  Rows<float> seen{};
  if (weights) seen = {aligned(*weights), from.count * heads, size(*weights, 2), size(*weights, 2)};
  nb::gil_scoped_release unlocked;
  cpu.attention(from, settings,
                {{view.cells.data(), 0, view.width, view.width}, view.owners, view.lengths, view.positions}, to, seen);
}

Ranking ranking(Rows<const float> x, const Matrix& matrix, IdVector banned, Dense<std::int32_t, 2> best_ids,
                Dense<float, 2> best) {
  require(x.width == matrix.inputs && size(best_ids) == x.count && size(best) == x.count &&
              size(best_ids, 1) == size(best, 1),
          "top_k takes x [rows, inputs], and best_ids and best [rows, k]");
  require(all_below(ids_of(banned), matrix.outputs), "an id lies outside the vocabulary");
  require(std::ranges::is_sorted(ids_of(banned)), "banned ids must be sorted");
  return {ids_of(banned), rows_of(best_ids), rows_of(best), {}, {}};
}

void add_named(Ranking& want, const Matrix& matrix, Dense<const std::int32_t, 2> named_ids, Dense<float, 2> named) {
  require(size(named_ids) == want.best.count && size(named) == want.best.count && size(named_ids, 1) == size(named, 1),
          "top_k takes named_ids and named [rows, n]");
  require(all_below(ids_of(named_ids), matrix.outputs), "an id lies outside the vocabulary");
  want.named_ids = rows_of(named_ids), want.named = rows_of(named);
}

void top_k(Cpu& cpu, Strided<const float> x, const PackedMatrix& w, IdVector banned, Dense<std::int32_t, 2> best_ids,
           Dense<float, 2> best, Dense<const std::int32_t, 2> named_ids, Dense<float, 2> named) {
  const auto from = rows_of(x);
  Ranking want = ranking(from, w.matrix, banned, best_ids, best);
  add_named(want, w.matrix, named_ids, named);
  nb::gil_scoped_release unlocked;
  cpu.top_k(from, w.matrix, want);
}

void screened_top_k(Cpu& cpu, Strided<const float> x, const PackedMatrix& w, const PackedScreen& s, float margin,
                    IdVector banned, Dense<std::int32_t, 2> best_ids, Dense<float, 2> best) {
  const auto from = rows_of(x);
  const Ranking want = ranking(from, w.matrix, banned, best_ids, best);
  require(w.matrix.scales && round_up(w.matrix.inputs, kLanes) == s.screen.inputs &&
              round_up(w.matrix.outputs, kBlock * kLanes) == size(s.signs) * kBlock * kLanes,
          "the screen is not one of this matrix");
  require(want.best.width > 0, "k must be at least 1");
  nb::gil_scoped_release unlocked;
  cpu.screened_top_k(from, w.matrix, s.screen, margin, want);
}

// The choices are a tuple, so that no other thread can drop one while they are read.
void shortlisted_top_k(Cpu& cpu, Strided<const float> x, const PackedShortlist& s, nb::tuple choices, IdVector banned,
                       Dense<std::int32_t, 2> best_ids, Dense<float, 2> best, Dense<const std::int32_t, 2> named_ids,
                       Dense<float, 2> named) {
  const auto from = rows_of(x);
  Ranking want = ranking(from, *s.list.matrix, banned, best_ids, best);
  add_named(want, *s.list.matrix, named_ids, named);
  std::vector<const Choices*> each;
  for (nb::handle row : choices) {
    each.push_back(nb::isinstance<Choices>(row) ? nb::cast<const Choices*>(row) : nullptr);
    require(each.back() && each.back()->is_from(s.list), "the choices are not from this shortlist");
  }
  require(std::ssize(each) == from.count, "each row needs its choices");
  nb::gil_scoped_release unlocked;
  cpu.shortlisted_top_k(from, *s.list.matrix, each, want);
}

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names;
  for (const Kernels* kernels : supported_kernels()) names.push_back(kernels->name);
  return names;
}

// One pool for each number of threads, or the pools of several models would spin against each other.
// It ends with its last user. The GIL guards the table.
std::shared_ptr<Pool> pool_of(int threads) {
  static std::map<int, std::weak_ptr<Pool>> pools;
  std::shared_ptr<Pool> pool = pools[threads].lock();
  if (!pool) pools[threads] = pool = std::make_shared<Pool>(threads);
  return pool;
}

void make_cpu(Cpu* self, const std::string& instruction_set, int threads) {
  require(threads >= 1, "there must be at least one thread");
  for (const Kernels* kernels : supported_kernels()) {
    if (instruction_set == kernels->name) return void(new (self) Cpu(*kernels, pool_of(threads)));
  }
  throw nb::value_error("this CPU lacks that instruction set");
}

}  // namespace
}  // namespace heedful

// An array is never converted: a silent copy would swallow what a kernel writes.
#define ARRAY(name) nb::arg(name).noconvert()

NB_MODULE(_kernels, m) {
  using namespace heedful;
  nb::set_leak_warnings(false);  // a daemon thread may hold a model at exit
  m.def("instruction_sets", instruction_sets);
  nb::enum_<Activation>(m, "Activation")
      .value("none", Activation::none)
      .value("relu", Activation::relu)
      .value("gelu", Activation::gelu)
      .value("gelu_tanh", Activation::gelu_tanh)
      .value("swish", Activation::swish);
  nb::enum_<Write>(m, "Write").value("set", Write::set).value("add", Write::add).value("multiply", Write::multiply);
  nb::class_<PackedMatrix>(m, "Matrix")
      .def(nb::init<decltype(PackedMatrix::panels), Index, Index, std::optional<Vector>, std::optional<IdVector>,
                    std::optional<Vector>, decltype(PackedMatrix::taming)>(),
           ARRAY("panels"), "outputs"_a, "inputs"_a, ARRAY("scales").none(), ARRAY("sums").none(), ARRAY("bias").none(),
           ARRAY("taming") = nb::none());
  nb::class_<PackedScreen>(m, "Screen")
      .def(nb::init<decltype(PackedScreen::signs), decltype(PackedScreen::terms), decltype(PackedScreen::columns),
                    float>(),
           ARRAY("signs"), ARRAY("terms"), ARRAY("columns"), "doubt"_a);
  nb::class_<Choices>(m, "Choices").def_prop_ro("ids", [](const Choices& choices) {
    return std::vector(choices.ids().begin(), choices.ids().end());
  });
  nb::class_<PackedShortlist>(m, "Shortlist")
      .def(nb::init<const PackedMatrix&, decltype(PackedShortlist::weights), IdVector, IdVector, Index>(), "matrix"_a,
           ARRAY("weights"), ARRAY("offsets"), ARRAY("ids"), "first"_a, nb::keep_alive<1, 2>())
      .def("choices", &PackedShortlist::choices, "source"_a, "also"_a, nb::keep_alive<0, 1>());
  nb::class_<CheckedView>(m, "View")
      .def(nb::init<Dense<const std::int32_t, 2>, IdVector, IdVector, IdVector>(), ARRAY("cells"), ARRAY("owners"),
           ARRAY("lengths"), ARRAY("positions"))
      .def_ro("longest", &CheckedView::longest);
  nb::class_<Cpu>(m, "Cpu")
      .def("__init__", make_cpu, "instruction_set"_a, "threads"_a)
      .def_prop_ro("instruction_set", &Cpu::instruction_set)
      .def_prop_ro("threads", &Cpu::threads)
      .def("linear", linear, ARRAY("x"), "matrix"_a, ARRAY("out"), "activation"_a, "write"_a)
      .def("norm", norm, ARRAY("x"), ARRAY("gain"), ARRAY("bias").none(), "centre"_a, "epsilon"_a, ARRAY("out"))
      .def("store", store, ARRAY("x"), ARRAY("cache"), ARRAY("cells"))
      .def("attention", attention, ARRAY("queries"), ARRAY("cache"), "view"_a, "heads"_a, "scale"_a,
           ARRAY("bias").none(), ARRAY("out"), ARRAY("weights").none(), "group"_a = 1, "window"_a = 0)
      .def("top_k", top_k, ARRAY("x"), "matrix"_a, ARRAY("banned"), ARRAY("best_ids"), ARRAY("best"),
           ARRAY("named_ids"), ARRAY("named"))
      .def("shortlisted_top_k", shortlisted_top_k, ARRAY("x"), "shortlist"_a, "choices"_a, ARRAY("banned"),
           ARRAY("best_ids"), ARRAY("best"), ARRAY("named_ids"), ARRAY("named"))
      .def("screened_top_k", screened_top_k, ARRAY("x"), "matrix"_a, "screen"_a, "margin"_a, ARRAY("banned"),
           ARRAY("best_ids"), ARRAY("best"));
}
