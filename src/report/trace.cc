#include "kaon/trace.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "kaon/elements.h"
#include "report/source.h"

namespace kaon {
namespace {

// The reference runs once for each window of values, and stops when the window is full.
class Comparer {
 public:
  NodeComparison run(const ModelSource& model, std::span<const Input> inputs, SessionOptions options,
                     SessionOptions reference, std::optional<double> tolerance) {
    reference.tracer = [this](const TracedValue& value) { keep(value); };
    options.tracer = [this](const TracedValue& value) { check(value); };
    const Session first = report::load(model, reference), second = report::load(model, options);
    NodeComparison result;
    result.tolerance = tolerance.value_or(
        std::max(default_tolerance(first.lowest_precision()), default_tolerance(second.lowest_precision())));
    tolerance_ = result.tolerance;
    for (bool has_more = true; has_more;) {
      window_.clear();
      index_of_.clear();
      bytes_ = 0;
      to_skip_ = result.values;
      has_more = !runs_to_end(first, inputs);
      runs_to_end(second, inputs);
      for (const Kept& kept : window_) {
        if (!kept.parting.difference.within(tolerance_)) {
          result.parting = kept.parting;
          return result;
        }
        result.largest_error = std::max(result.largest_error, kept.parting.difference.error);
        ++result.values;
      }
    }
    return result;
  }

 private:
  static constexpr std::size_t kWindowBytes = std::size_t{1} << 30U, kBytesBesideTensor = 1024;

  struct Stop : std::exception {};
  struct Kept {
    Tensor tensor;
    Parting parting;
  };
  using Output = std::pair<std::int64_t, std::string>;
  using Visit = std::pair<Output, std::size_t>;

  bool runs_to_end(const Session& session, std::span<const Input> inputs) {
    visits_.clear();
    next_ = 0;
    try {
      session.run(inputs);
    } catch (const Stop&) {
      return false;
    }
    return true;
  }

  Visit visit(const TracedValue& value) {
    const Output output(value.node.position, value.name);
    return {output, visits_[output]++};
  }

  void keep(const TracedValue& value) {
    const Visit key = visit(value);
    if (next_++ < to_skip_) return;
    if (bytes_ > kWindowBytes) throw Stop();
    bytes_ += value.tensor.byte_size() + kBytesBesideTensor;
    index_of_[key] = window_.size();
    window_.push_back(
        {Tensor(value.tensor),
         {value.node, std::string(value.name), key.second, {.fault = "only the reference computes it"}}});
  }

  void check(const TracedValue& value) {
    const auto found = index_of_.extract(visit(value));
    if (!found) return;
    Kept& kept = window_[found.mapped()];
    kept.parting.difference = compare(value.tensor, kept.tensor);
    kept.tensor = {};
    // A run that has parted may go on to fail, or never end.
    const bool in_order = found.mapped() == next_++;
    if (index_of_.empty() || (in_order && !kept.parting.difference.within(tolerance_))) throw Stop();
  }

  double tolerance_ = 0;
  std::vector<Kept> window_;
  std::map<Visit, std::size_t> index_of_;  // of those that wait for their check
  std::size_t bytes_ = 0;
  std::size_t to_skip_ = 0;
  // Of the run under way.
  std::map<Output, std::size_t> visits_;
  std::size_t next_ = 0;
};

}  // namespace

NonFinite count_non_finite(const TensorView& tensor) {
  NonFinite counts;
  if (tensor.type() == DataType::String) return counts;
  visit_type(tensor.type(), [&]<class T>(T) {
    if constexpr (!std::is_integral_v<T>) {
      for (const T value : tensor.values<T>()) {
        counts.nans += std::isnan(widen(value)) ? 1 : 0;
        counts.infinities += std::isinf(widen(value)) ? 1 : 0;
      }
    }
  });
  return counts;
}

NodeComparison compare_nodes(const ModelSource& model, std::span<const Input> inputs, SessionOptions options,
                             SessionOptions reference, std::optional<double> tolerance) {
  return Comparer().run(model, inputs, std::move(options), std::move(reference), tolerance);
}

}  // namespace kaon
