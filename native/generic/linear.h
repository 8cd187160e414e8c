// activation(x W + b), a tile of rows by panels at a time.
#pragma once

// Bytes that span the row's own range. The range includes zero, so ReLU's zeros stay exact.
template <class Input>
inline RowScale to_bytes(Input input, Index width, std::uint8_t* out) {
  Floats low = splat(0.f), high = low, poison = low;
  for (Index i = 0; i < width; i += kLanes) {
    const Floats x = input(i);
    low = min(x, low);
    high = max(x, high);
    poison = poison + (x - x);  // NaN if any x is not finite: that must reach the output
  }
  const float below = largest(splat(0.f) - low);
  float scale = largest(high) / 255 + below / 255;
  if (!(scale > 1e-30f && scale < kInfinity)) scale = 1;
  const float zero = below / scale < 255 ? nearbyintf(below / scale) : 255;
  for (Index i = 0; i < width; i += kLanes) {
    const Floats x = fma(input(i), splat(1 / scale), splat(zero));
    store_bytes(out + i, nearest(min(max(x, splat(0.f)), splat(255.f))));
  }
  return {scale + sum(poison), static_cast<std::int32_t>(zero)};
}

inline RowScale quantise(const Matrix& matrix, const float* row, std::uint8_t* out) {
  const Index width = matrix.inputs;
  const float* taming = matrix.taming;
  const auto plain = [=](Index i) { return load_some(row + i, width - i); };
  const auto tamed = [=](Index i) { return fma(plain(i), load_some(taming + i, width - i), load_some(taming + width + i, width - i)); };
  return taming ? to_bytes(tamed, width, out) : to_bytes(plain, width, out);
}

struct Int8 {
  using Sums = Ints;
  static constexpr int kDepth = kStepsAtOnce;
  static Ints zero() { return splat_ints(0); }
  static Ints weights(const char* at) { return load_ints(at); }
  static Ints input(const char* at) {
    std::int32_t four;
    memcpy(&four, at, 4);
    return splat_ints(four);
  }
  static Ints accumulate(Ints sums, const Ints* x, const Ints* w) { return add_products(sums, x, w); }
  static Floats result(const Product& p, Ints sums, Index row, Index output) {
    const RowScale& x = p.row_scales[row];
    const Ints centred = sums - splat_ints(x.zero) * load_ints(p.matrix->sums + output);
    return to_floats(centred) * load(p.matrix->scales + output) * splat(x.scale);
  }
};

struct Float32 {
  using Sums = Floats;
  static constexpr int kDepth = 1;
  static Floats zero() { return splat(0.f); }
  static Floats weights(const char* at) { return load(reinterpret_cast<const float*>(at)); }
  static Floats input(const char* at) { return splat(*reinterpret_cast<const float*>(at)); }
  static Floats accumulate(Floats sums, const Floats* x, const Floats* w) { return fma(*x, *w, sums); }
  static Floats result(const Product&, Floats sums, Index, Index) { return sums; }
};

// Weights come from main memory. Of several tiles, each asks for its share of the next panels while it works.
struct Share {
  std::uintptr_t address;  // an integer, since it may lie past the matrix
  Index bytes_per_step;
  void ask(const char*, Index) {
    prefetch(address);
    address += bytes_per_step;
  }
};

// A lone tile only waits for memory, and a core reads faster from several places at once. So each of its panels asks
// for what it will read soon, and near its end for the start of the panel that takes its place.
struct Streams {
  static constexpr Index kSteps = 8;
  Index last_step, jump;
  void ask(const char* at, Index step) const {
    prefetch_near(reinterpret_cast<std::uintptr_t>(at) + kSteps * 64 + (step + kSteps > last_step ? jump : 0));
  }
};

template <class Precision, int kPanels>
inline void finish_tile(const Product& job, const typename Precision::Sums* sums, Index row, Index rows, Index output) {
  const Product p = job;  // a copy that no store can alias
  for (Index panel = 0; panel < kPanels; ++panel) {
    const Index at = output + panel * kLanes, count = p.last - at;
    if (count <= 0) break;
    const Floats bias = p.matrix->bias ? load(p.matrix->bias + at) : splat(0.f);
    for (Index r = 0; r < rows; ++r) {
      float* out = p.out + (row + r) * p.out_stride + (at - p.first);
      Floats y = activate(p.activation, Precision::result(p, sums[r * kPanels + panel], row + r, at) + bias);
      if (p.write == Write::add) y = y + load_some(out, count);
      if (p.write == Write::multiply) y = y * load_some(out, count);
      store_some(out, count, y);
    }
  }
}

template <class Precision, int kRows, int kPanels, class Ahead>
void multiply_tile(const Product& p, Index row, Index rows, Index output, Ahead ahead) {
  if constexpr (kRows > 1) {
    if (rows < kRows) return multiply_tile<Precision, kRows - 1, kPanels>(p, row, rows, output, ahead);
  }
  using Sums = typename Precision::Sums;
  constexpr int kDepth = Precision::kDepth;
  const Index steps = p.matrix->steps, panel_steps = p.matrix->panel_steps, stride = p.input.stride;
  const char* panels = p.matrix->panels + output / kLanes * panel_steps * 64;
  const char* input = p.input.data + row * stride;

  Sums sums[kRows][kPanels];
  UNROLL for (int r = 0; r < kRows; ++r) {
    UNROLL for (int c = 0; c < kPanels; ++c) sums[r][c] = Precision::zero();
  }
  for (Index step = 0; step < steps; step += kDepth) {
    Sums weights[kPanels][kDepth];
    UNROLL for (int c = 0; c < kPanels; ++c) {
      UNROLL for (int d = 0; d < kDepth; ++d) {
        const char* at = panels + (c * panel_steps + step + d) * 64;
        weights[c][d] = Precision::weights(at);
        ahead.ask(at, step);
      }
    }
    UNROLL for (int r = 0; r < kRows; ++r) {
      Sums x[kDepth];
      UNROLL for (int d = 0; d < kDepth; ++d) x[d] = Precision::input(input + r * stride + (step + d) * 4);
      UNROLL for (int c = 0; c < kPanels; ++c) sums[r][c] = Precision::accumulate(sums[r][c], x, weights[c]);
    }
  }
  Sums done[kRows * kPanels];  // taking the address of `sums` would keep it out of the registers
  UNROLL for (int r = 0; r < kRows; ++r) {
    UNROLL for (int c = 0; c < kPanels; ++c) done[r * kPanels + c] = sums[r][c];
  }
  finish_tile<Precision, kPanels>(p, done, row, kRows, output);
}

template <class Precision, int kRows, int kPanels>
void multiply_few_rows(const Product& p, Index output) {
  const Streams streams{p.matrix->steps - 1, (kPanels * p.matrix->panel_steps - p.matrix->steps) * 64};
  for (; output < p.last; output += kPanels * kLanes) {
    if constexpr (kPanels * kLanes > kGroup) {
      if (output + kGroup >= p.last) return multiply_few_rows<Precision, kRows, kGroup / kLanes>(p, output);
    }
    multiply_tile<Precision, kRows, kPanels>(p, 0, p.input.count, output, streams);
  }
}

template <class Precision>
void multiply_tiles(const Product& p) {
  const Index rows = p.input.count, tiles = (rows + kTileRows - 1) / kTileRows;
  if (rows == 1) return multiply_few_rows<Precision, 1, kPanelsForOneRow>(p, p.first);
  if (tiles == 1 && kTilePanels > 1) return multiply_few_rows<Precision, kTileRows, kTilePanels>(p, p.first);
  const Index panel_bytes = p.matrix->panel_steps * 64, share = (64 + tiles - 1) / tiles;
  for (Index output = p.first; output < p.last; output += kTilePanels * kLanes) {
    const auto next = reinterpret_cast<std::uintptr_t>(p.matrix->panels) + (output / kLanes + kTilePanels) * panel_bytes;
    for (Index tile = 0; tile < tiles; ++tile) {
      const Index row = rows * tile / tiles, end = rows * (tile + 1) / tiles;
      const Share ahead{next + kTilePanels * panel_bytes * tile / tiles, share};
      multiply_tile<Precision, kTileRows, kTilePanels>(p, row, end - row, output, ahead);
    }
  }
}

inline void multiply(const Product& p) { p.matrix->scales ? multiply_tiles<Int8>(p) : multiply_tiles<Float32>(p); }
