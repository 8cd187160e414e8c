// The Python face of the kernels. Every type, shape and index is checked first, and only then is the GIL released.
#include <nanobind/stl/string.h>

#include <map>
#include <memory>
#include <string>

#include "checked.h"

namespace heedful {
namespace {

void embed(Cpu& cpu, IdVector tokens, const PackedMatrix& table, Strided<float> out) {
  const auto to = rows_of(out);
  require(to.count == size(tokens) && to.width == table.matrix.inputs,
          "embed takes tokens [rows] and out [rows, inputs]");
  const Ids ids = ids_of(tokens);
  nb::gil_scoped_release unlocked;
  cpu.embed(ids, table.matrix, to);
}

void scale(Cpu& cpu, Strided<const float> x, float factor, Strided<float> out) {
  require(size(x) == size(out) && size(x, 1) == size(out, 1), "scale takes x and out of one shape");
  cpu.scale(rows_of(x), factor, rows_of(out));
}

void place(Cpu& cpu, Strided<float> x, IdVector positions, std::optional<Table> table, bool blank_start) {
  require(size(x) == size(positions), "each row needs its position");
  cpu.place(rows_of(x), ids_of(positions), position_table(table, size(x, 1)), blank_start);
}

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
  require(from.count == to.count, "norm takes x and out of the same rows");
  const Norm settings = norm_settings(from.width, gain, bias, centre, epsilon, to.width);
  nb::gil_scoped_release unlocked;
  cpu.norm(from, settings, to);
}

template <class Array>
std::vector<char*> cells_in(const Array& cache, IdVector cells, Index rows, Index width) {
  require(size(cells) == rows && size(cache, 1) == width, "each row needs a cell, in a cache [cells, width]");
  require(all_below(ids_of(cells), size(cache)), "a cell lies outside the cache");
  std::vector<char*> each;
  for (Index cell : ids_of(cells))
    each.push_back(reinterpret_cast<char*>(aligned(cache)) + cell * width * cache.itemsize());
  return each;
}

void store(Cpu& cpu, Strided<const float> x, nb::ndarray<nb::ndim<2>, nb::c_contig, nb::device::cpu> cache,
           IdVector cells) {
  const auto from = rows_of(x);
  const bool half = is_half(cache);
  const std::vector<char*> to = cells_in(cache, cells, from.count, from.width);
  nb::gil_scoped_release unlocked;
  cpu.store(from, to, half);
}

void recur(Cpu& cpu, Strided<const float> x, Dense<float, 2> state, IdVector sequences, Strided<float> add_to) {
  const auto from = rows_of(x);
  const auto to = rows_of(add_to);
  require(from.count == to.count && from.width == 2 * to.width,
          "recur takes x [rows, 2 * width] and add_to [rows, width]");
  const std::vector<char*> cells = cells_in(state, sequences, to.count, to.width);
  nb::gil_scoped_release unlocked;
  cpu.recur(from, cells, to);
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

  std::vector<Query> queries(const char* cache) const {
    std::vector<Query> each(owners.size());
    for (Index row = 0; row < std::ssize(each); ++row)
      each[row] = {cache, cells.data() + owners[row] * width, lengths[row], positions[row]};
    return each;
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
  const Attention settings =
      attention_settings(from.width, to.width, is_half(cache), heads, scale, bias, group, window);
  require(size(cache, 1) * group == from.width + to.width, "a cell holds a key and a value for each group of heads");
  require(from.count == to.count && from.count == std::ssize(view.owners),
          "queries, out and the view need the same rows");
  require(view.last_cell < size(cache), "a cell lies outside the cache");
  require(!weights || (size(*weights) == from.count && size(*weights, 1) == heads && size(*weights, 2) >= view.longest),
          "weights is [rows, heads, at least the longest length]");
  const std::vector<Query> each = view.queries(static_cast<const char*>(aligned(cache)));
  Rows<float> seen{};
  if (weights) seen = {aligned(*weights), from.count * heads, size(*weights, 2), size(*weights, 2)};
  nb::gil_scoped_release unlocked;
  cpu.attention(from, settings, each, to, seen);
}

Ranking ranking(Rows<const float> x, const Matrix& matrix, IdVector banned, Dense<std::int32_t, 2> best_ids,
                Dense<float, 2> best) {
  require(x.width == matrix.inputs && size(best_ids) == x.count && size(best) == x.count &&
              size(best_ids, 1) == size(best, 1),
          "top_k takes x [rows, inputs], and best_ids and best [rows, k]");
  check_banned(ids_of(banned), matrix);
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
  require(s.fits(w.matrix), "the screen is not one of this matrix");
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
                    std::optional<Vector>, decltype(PackedMatrix::taming), decltype(PackedMatrix::by_input)>(),
           ARRAY("panels"), "outputs"_a, "inputs"_a, ARRAY("scales").none(), ARRAY("sums").none(), ARRAY("bias").none(),
           ARRAY("taming") = nb::none(), ARRAY("by_input") = nb::none());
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
      .def("embed", embed, ARRAY("tokens"), "table"_a, ARRAY("out"))
      .def("scale", scale, ARRAY("x"), "factor"_a, ARRAY("out"))
      .def("place", place, ARRAY("x"), ARRAY("positions"), ARRAY("table").none(), "blank_start"_a)
      .def("recur", recur, ARRAY("x"), ARRAY("state"), ARRAY("sequences"), ARRAY("add_to"))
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
  bind_greedy(m);
}
