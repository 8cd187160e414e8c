// activation(x W + b), a tile of rows by panels at a time.
#pragma once

struct Int8 {
  using Sums = Ints;
  static constexpr int kDepth = kStepsAtOnce;
  static Ints zero() { return splat_ints(0); }
  static Ints weights(const char* at) { return load_ints(at); }
  static Ints input(const char* at) { return splat_ints(four_bytes(at)); }
  template <class Vector>
  static Ints accumulate(Ints sums, const Vector* x, const Vector* w) {
    if constexpr (kDepth == 2) return add_products(sums, x[0], w[0], x[1], w[1]);
    else return add_products(sums, *x, *w);
  }
  static Floats scaled(const Product& p, Ints centred, Index row, Index output) {
    return to_floats(centred) * load(p.matrix->scales + output) * splat(p.row_scales[row].scale);
  }
  static Floats result(const Product& p, Ints sums, Index row, Index output) {
    return scaled(p, sums - splat_ints(p.row_scales[row].zero) * load_ints(p.matrix->sums + output), row, output);
  }
};

struct CentredInt8 : Int8 {
  static Floats result(const Product& p, Ints sums, Index row, Index output) { return scaled(p, sums, row, output); }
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
  UNROLL for (int r = 0; r < kRows; ++r) { UNROLL for (int c = 0; c < kPanels; ++c) sums[r][c] = Precision::zero(); }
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
    const auto next =
        reinterpret_cast<std::uintptr_t>(p.matrix->panels) + (output / kLanes + kTilePanels) * panel_bytes;
    for (Index tile = 0; tile < tiles; ++tile) {
      const Index row = rows * tile / tiles, end = rows * (tile + 1) / tiles;
      const Share ahead{next + kTilePanels * panel_bytes * tile / tiles, share};
      multiply_tile<Precision, kTileRows, kTilePanels>(p, row, end - row, output, ahead);
    }
  }
}

inline void multiply_panel(const Product& p, Index next) {
  const Share ahead{reinterpret_cast<std::uintptr_t>(p.matrix->panels) + next / kLanes * p.matrix->panel_steps * 64,
                    64};
  multiply_tile<Int8, 1, 1>(p, 0, 1, p.first, ahead);
}
