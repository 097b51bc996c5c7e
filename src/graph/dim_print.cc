#include <ostream>

#include "graph/dim.h"

namespace kaon::graph {
namespace {

// Atoms are shared, so the full text of a size can be exponentially long.
class Printer {
 public:
  explicit Printer(std::ostream& stream) : stream_(stream) {}

  void print(const Dim& dim) {
    bool first = true;
    for (const Term& term : dim.terms()) {
      if (atoms_left_ <= 0) {
        stream_ << (first ? "..." : " + ...");
        return;
      }
      const std::uint64_t magnitude = print_sign(term.coefficient, first);
      if (magnitude != 1) stream_ << magnitude << '*';
      for (const AtomPointer& factor : term.factors) {
        if (&factor != term.factors.data()) stream_ << '*';
        print(*factor);
      }
      first = false;
    }
    if (first || dim.constant_term() != 0) {
      const std::uint64_t magnitude = print_sign(dim.constant_term(), first);
      stream_ << magnitude;
    }
  }

  void print(const Dims& dims) {
    for (const Dim& dim : dims) {
      if (&dim != dims.data()) stream_ << ", ";
      print(dim);
    }
  }

 private:
  // Returns the magnitude.
  std::uint64_t print_sign(std::int64_t value, bool first) {
    if (!first) stream_ << (value < 0 ? " - " : " + ");
    if (first && value < 0) stream_ << '-';
    return value < 0 ? -static_cast<std::uint64_t>(value) : value;
  }

  void print(const Atom& atom) {
    --atoms_left_;
    switch (atom.kind) {
      case Atom::Kind::Symbol: stream_ << 's' << atom.last_symbol; return;
      case Atom::Kind::FloorDiv: stream_ << "div("; break;
      case Atom::Kind::Min: stream_ << "min("; break;
      case Atom::Kind::Max: stream_ << "max("; break;
      case Atom::Kind::Stretch: stream_ << "stretch("; break;
      case Atom::Kind::Product: stream_ << "product("; break;
    }
    print(atom.operands);
    stream_ << ')';
  }

  std::ostream& stream_;
  int atoms_left_ = 64;
};

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Dim& dim) {
  Printer(stream).print(dim);
  return stream;
}

std::ostream& operator<<(std::ostream& stream, const Dims& dims) {
  stream << '[';
  Printer(stream).print(dims);
  return stream << ']';
}

}  // namespace kaon::graph
