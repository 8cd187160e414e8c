// softmax(q Kᵀ · scale + bias) V with keys and values that lie in any cells of a cache.
#pragma once

inline void narrow(const float* row, Index width, Half* out) {
  for (Index i = 0; i < width; i += kLanes) {
    store_some(out + i, width - i, min(splat(65504.f), max(splat(-65504.f), load_some(row + i, width - i))));
  }
}

template <class T>
inline const T* cell_at(const Attention& a, std::int32_t cell) {
  return reinterpret_cast<const T*>(a.cache + cell * a.cell_bytes);
}

// Four keys at a time, since summing across four vectors costs little more than summing across one.
template <class T, int kWidth>
inline void dot_keys(const Attention a, const float* query, const std::int32_t* cells, Index length, float* scores) {
  const Index padded = round_up(length, kLanes), group = a.heads / a.kv_heads, d_k = kWidth ? kWidth : a.d_k;
  const Index share = kWidth ? 2 * kWidth * Index{sizeof(T)} : a.cell_bytes / a.heads;
  for (Index j = 0; j < length; j += 4) {
    const T* keys[4];
    std::uintptr_t next[4];
    UNROLL for (int n = 0; n < 4; ++n) {
      keys[n] = cell_at<T>(a, cells[smaller(j + n, length - 1)]);
      next[n] = reinterpret_cast<std::uintptr_t>(cell_at<T>(a, cells[smaller(j + n + 4, length - 1)]));
    }
    for (Index head = 0, key = 0, served = 0; head < a.heads; ++head) {
      for (Index byte = 0; byte < share; byte += 64) {
        UNROLL for (int n = 0; n < 4; ++n) prefetch(next[n] + head * share + byte);
      }
      Floats dots[4] = {splat(0.f), splat(0.f), splat(0.f), splat(0.f)};
      for (Index i = 0; i < d_k; i += kLanes) {
        const Floats q = load_some(query + head * d_k + i, d_k - i);
        UNROLL for (int n = 0; n < 4; ++n) dots[n] = fma(q, load_some(keys[n] + key + i, d_k - i), dots[n]);
      }
      if (++served == group) served = 0, key += d_k;
      store_sums(scores + head * padded + j, dots[0], dots[1], dots[2], dots[3]);
    }
  }
}

// The weighted sum of `count` numbers, at most kVectors vectors, starting at `offset` in each cell.
template <class T, int kVectors>
inline void mix_values(const Attention& a, const std::int32_t* cells, Index length, const float* weights, Index offset,
                       Index count, float* out, std::uintptr_t& ahead) {
  constexpr int kLines = kVectors * kLanes * sizeof(T) / 64;
  Floats mixed[kVectors];
  UNROLL for (int n = 0; n < kVectors; ++n) mixed[n] = splat(0.f);
  for (Index j = 0; j < length; ++j) {
    const T* values = cell_at<T>(a, cells[j]) + offset;
    const Floats weight = splat(weights[j]);
    UNROLL for (int n = 0; n < kLines; ++n, ahead += 64) prefetch(ahead);
    UNROLL for (int n = 0; n < kVectors; ++n) {
      mixed[n] = fma(weight, kVectors > 1 ? load(values + n * kLanes) : load_some(values, count), mixed[n]);
    }
  }
  UNROLL for (int n = 0; n < kVectors; ++n) store_some(out + n * kLanes, count - n * kLanes, mixed[n]);
}

inline void add_relative_bias(const float* bias, Index reach, Index position, Index length, float* scores) {
  const Index near = smaller(length, position > reach ? position - reach : 0), far = smaller(length, position + reach);
  for (Index j = 0; j < near; ++j) scores[j] += bias[0];
  for (Index j = near; j < far; ++j) scores[j] += bias[j - position + reach];
  for (Index j = far; j < length; ++j) scores[j] += bias[2 * reach];
}

inline void scale_and_bias(const Attention& a, Index head, Index length, Index position, float* scores) {
  const Index padded = round_up(length, kLanes);
  for (Index j = 0; j < padded; j += kLanes) store(scores + j, load(scores + j) * splat(a.scale));
  if (a.bias) add_relative_bias(a.bias + head * (2 * a.reach + 1), a.reach, position, length, scores);
  if (length < padded) store(scores + padded - kLanes, only_first(length % kLanes, load(scores + padded - kLanes)));
}

inline void weigh(const Attention& a, Index head, Index length, Index position, float* scores) {
  scale_and_bias(a, head, length, position, scores);
  softmax(scores, round_up(length, kLanes));
}

inline Index keys_at(const Attention& a, Index head) { return head / (a.heads / a.kv_heads) * a.d_k; }
inline Index values_at(const Attention& a, Index head) {
  return a.kv_heads * a.d_k + head / (a.heads / a.kv_heads) * a.d_v;
}

// kWidth is that of each head's keys and values if no heads share them, or 0 for any.
template <class T, int kWidth>
void attend_to(const Attention& a, const float* query, const std::int32_t* cells, Index length, Index position,
               float* weights, float* out) {
  const Index padded = round_up(length, kLanes);
  dot_keys<T, kWidth>(a, query, cells, length, weights);
  // Two loops, since a vector that is read just after its single lanes were written stalls the CPU.
  for (Index head = 0; head < a.heads; ++head) scale_and_bias(a, head, length, position, weights + head * padded);
  for (Index head = 0; head < a.heads; ++head) softmax(weights + head * padded, padded);
  auto ahead = reinterpret_cast<std::uintptr_t>(a.upcoming);
  for (Index head = 0; head < a.heads; ++head, weights += padded, out += a.d_v) {
    const Index values = values_at(a, head);
    if constexpr (kWidth > 0) {
      mix_values<T, kWidth / kLanes>(a, cells, length, weights, values, kWidth, out, ahead);
      continue;
    }
    Index i = 0;
    for (; i + 4 * kLanes <= a.d_v; i += 4 * kLanes)
      mix_values<T, 4>(a, cells, length, weights, values + i, 4 * kLanes, out + i, ahead);
    for (; i < a.d_v; i += kLanes) mix_values<T, 1>(a, cells, length, weights, values + i, a.d_v - i, out + i, ahead);
  }
}

inline void attend(const Attention& a, const float* query, const std::int32_t* cells, Index length, Index position,
                   float* weights, float* out) {
  auto* kernel = a.half ? attend_to<Half, 0> : attend_to<float, 0>;
  if constexpr (kCopiesByWidth) {
    const Index width = a.half && a.d_k == a.d_v && a.heads == a.kv_heads ? a.d_k : 0;
    if (width == 32) kernel = attend_to<Half, 32>;
    if (width == 48) kernel = attend_to<Half, 48>;
    if (width == 64) kernel = attend_to<Half, 64>;
  }
  kernel(a, query, cells, length, position, weights, out);
}

template <class T>
void lay_out_from(const Attention a, Index head, const std::int32_t* cells, Index length, float* keys, float* values) {
  const Index room = round_up(length, kGroup), key = keys_at(a, head), value = values_at(a, head);
  const Index whole = length / kLanes * kLanes;
  if (whole < length) memset(keys + whole * a.d_k, 0, kLanes * a.d_k * sizeof(float));
  for (Index j = 0; j < length; ++j) {
    const T* cell = cell_at<T>(a, cells[j]);
    float* column = keys + j / kLanes * kLanes * a.d_k + j % kLanes;
    for (Index i = 0; i < a.d_k; i += kLanes) {
      float some[kLanes];
      store(some, load_some(cell + key + i, a.d_k - i));
      if (a.d_k - i >= kLanes) {
        for (Index n = 0; n < kLanes; ++n) column[(i + n) * kLanes] = some[n];
      } else {
        for (Index n = 0; n < a.d_k - i; ++n) column[(i + n) * kLanes] = some[n];
      }
    }
    for (Index i = 0; i < a.d_v; i += kLanes)
      store(values + i * room + j * kLanes, load_some(cell + value + i, a.d_v - i));
  }
}

inline void lay_out(const Attention& a, Index head, const std::int32_t* cells, Index length, float* keys,
                    float* values) {
  (a.half ? lay_out_from<Half> : lay_out_from<float>)(a, head, cells, length, keys, values);
}
