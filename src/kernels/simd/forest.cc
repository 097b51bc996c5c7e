// Each lane walks one row down one tree, with gathers and no branch. A block of rows and trees makes a list
// of such walks, and every few steps those that have ended leave it: so the work follows the mean depth of
// the leaves that are reached, and one row of many trees fills the lanes as well as many rows of one tree.
#include "kernels/forest.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "kernels/simd/simd.h"

HWY_BEFORE_NAMESPACE();
namespace kaon::kernels::KAON_ISA {
namespace {

// The lists, these rows and the tops of a block's trees stay in L1.
constexpr std::int64_t kMaxWalks = 1024;
constexpr std::int64_t kMaxRows = 128;
// Trees up to this depth are walked to the end at once; deeper ones, some steps at a time.
constexpr int kShallow = 6;
constexpr int kRoundSteps = 4;
// A step is two dependent gathers long, which this many vectors hide.
constexpr int kVectors = 2;

// A block of 2^k rows. Walk w takes row w mod 2^k down the block's tree w / 2^k.
template <class T>
class Walks {
  using Word = PackedForest<T>::Word;
  using Words = hn::Vec<hn::ScalableTag<Word>>;
  using WordMask = hn::Mask<hn::ScalableTag<Word>>;
  static constexpr hn::ScalableTag<T> kValues{};
  static constexpr hn::ScalableTag<Word> kWords{};
  static constexpr std::int64_t kWidth = hn::MaxLanes(kWords);
  static constexpr std::int64_t kRoom = kMaxWalks + kVectors * kWidth;

 public:
  Walks(const PackedForest<T>& forest, Rows<const T> features, std::int64_t rows)
      : forest_(forest), features_(features), row_bits_(std::countr_zero(static_cast<std::uint64_t>(rows))) {}

  // The records that the walks end on.
  const Word* walk(std::int64_t first_tree, std::int64_t trees) {
    std::int64_t count = trees << row_bits_;
    for (std::int64_t i = 0; i < count; i += kWidth) {
      const Words walk = hn::Iota(kWords, i);
      hn::StoreU(walk, kWords, walks_ + i);
      hn::StoreU(hn::Add(hn::ShiftRightSame(walk, row_bits_), word(first_tree)), kWords, positions_ + i);
    }
    if (forest_.depth <= kShallow) {
      advance<false>(count, forest_.depth);
      return positions_;
    }
    for (int left = forest_.depth; count > 0 && left > 0; left -= kRoundSteps) {
      count = advance<true>(count, std::min(left, kRoundSteps));
    }
    return reached_;
  }

 private:
  static HWY_INLINE Words word(std::int64_t value) { return hn::Set(kWords, static_cast<Word>(value)); }

  // Moves `position` on, and returns which lanes were not yet on a leaf.
  HWY_INLINE WordMask step(Words& position, Words row_offset) const {
    const Words sign = word(std::numeric_limits<Word>::min());
    const Words index = hn::Add(position, position);
    const Words link = hn::GatherIndex(kWords, &forest_.records.data()->link, index);
    const auto threshold = hn::GatherIndex(kValues, &forest_.records.data()->value, index);
    const Words feature = forest_.features.empty()
                              ? hn::And(link, word((std::int64_t{1} << forest_.feature_bits) - 1))
                              : hn::GatherIndex(kWords, forest_.features.data(), position);
    const auto x = hn::Xor(hn::GatherIndex(kValues, features_.data, hn::Add(row_offset, feature)),
                           hn::BitCast(kValues, hn::And(link, sign)));
    const Words next = hn::ShiftRightSame(hn::AndNot(sign, link), forest_.feature_bits);
    const WordMask moves = hn::Ne(next, position);
    position =
        hn::MaskedAddOr(next, hn::AndNot(hn::RebindMask(kWords, hn::Le(x, threshold)), moves), next, word(1));
    return moves;
  }

  // Returns how many walks are left in the lists.
  template <bool kSift>
  std::int64_t advance(std::int64_t count, int steps) {
    // Lanes past the end walk row 0 down tree 0, into a spare place.
    for (std::int64_t i = count; i < count + kVectors * kWidth; i += kWidth) {
      hn::StoreU(word(kMaxWalks), kWords, walks_ + i);
      hn::StoreU(word(0), kWords, positions_ + i);
    }
    const Words row_mask = word((1 << row_bits_) - 1), stride = word(features_.stride);
    std::int64_t kept = 0;
    for (std::int64_t i = 0; i < count; i += kVectors * kWidth) {
      Words walk[kVectors], position[kVectors], row_offset[kVectors];
      WordMask moved[kVectors] = {};
      KAON_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        walk[v] = hn::LoadU(kWords, walks_ + i + v * kWidth);
        position[v] = hn::LoadU(kWords, positions_ + i + v * kWidth);
        row_offset[v] = hn::Mul(hn::And(walk[v], row_mask), stride);
      }
      for (int done = 0; done < steps; ++done) {
        KAON_UNROLL
        for (int v = 0; v < kVectors; ++v) moved[v] = step(position[v], row_offset[v]);
      }
      KAON_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        if constexpr (kSift) {
          hn::ScatterIndex(position[v], kWords, reached_, walk[v]);
          const WordMask stays = hn::And(moved[v], hn::Lt(walk[v], word(kMaxWalks)));
          hn::StoreU(hn::Compress(walk[v], stays), kWords, walks_ + kept);
          hn::StoreU(hn::Compress(position[v], stays), kWords, positions_ + kept);
          kept += static_cast<std::int64_t>(hn::CountTrue(kWords, stays));
        } else {
          hn::StoreU(position[v], kWords, positions_ + i + v * kWidth);
        }
      }
    }
    return kept;
  }

  const PackedForest<T>& forest_;
  Rows<const T> features_;
  int row_bits_;
  alignas(64) Word walks_[kRoom];
  alignas(64) Word positions_[kRoom];
  alignas(64) Word reached_[kRoom];  // by walk
};

// The leaves that a block's rows reach in the trees from `first` to before `end`, and where they are tallied.
template <class T>
struct Tally {
  using Word = PackedForest<T>::Word;

  const PackedForest<T>& forest;
  const Word* reached;
  std::int64_t first, end;
  Rows<T> targets;
  std::int64_t rows;

  T value(std::int64_t tree, std::int64_t row) const {
    return forest.records[reached[(tree - first) * rows + row]].value;
  }

  void add_runs() const {
    auto run = std::ranges::upper_bound(forest.runs, first, {}, &PackedForest<T>::Run::end);
    for (std::int64_t start = first; start < end; start = run++->end) {
      const std::int64_t stop = std::min<std::int64_t>(run->end, end);
      for (std::int64_t row = 0; row < rows; ++row) {
        T sum = targets.row(row)[run->target];
        for (std::int64_t tree = start; tree < stop; ++tree) sum += value(tree, row);
        targets.row(row)[run->target] = sum;
      }
    }
  }

  void combine_lists() const {
    const Combine combine = forest.combine;
    for (std::int64_t tree = first; tree < end; ++tree) {
      for (std::int64_t row = 0; row < rows; ++row) {
        const std::int32_t* list = &forest.leaf_starts[std::bit_cast<Word>(value(tree, row))];
        for (std::int32_t i = list[0]; i < list[1]; ++i) {
          const auto weight = static_cast<T>(forest.weights[i].value);
          T& total = targets.row(row)[forest.weights[i].target];
          if (combine == Combine::Sum) {
            total += weight;
          } else {
            total = combine == Combine::Min ? std::min(total, weight) : std::max(total, weight);
          }
        }
      }
    }
  }
};

template <class T>
void evaluate(const PackedForest<T>& forest, Rows<const T> features, Rows<T> targets, std::int64_t rows) {
  constexpr T kInfinity = std::numeric_limits<T>::infinity();
  const T identity =
      forest.combine == Combine::Sum ? 0 : (forest.combine == Combine::Min ? kInfinity : -kInfinity);
  // A gather's offsets have 32 bits.
  const std::int64_t most = std::abs(features.stride) < (1 << 30) / kMaxRows ? kMaxRows : 1;
  while (rows > 0) {
    const auto block = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(std::min(rows, most)));
    for (std::int64_t row = 0; row < block; ++row)
      std::fill_n(targets.row(row), forest.target_count, identity);
    Walks<T> walks(forest, features, block);
    const std::int64_t trees = kMaxWalks / block;
    for (std::int64_t first = 0; first < forest.tree_count; first += trees) {
      const std::int64_t end = std::min<std::int64_t>(first + trees, forest.tree_count);
      const Tally<T> tally{forest, walks.walk(first, end - first), first, end, targets, block};
      if (forest.runs.empty()) {
        tally.combine_lists();
      } else {
        tally.add_runs();
      }
    }
    features.data = features.row(block);
    targets.data = targets.row(block);
    rows -= block;
  }
}

}  // namespace

const ForestKernels& forest_kernels() {
  static constexpr ForestKernels kKernels{evaluate<float>, evaluate<double>};
  return kKernels;
}

}  // namespace kaon::kernels::KAON_ISA
HWY_AFTER_NAMESPACE();
