#include "kaon/watch.h"

#include <utility>

namespace kaon {
namespace {

thread_local const Watch* newest = nullptr;

}  // namespace

Watch::Watch(std::function<void()> check) : check_(std::move(check)), outer_(std::exchange(newest, this)) {}
Watch::~Watch() { newest = outer_; }

const Watch* Watch::current() { return newest; }

}  // namespace kaon
