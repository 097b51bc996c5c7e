#include "base/ledger.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <string_view>
#include <utility>

namespace kaon {
namespace {

// Each type once, in the model's order.
std::string op_types_of(const StepInfo& step) {
  std::vector<std::string_view> seen;
  std::string types;
  for (const ModelNode& node : step.nodes) {
    if (std::ranges::find(seen, node.op_type) != seen.end()) continue;
    types.append(seen.empty() ? "" : "+").append(node.op_type);
    seen.emplace_back(node.op_type);
  }
  return seen.empty() ? step.operation : types;
}

std::vector<OperatorProfile> by_operator(std::span<const StepProfile> steps, double calls) {
  std::map<std::string, std::size_t> index_of;
  std::vector<OperatorProfile> operators;
  for (const StepProfile& step : steps) {
    const auto [entry, is_new] = index_of.try_emplace(op_types_of(step), operators.size());
    if (is_new) operators.emplace_back().op_types = entry->first;
    OperatorProfile& total = operators[entry->second];
    const double repeats = static_cast<double>(step.calls) / calls;
    ++total.steps;
    total.seconds += step.mean * repeats;
    total.flops += step.flops * repeats;
    total.bytes += step.bytes * repeats;
    total.share += step.share;
  }
  std::ranges::stable_sort(operators, std::greater(), &OperatorProfile::seconds);
  return operators;
}

}  // namespace

void Ledger::Totals::add(const Sample& sample) {
  const auto value = static_cast<double>(std::max<Ticks>(sample.ticks, 0));
  ++calls;
  ticks += value;
  squares += value * value;
  work.flops += sample.work.flops;
  work.bytes += sample.work.bytes;
}

Timing Ledger::Totals::timing() const {
  if (calls == 0) return {};
  const auto count = static_cast<double>(calls);
  const double mean = ticks / count;
  const double variance = calls > 1 ? std::max(0.0, squares - ticks * mean) / (count - 1) : 0;
  return {calls, mean * seconds_per_tick(), std::sqrt(variance / count) * seconds_per_tick()};
}

std::size_t Ledger::add_steps(std::vector<StepInfo> steps) {
  const std::lock_guard lock(mutex_);
  const std::size_t first = steps_.size();
  for (StepInfo& step : steps) {
    step.number = steps_.size();
    step.group += first;
    steps_.push_back(std::move(step));
  }
  totals_.resize(steps_.size());
  return first;
}

void Ledger::add_run(std::size_t first_step, std::span<const Sample> samples) {
  const std::lock_guard lock(mutex_);
  for (const Sample& sample : samples) totals_[first_step++].add(sample);
}

void Ledger::add_call(Ticks start, Ticks end) {
  if (room_for_spans() > 0) {
    const Interval whole{Interval::kWholeCall, this_thread(), start, end};
    add_spans({&whole, 1});
  }
  const std::lock_guard lock(mutex_);
  calls_.add({end - start});
}

void Ledger::add_spans(std::span<const Interval> spans) {
  const std::lock_guard lock(mutex_);
  spans = spans.first(std::min(spans.size(), room_for_spans()));
  spans_.insert(spans_.end(), spans.begin(), spans.end());
  room_for_spans_ -= spans.size();
}

int Ledger::this_thread() {
  static std::atomic<int> threads = 0;
  thread_local const int number = threads++;
  return number;
}

void Ledger::offer_memory(MemoryPlan memory) {
  const std::lock_guard lock(mutex_);
  const std::size_t bytes = memory.arena_bytes + memory.tile_bytes;
  if (!would_keep_memory(bytes)) return;
  memory_bytes_ = bytes;
  memory_ = std::move(memory);
}

Profile Ledger::read() const {
  seconds_per_tick();  // no run should wait for its first call
  const std::lock_guard lock(mutex_);
  Profile profile;
  profile.call = calls_.timing();
  double seconds = 0;
  for (const StepInfo& step : steps_) {
    const Totals& totals = totals_[step.number];
    if (totals.calls == 0) continue;
    const auto calls = static_cast<double>(totals.calls);
    profile.steps.push_back({step, totals.timing(), {totals.work.flops / calls, totals.work.bytes / calls}});
    seconds += profile.steps.back().total();
  }
  for (StepProfile& step : profile.steps) step.share = seconds > 0 ? step.total() / seconds : 0;
  std::ranges::stable_sort(profile.steps, std::greater(), &StepProfile::share);
  const double calls = std::max(1.0, static_cast<double>(calls_.calls));
  profile.step_seconds = seconds / calls;
  profile.operators = by_operator(profile.steps, calls);
  profile.timeline = timeline();
  profile.memory = memory_;
  return profile;
}

std::vector<Span> Ledger::timeline() const {
  if (spans_.empty()) return {};
  const Ticks zero = std::ranges::min(spans_, {}, &Interval::start).start;
  const auto seconds = [](Ticks ticks) { return static_cast<double>(ticks) * seconds_per_tick(); };
  std::vector<Span> spans;
  spans.reserve(spans_.size());
  for (const Interval& span : spans_) {
    spans.push_back({span.step == Interval::kWholeCall ? std::nullopt : std::optional(span.step), span.thread,
                     seconds(span.start - zero), seconds(span.end - span.start)});
  }
  // What holds a span comes before it.
  std::ranges::sort(spans, {}, [](const Span& span) { return std::pair(span.start, -span.duration); });
  return spans;
}

void Ledger::reset() {
  const std::lock_guard lock(mutex_);
  std::ranges::fill(totals_, Totals());
  calls_ = {};
  spans_.clear();
  room_for_spans_ = most_spans_;
  memory_ = {};
  memory_bytes_ = 0;
}

}  // namespace kaon
