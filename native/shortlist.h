// A lexical shortlist: the outputs that a sentence's tokens allow.
#pragma once

#include <algorithm>
#include <bit>
#include <span>
#include <stdexcept>
#include <vector>

#include "kernels.h"

namespace heedful {

using Ids = std::span<const std::int32_t>;

inline bool all_below(Ids ids, Index limit) {
  return std::ranges::all_of(ids, [&](Index id) { return 0 <= id && id < limit; });
}

struct Shortlist {
  const Matrix* matrix;
  Rows<const char> weights;  // the matrix again, an output to a row, padded with zeros to whole cache lines
  Ids offsets, ids;          // source token t allows ids[offsets[t]] up to ids[offsets[t + 1]]
  Index first;               // the ids below this are always allowed
};

// One sentence's outputs, in rising order. Only the few numbers that go with each one's weights are gathered.
class Choices {
 public:
  Choices(const Shortlist& list, Ids source, Ids also) : list_(&list) {
    const Matrix& matrix = *list.matrix;
    if (!all_below(source, std::ssize(list.offsets) - 1) || !all_below(also, matrix.outputs))
      throw std::invalid_argument("an id lies outside the vocabulary");
    std::vector<std::uint64_t> bits(round_up(matrix.outputs, 64) / 64);
    const auto allow = [&](Index id) { bits[id / 64] |= std::uint64_t{1} << id % 64; };
    for (Index id = 0; id < list.first; ++id) allow(id);
    for (Index id : also) allow(id);
    for (Index token : source) {
      for (Index n = list.offsets[token]; n < list.offsets[token + 1]; ++n) allow(list.ids[n]);
    }
    for (Index word = 0; word < std::ssize(bits); ++word) {
      for (std::uint64_t left = bits[word]; left; left &= left - 1)
        ids_.push_back(static_cast<std::int32_t>(word * 64 + std::countr_zero(left)));
    }
    count_ = std::ssize(ids_);
    ids_.resize(round_up(count_, kLanes));
    scales_ = gathered(matrix.scales), sums_ = gathered(matrix.sums), bias_ = gathered(matrix.bias);
  }

  bool is_from(const Shortlist& list) const { return list_ == &list; }
  Ids ids() const { return Ids(ids_).first(count_); }
  Index padded() const { return std::ssize(ids_); }
  // Goes on from a place, by whole vectors, until one begins with an id that is not below this.
  Index place_after(Index place, Index id) const {
    while (place < count_ && ids_[place] < id) place += kLanes;
    return place;
  }
  Chosen chosen() const {
    return {list_->weights.data, list_->weights.stride, ids_.data(), scales_.data(),
            sums_.data(),        bias_.data(),          padded()};
  }

 private:
  template <class T>
  std::vector<T> gathered(const T* all) const {
    std::vector<T> some(ids_.size());
    for (Index n = 0; all && n < count_; ++n) some[n] = all[ids_[n]];
    return some;
  }

  const Shortlist* list_;
  Index count_;
  std::vector<std::int32_t> ids_, sums_;
  std::vector<float> scales_, bias_;
};

}  // namespace heedful
