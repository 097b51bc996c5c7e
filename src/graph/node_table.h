// Finds a node that is equal to one about to be made.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "graph/graph.h"

namespace kaon::graph {

// Open addressing, since a node of a standard table costs as much to make as the graph's own.
class NodeTable {
 public:
  // The node with this hash that `matches`, or null.
  template <class Predicate>
  Value find(std::size_t hash, const Predicate& matches) const {
    for (std::size_t slot = first_slot(hash); entries_[slot].node != nullptr; slot = next_slot(slot)) {
      if (entries_[slot].hash == hash && matches(entries_[slot].node)) return entries_[slot].node;
    }
    return nullptr;
  }

  void add(std::size_t hash, Value node) {
    if (2 * ++count_ > entries_.size()) {
      for (const Entry& entry : std::exchange(entries_, std::vector<Entry>(4 * entries_.size()))) {
        if (entry.node != nullptr) place(entry);
      }
    }
    place({hash, node});
  }

 private:
  struct Entry {
    std::size_t hash = 0;
    Value node = nullptr;
  };

  std::size_t first_slot(std::size_t hash) const { return next_slot((hash * 0x9e3779b97f4a7c15) >> 32); }
  std::size_t next_slot(std::size_t slot) const { return (slot + 1) & (entries_.size() - 1); }
  void place(const Entry& entry) {
    std::size_t slot = first_slot(entry.hash);
    while (entries_[slot].node != nullptr) slot = next_slot(slot);
    entries_[slot] = entry;
  }

  std::vector<Entry> entries_ = std::vector<Entry>(64);
  std::size_t count_ = 0;
};

}  // namespace kaon::graph
