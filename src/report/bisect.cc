#include <cstdint>
#include <utility>

#include "kaon/error.h"
#include "kaon/trace.h"
#include "report/source.h"

namespace kaon {

RewriteComparison compare_rewrites(const ModelSource& model, std::span<const Input> inputs,
                                   SessionOptions options, std::optional<double> tolerance) {
  RewriteComparison result;
  options.rewrite = false;
  const Session plain = report::load(model, options);
  const std::vector<Tensor> expected = plain.run(inputs);
  result.tolerance = tolerance.value_or(default_tolerance(plain.lowest_precision()));

  options.rewrite = true;
  ChangingRewrite last{};  // that was allowed
  const auto change_with = [&](std::size_t limit) -> std::optional<ChangingRewrite> {
    last = {};
    options.allow_rewrite = [&last, limit](const Rewrite& rewrite) {
      if (last.number == limit) return false;
      last = {last.number + 1, std::string(rewrite.pass), rewrite.nodes, {}, {}};
      return true;
    };
    try {
      const Session session = report::load(model, options);
      const std::vector<Tensor> actual = session.run(inputs);
      for (std::size_t i = 0; i < actual.size(); ++i) {
        last.output = plain.outputs()[i].name;
        last.difference = compare(actual[i], expected[i]);
        if (!last.difference.within(result.tolerance)) return last;
      }
    } catch (const Error& error) {
      if (error.code() == ErrorCode::OutOfMemory) throw;
      last.difference.fault = error.what();
      return last;
    }
    return std::nullopt;
  };

  result.change = change_with(SIZE_MAX);
  result.rewrites = last.number;
  // All limits below `low` that were tried are harmless.
  for (std::size_t low = 0; result.change && low < result.change->number;) {
    const std::size_t middle = (low + result.change->number) / 2;
    if (std::optional<ChangingRewrite> earlier = change_with(middle)) {
      result.change = std::move(earlier);
    } else {
      low = middle + 1;
    }
  }
  return result;
}

}  // namespace kaon
