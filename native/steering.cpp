#include "steering.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace heedful {
namespace {

constexpr double kTypicalByte = 24;  // so that a coordinate five times the usual still fits

using Neighbour = std::pair<float, Index>;  // a distance, and a state

std::vector<Neighbour> nearest(const Steering& s, const float* state) {
  const Index width = std::ssize(s.centre);
  std::vector<std::int8_t> bytes(width);
  direction(state, s.centre, bytes.data());
  const std::vector<std::int16_t> query(bytes.begin(), bytes.end());
  const float unit = static_cast<float>(kTypicalByte * kTypicalByte * width);
  std::vector<Neighbour> found;
  for (Index n = 0; n < std::ssize(s.tokens); ++n) {
    const std::int8_t* other = s.directions.data() + n * width;
    std::int32_t product = 0;
    for (Index i = 0; i < width; ++i) product += query[i] * static_cast<std::int16_t>(other[i]);
    found.emplace_back(1 - product / unit + s.handicaps[n], n);
  }
  const Index kept = std::min(s.pull.neighbours, std::ssize(found));
  std::partial_sort(found.begin(), found.begin() + kept, found.end());
  found.resize(kept);
  return found;
}

}  // namespace

void direction(const float* state, const std::vector<float>& centre, std::int8_t* out) {
  const Index width = std::ssize(centre);
  double squares = 0;
  for (Index i = 0; i < width; ++i) squares += double{state[i] - centre[i]} * (state[i] - centre[i]);
  const double scale = kTypicalByte * std::sqrt(width / squares);
  const bool is_usable = std::isfinite(squares) && std::isfinite(scale);
  for (Index i = 0; i < width; ++i) {
    const double value = is_usable ? std::clamp((state[i] - centre[i]) * scale, -127.0, 127.0) : 0;
    out[i] = static_cast<std::int8_t>(static_cast<int>(value + 128.5) - 128);
  }
}

void Steering::mix(const float* state, std::int32_t* ids, float* best, Index count) const {
  if (count == 0 || !std::isfinite(best[0])) return;
  const std::vector<Neighbour> neighbours = nearest(*this, state);
  if (neighbours.empty() || neighbours[0].first >= pull.reach) return;
  const double least = neighbours[0].first;
  const double share = pull.share * std::min(1.0, (pull.reach - least) / (pull.reach - pull.close));

  std::vector<std::pair<double, std::int32_t>> chances;
  for (Index n = 0; n < count && std::isfinite(best[n]); ++n)
    chances.emplace_back((1 - share) * std::exp(double{best[n]}), ids[n]);
  const auto weight = [&](float distance) { return std::exp((least - distance) / pull.temperature); };
  double total = 0;
  for (const auto& [distance, _] : neighbours) total += weight(distance);
  for (const auto& [distance, n] : neighbours) {
    auto known = std::ranges::find(chances, tokens[n], &decltype(chances)::value_type::second);
    if (known == chances.end()) known = chances.insert(known, {0.0, tokens[n]});
    known->first += share * weight(distance) / total;
  }
  std::ranges::sort(chances, std::greater{});
  for (Index n = 0; n < std::min(count, std::ssize(chances)); ++n)
    best[n] = static_cast<float>(std::log(chances[n].first)), ids[n] = chances[n].second;
}

}  // namespace heedful
