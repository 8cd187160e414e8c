// The Python face of recorded programs, and of the greedy search that runs them.
#include <nanobind/stl/pair.h>

#include <cmath>

#include "checked.h"
#include "greedy_batch.h"

namespace heedful {
namespace {

constexpr Index kMostNumbers = 1 << 20;  // of buffers, of caches and of columns

using IdList = std::vector<std::int32_t>;

Index numbered(Index number) {
  require(0 <= number && number < kMostNumbers, "a buffer, a cache or a column is out of range");
  return number;
}

void make_slot(Slot* self, Index buffer, Index first, Index width) {
  new (self) Slot{numbered(buffer), numbered(first), numbered(width)};
}

void embed(Program& program, const PackedMatrix& table, Slot out) {
  require(out.width == table.matrix.inputs, "an embedding is as wide as its table");
  program.embed(table.matrix, out);
}

void scale(Program& program, Slot x, float factor, Slot out) {
  require(x.width == out.width, "scale takes x and out of one width");
  program.scale(x, factor, out);
}

void place(Program& program, Slot x, std::optional<Table> table, bool blank_start) {
  program.place(x, position_table(table, x.width), blank_start);
}

void linear(Program& program, Slot x, const PackedMatrix& w, Slot out, Activation activation, Write write) {
  require(x.width == w.matrix.inputs && out.width == w.matrix.outputs, "linear takes x [inputs] and out [outputs]");
  program.linear(x, w.matrix, activation, write, out);
}

void norm(Program& program, Slot x, Vector gain, std::optional<Vector> bias, bool centre, float epsilon, Slot out) {
  program.norm(x, norm_settings(x.width, gain, bias, centre, epsilon, out.width), out);
}

void store(Program& program, Slot x, Index cache, bool half) { program.store(x, numbered(cache), half); }

void recur(Program& program, Slot x, Index cache, Slot add_to) {
  require(x.width == 2 * add_to.width, "recur takes candidates and gates, each as wide as the output");
  program.recur(x, numbered(cache), add_to);
}

void attention(Program& program, Slot queries, Index cache, bool half, Index heads, float scale,
               std::optional<Table> bias, Slot out, std::vector<Watch> watches, Index group, Index window) {
  const Attention settings = attention_settings(queries.width, out.width, half, heads, scale, bias, group, window);
  for (const auto& [head, place] : watches) require(0 <= head && head < heads && place >= 0, "there is no such head");
  program.attention(queries, numbered(cache), settings, std::move(watches), out);
}

// It has its own copy of each program, which nobody can add to while it runs.
void make_greedy(Greedy* self, const Program& encoder, const Program& decoder, const PackedMatrix& w,
                 const PackedScreen* screen, const PackedShortlist* shortlist, float margin, IdList banned,
                 Index watched) {
  require(decoder.result_width() == w.matrix.inputs, "the decoder must give the output layer's input");
  require(!screen || screen->fits(w.matrix), "the screen is not one of this matrix");
  require(!shortlist || shortlist->list.matrix->panels == w.matrix.panels, "the shortlist is not one of this matrix");
  check_banned(banned, w.matrix);
  new (self) Greedy{encoder,
                    decoder,
                    shortlist ? shortlist->list.matrix : &w.matrix,
                    screen ? &screen->screen : nullptr,
                    shortlist ? &shortlist->list : nullptr,
                    margin,
                    std::move(banned),
                    numbered(watched)};
}

// A search may hold it for longer than Python does.
struct SharedSteering {
  std::shared_ptr<const Steering> steering;

  SharedSteering(Vector centre, Dense<const std::int8_t, 2> directions, IdVector tokens, Vector handicaps,
                 Index neighbours, float temperature, float share, float close, float reach) {
    require(size(directions, 1) == size(centre) && size(centre) <= kMostInputs && size(tokens) == size(directions) &&
                size(handicaps) == size(tokens),
            "steering takes a centre [width], directions [states, width], and tokens and handicaps [states]");
    require(neighbours > 0 && temperature > 0 && 0 < share && share < 1 && close < reach, "the pull is out of range");
    const Pull pull{neighbours, temperature, share, close, reach};
    steering =
        std::make_shared<Steering>(Steering{pull, copy(centre), copy(directions), copy(tokens), copy(handicaps)});
    require(std::ranges::all_of(steering->handicaps, [](float x) { return std::isfinite(x); }),
            "a handicap must be finite");
  }

  template <class Array>
  static std::vector<std::remove_const_t<typename Array::Scalar>> copy(const Array& array) {
    return {aligned(array), array.data() + array.size()};
  }

  void mix(Strided<const float> states, Strided<std::int32_t> best_ids, Strided<float> best) const {
    const auto x = rows_of(states);
    const auto ids = rows_of(best_ids);
    const auto scores = rows_of(best);
    require(x.width == std::ssize(steering->centre) && ids.count == x.count && scores.count == x.count &&
                ids.width == scores.width,
            "mix takes states [rows, width], and best_ids and best [rows, k]");
    for (Index n = 0; n < x.count; ++n) steering->mix(row_of(x, n), row_of(ids, n), row_of(scores, n), ids.width);
  }
};

void directions(Strided<const float> states, Vector centre, Dense<std::int8_t, 2> out) {
  const auto x = rows_of(states);
  require(x.width == size(centre) && size(out) == x.count && size(out, 1) == x.width,
          "directions takes states and out [rows, width], and a centre [width]");
  const std::vector<float> middle = SharedSteering::copy(centre);
  for (Index n = 0; n < x.count; ++n) direction(row_of(x, n), middle, out.data() + n * x.width);
}

// A helper may hold the batch for longer than Python does, but not the model's memory.
struct OwnedBatch {
  std::shared_ptr<GreedyBatch> batch;
  Index watched;
  const Matrix& output;
  bool is_advancing = false;

  OwnedBatch(const Greedy& model, const Cpu& cpu, Index rows_each) : watched(model.watched), output(*model.output) {
    require(0 < rows_each && rows_each < kMostNumbers, "a thread needs at least one row");
    batch = std::make_shared<GreedyBatch>(model, cpu, rows_each);
  }
  OwnedBatch(const OwnedBatch&) = delete;
  ~OwnedBatch() { batch->close(); }

  GreedyBatch& idle() const {
    require(!is_advancing, "a batch belongs to one thread");
    return *batch;
  }

  Index add(IdList source, IdList prompt, IdList blanks, IdList allowed, std::int32_t end, Index limit, bool exact,
            const SharedSteering* shared) {
    require(!prompt.empty() && limit > 0, "a search needs a start, and room for a token");
    const auto steering = shared ? shared->steering : nullptr;
    require(!steering || (std::ssize(steering->centre) == output.inputs && all_below(steering->tokens, output.outputs)),
            "the steering is not for this model");
    return idle().add(
        {std::move(source), std::move(prompt), std::move(blanks), std::move(allowed), end, limit, exact, steering});
  }

  std::vector<std::unique_ptr<Sentence>> advance_unlocked(bool patient) {
    GreedyBatch& own = idle();
    is_advancing = true;
    const std::unique_ptr<bool, void (*)(bool*)> reset(&is_advancing, [](bool* flag) { *flag = false; });
    nb::gil_scoped_release unlocked;
    return own.advance(patient);
  }

  nb::list advance(bool patient) {
    nb::list over;
    for (const auto& sentence : advance_unlocked(patient)) {
      if (sentence->fate == Fate::given_up) {
        over.append(nb::make_tuple(sentence->number, nb::none()));
        continue;
      }
      const nb::ndarray<nb::numpy, float> attention(
          sentence->attention.data(),
          {sentence->written.size() + 1, static_cast<std::size_t>(watched), sentence->request.source.size()});
      const nb::object copy = watched ? nb::cast(attention, nb::rv_policy::copy) : nb::none();
      const nb::tuple tokens(nb::cast(sentence->written));
      const bool cut = sentence->fate == Fate::cut;
      over.append(nb::make_tuple(sentence->number, nb::make_tuple(tokens, sentence->log_probability, cut, copy)));
    }
    return over;
  }
};

}  // namespace

void bind_greedy(nb::module_& m) {
  using nb::keep_alive;
  nb::class_<Slot>(m, "Slot").def("__init__", make_slot, "buffer"_a, "first"_a, "width"_a);
  nb::class_<Program>(m, "Program")
      .def(nb::init<>())
      .def("embed", embed, keep_alive<1, 2>())
      .def("scale", scale)
      .def("place", place, "x"_a, ARRAY("table").none(), "blank_start"_a, keep_alive<1, 3>())
      .def("linear", linear, keep_alive<1, 3>())
      .def("norm", norm, "x"_a, ARRAY("gain"), ARRAY("bias").none(), "centre"_a, "epsilon"_a, "out"_a,
           keep_alive<1, 3>(), keep_alive<1, 4>())
      .def("store", store)
      .def("recur", recur)
      .def("attention", attention, "queries"_a, "cache"_a, "half"_a, "heads"_a, "scale"_a, ARRAY("bias").none(),
           "out"_a, "watches"_a, "group"_a, "window"_a, keep_alive<1, 7>())
      .def("give", &Program::give);
  nb::class_<Greedy>(m, "Greedy")
      .def("__init__", make_greedy, "encoder"_a, "decoder"_a, "output"_a, "screen"_a.none(), "shortlist"_a.none(),
           "margin"_a, "banned"_a, "watched"_a, keep_alive<1, 2>(), keep_alive<1, 3>(), keep_alive<1, 4>(),
           keep_alive<1, 5>(), keep_alive<1, 6>());
  m.def("directions", directions, ARRAY("states"), ARRAY("centre"), ARRAY("out"));
  nb::class_<SharedSteering>(m, "Steering")
      .def(nb::init<Vector, Dense<const std::int8_t, 2>, IdVector, Vector, Index, float, float, float, float>(),
           ARRAY("centre"), ARRAY("directions"), ARRAY("tokens"), ARRAY("handicaps"), "neighbours"_a, "temperature"_a,
           "share"_a, "close"_a, "reach"_a)
      .def("mix", &SharedSteering::mix, ARRAY("states"), ARRAY("best_ids"), ARRAY("best"));
  nb::class_<OwnedBatch>(m, "GreedyBatch")
      .def(nb::init<const Greedy&, const Cpu&, Index>(), "model"_a, "cpu"_a, "rows_each"_a, keep_alive<1, 2>())
      .def("add", &OwnedBatch::add, "source"_a, "prompt"_a, "blanks"_a, "allowed"_a, "end"_a, "limit"_a, "exact"_a,
           "steering"_a = nb::none())
      .def("cancel", [](OwnedBatch& self, Index number) { self.idle().cancel(number); })
      .def("advance", &OwnedBatch::advance, "patient"_a);
}

}  // namespace heedful
