#include "greedy.h"

#include <algorithm>
#include <cmath>

#include "memory.h"

namespace heedful {
namespace {

// Some of a step's rows, which go through the output layer in the same way.
struct Group {
  std::vector<Sentence*> sentences;
  std::vector<float> inputs;

  void add(Sentence* sentence, const float* x, Index width) {
    sentences.push_back(sentence);
    inputs.insert(inputs.end(), x, x + width);
  }

  // `rank` fills a Ranking, and `use` gets each sentence with its input and its offer.
  template <class Rank, class Use>
  void each_offer(Ids banned, const Rank& rank, const Use& use) const {
    const Index count = std::ssize(sentences);
    if (count == 0) return;
    const Rows<const float> x{inputs.data(), count, std::ssize(inputs) / count, std::ssize(inputs) / count};
    std::vector<std::int32_t> ids(2 * count), ends;
    std::vector<float> best(2 * count), endings(count);
    for (const Sentence* sentence : sentences) ends.push_back(sentence->request.end);
    rank(x, Ranking{banned,
                    {ids.data(), count, 2, 2},
                    {best.data(), count, 2, 2},
                    {ends.data(), count, 1, 1},
                    {endings.data(), count, 1, 1}});
    for (Index n = 0; n < count; ++n) {
      use(sentences[n], row_of(x, n), Offer{{ids[2 * n], ids[2 * n + 1]}, {best[2 * n], best[2 * n + 1]}, endings[n]});
    }
  }
};

}  // namespace

std::int32_t Sentence::next_token() const {
  return position < std::ssize(request.prompt) ? request.prompt[position] : written.back();
}

void Sentence::take(const float* state, Offer offer) {
  if (request.steering) request.steering->mix(state, offer.ids, offer.best, std::ssize(offer.ids));
  const int chosen = blank && offer.ids[0] == request.end ? 1 : 0;
  const std::int32_t token = offer.ids[chosen];
  const bool is_last_chance = blank && std::ssize(written) + 1 == request.limit;
  log_probability += is_at_limit() ? offer.ending : offer.best[chosen];
  if (is_last_chance || token < 0 || !std::isfinite(log_probability)) {
    fate = Fate::given_up;
  } else if (token == request.end) {
    fate = Fate::ended;
  } else if (is_at_limit()) {
    fate = Fate::cut;
  } else {
    written.push_back(token);
    blank = blank && std::ranges::count(request.blanks, token) > 0;
  }
}

void Greedy::encode(Cpu& cpu, Sentences sentences) const {
  Tokens tokens;
  for (Sentence* sentence : sentences) {
    const Request& request = sentence->request;
    for (Index n = 0; n < std::ssize(request.source); ++n) tokens.add(sentence->memory, request.source[n], n);
    if (shortlist && !request.exact) sentence->choices.emplace(*shortlist, request.source, request.allowed);
  }
  encoder.run(cpu, tokens);
}

void Greedy::step(Cpu& cpu, Sentences sentences) const {
  Tokens tokens;
  for (Sentence* sentence : sentences) {
    const Index width = std::ssize(sentence->request.source), done = std::ssize(sentence->written) * watched * width;
    sentence->attention.resize(done + watched * width);
    sentence->memory.watched = {sentence->attention.data() + done, watched, width, width};
    tokens.add(sentence->memory, sentence->next_token(), sentence->position);
  }
  const Rows<const float> x = decoder.run(cpu, tokens);

  Group shortlisted, screened, whole;
  std::vector<const Choices*> choices;
  for (Index row = 0; row < x.count; ++row) {
    Sentence* sentence = sentences[row];
    if (++sentence->position < std::ssize(sentence->request.prompt)) continue;
    const bool is_rough = screen && !(sentence->request.exact || sentence->blank || sentence->is_at_limit());
    (sentence->choices ? shortlisted : is_rough ? screened : whole).add(sentence, row_of(x, row), x.width);
    if (sentence->choices) choices.push_back(&*sentence->choices);
  }
  const auto take = [](Sentence* sentence, const float* input, const Offer& offer) { sentence->take(input, offer); };
  const auto take_or_pass_on = [&](Sentence* sentence, const float* input, const Offer& offer) {
    offer.ids[0] < 0 ? whole.add(sentence, input, x.width) : sentence->take(input, offer);
  };
  shortlisted.each_offer(
      banned, [&](auto rows, auto want) { cpu.shortlisted_top_k(rows, *output, choices, want); }, take);
  screened.each_offer(
      banned, [&](auto rows, auto want) { cpu.screened_top_k(rows, *output, *screen, margin, want); }, take_or_pass_on);
  whole.each_offer(banned, [&](auto rows, auto want) { cpu.top_k(rows, *output, want); }, take);
}

}  // namespace heedful
