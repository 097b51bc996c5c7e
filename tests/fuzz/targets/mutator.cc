#include "fuzz/targets/mutator.h"

#include <bit>
#include <cmath>
#include <map>
#include <random>

#include "fuzz/targets/message.h"
#include "fuzz/targets/target.h"
#include "onnx/operators.h"

namespace kaon::fuzz {
namespace {

using Kind = Field::Kind;
using namespace field;

template <class Visit>
void walk(Field& message, const Visit& visit) {
  for (Field& part : message.fields) {
    visit(message, part);
    walk(part, visit);
  }
}

bool names_a_value(const Field& message, const Field& part) {
  return (message.kind == Kind::Node && part.number <= kOutput) ||
         (message.kind == Kind::Tensor && part.number == kTensorName) ||
         (message.kind == Kind::ValueInfo && part.number == kName);
}

// Repeats or cuts a tensor's data to fit its shape.
void refill(Field& tensor) {
  constexpr std::uint64_t kMostBytes = 4096;
  std::uint64_t size = size_of(static_cast<DataType>(tensor.child(kDataType).bits));
  for (const Field* axis : tensor.children(kDims)) size *= axis->bits;
  if (size > kMostBytes) return;
  std::erase_if(tensor.fields,
                [](const Field& part) { return part.number > kDataType && part.number < kTensorName; });
  std::string& data = tensor.child(kRawData).bytes;
  if (data.empty()) data = '\0';
  while (data.size() < size) data += data;
  data.resize(size);
}

class Mutator {
 public:
  Mutator(Field model, unsigned seed) : model_(std::move(model)), random_(seed) {}

  void mutate() {
    constexpr std::array kChanges{&Mutator::change_number,          &Mutator::change_number,
                                  &Mutator::change_attribute,       &Mutator::change_attribute,
                                  &Mutator::change_element,         &Mutator::change_element,
                                  &Mutator::change_size_everywhere, &Mutator::change_type_everywhere,
                                  &Mutator::reshape_tensor,         &Mutator::change_operator,
                                  &Mutator::borrow_attribute,       &Mutator::rewire,
                                  &Mutator::drop_or_repeat,         &Mutator::fix_input};
    (this->*pick(kChanges))();
  }

  // Adds another model's graph, one of whose inputs becomes a value of this one.
  void append(Field other) {
    const Field* joint = any(
        [](const Field& in, const Field& part) { return in.kind == Kind::Node && part.number == kOutput; });
    if (joint == nullptr) return;
    const std::string source = joint->bytes,
                      target = other.child(kGraph).child(kGraphInput).child(kName).bytes;
    const auto mark = static_cast<char>('A' + below(26));
    std::vector<Field>& added = other.child(kGraph).fields;
    added.erase(std::ranges::find(added, kGraphInput, &Field::number));
    walk(other, [&](const Field& in, Field& part) {
      if (names_a_value(in, part) && !part.bytes.empty())
        part.bytes = part.bytes == target ? source : mark + part.bytes;
    });
    std::vector<Field>& graph = model_.child(kGraph).fields;
    if (below(2) == 0) std::erase_if(graph, [](const Field& part) { return part.number == kGraphOutput; });
    graph.insert(graph.end(), added.begin(), added.end());
    for (const Field* example : other.children(kExample)) model_.fields.push_back(*example);
  }

  // Zero if it does not fit.
  std::size_t write(std::uint8_t* data, std::size_t room) const {
    const std::string bytes = serialize(model_);
    return bytes.size() > room ? 0 : std::ranges::copy(bytes, data).out - data;
  }

 private:
  std::size_t below(std::size_t limit) { return random_() % limit; }
  template <class Range>
  const typename Range::value_type& pick(const Range& range) {
    return range[below(range.size())];
  }

  template <class Wanted>
  Field* any(const Wanted& wanted) {
    std::vector<Field*> found;
    walk(model_, [&](const Field& in, Field& part) {
      if (wanted(in, part)) found.push_back(&part);
    });
    return found.empty() ? nullptr : pick(found);
  }
  Field* any(Kind kind) {
    return any([&](const Field&, const Field& part) { return part.kind == kind; });
  }

  std::uint64_t integer_near(std::uint64_t old) {
    constexpr std::array<std::int64_t, 12> kEdges{
        INT64_MAX, INT64_MIN, INT64_MAX / 2 + 1, INT64_MIN + 1, INT32_MAX, INT32_MIN,
        1LL << 31, 1LL << 32, (1LL << 32) + 1,   1LL << 40,     65536,     256};
    switch (below(6)) {
      case 0: return pick(kEdges);
      case 1: return below(70);
      case 2:
      case 3: return old + below(5) - 2;
      default: return below(7) - 2;
    }
  }

  float edge_float() {
    constexpr std::array kEdges{0.0F,  1.0F,    0.5F,    2.0F,  3.0F,     1e-40F,
                                1e-9F, 0x1p31F, 0x1p63F, 3e38F, INFINITY, NAN};
    return below(3) == 0 ? -pick(kEdges) : pick(kEdges);
  }

  void change(Field* part) {
    if (part == nullptr) return;
    part->bits =
        part->kind == Kind::Float ? std::bit_cast<std::uint32_t>(edge_float()) : integer_near(part->bits);
  }

  void change_number() {
    change(any([](const Field&, const Field& part) { return part.kind < Kind::Bytes; }));
  }

  void change_attribute() {
    constexpr int kDeclaredKind = 20;
    change(any([](const Field& in, const Field& part) {
      return in.kind == Kind::Attribute && part.kind < Kind::Bytes && part.number != kDeclaredKind;
    }));
  }

  void change_element() {
    Field* tensor = any(Kind::Tensor);
    if (tensor == nullptr || tensor->children(kRawData).empty()) return change_number();
    const auto type = static_cast<DataType>(tensor->child(kDataType).bits);
    std::string& data = tensor->child(kRawData).bytes;
    if (data.size() < size_of(type)) return;
    char* element = &data[below(data.size() / size_of(type)) * size_of(type)];
    std::uint64_t bits = 0;
    std::memcpy(&bits, element, size_of(type));
    bits = integer_near(bits);
    if (type == DataType::Float32) bits = std::bit_cast<std::uint32_t>(edge_float());
    if (type == DataType::Float64) bits = std::bit_cast<std::uint64_t>(double{edge_float()});
    std::memcpy(element, &bits, size_of(type));
  }

  // One alone would no longer fit the others.
  template <class Wanted, class Make>
  void change_all_alike(const Wanted& wanted, const Make& make) {
    const Field* sample = any(wanted);
    if (sample == nullptr) return;
    const std::uint64_t old = sample->bits, fresh = make(old);
    std::vector<Field*> tensors;
    walk(model_, [&](Field& in, Field& part) {
      if (!wanted(in, part) || part.bits != old) return;
      part.bits = fresh;
      if (in.kind == Kind::Tensor) tensors.push_back(&in);
    });
    for (Field* tensor : tensors) refill(*tensor);
  }

  void change_size_everywhere() {
    change_all_alike(
        [](const Field& in, const Field& part) {
          return (in.kind == Kind::Tensor || in.kind == Kind::Axis) && part.number == kDims;
        },
        [&](std::uint64_t old) { return integer_near(old); });
  }

  void change_type_everywhere() {
    change_all_alike(
        [](const Field& in, const Field& part) {
          return (in.kind == Kind::Tensor && part.number == kDataType) ||
                 (in.kind == Kind::TensorType && part.number == 1);
        },
        [&](std::uint64_t) { return static_cast<std::uint64_t>(pick(kTypes)); });
  }

  void reshape_tensor() {
    Field* tensor = any(Kind::Tensor);
    if (tensor == nullptr) return;
    std::vector<Field>& parts = tensor->fields;
    const std::size_t rank = tensor->children(kDims).size();  // writers put them first
    if (rank > 0 && below(3) > 0) parts.erase(parts.begin() + static_cast<int>(below(rank)));
    if (below(3) > 0)
      parts.insert(parts.begin() + static_cast<int>(below(rank + 1) / 2), {kDims, Kind::Integer, below(5)});
    refill(*tensor);
  }

  // Mostly within its family, whose members take like inputs.
  void change_operator() {
    Field* node = any(Kind::Node);
    if (node == nullptr) return;
    const onnx::Family* family = &pick(onnx::operator_families());
    for (const onnx::Family& own : onnx::operator_families()) {
      if (std::ranges::count(own.operators, node->child(kOpType).bytes, &onnx::Operator::name) > 0 &&
          below(4) > 0)
        family = &own;
    }
    const onnx::Operator& entry = pick(family->operators);
    node->child(kOpType).bytes = entry.name;
    node->child(kDomain).bytes = entry.domain;
  }

  // From an earlier node of the same type.
  void borrow_attribute() {
    constexpr std::size_t kKept = 64;
    static std::map<std::string, std::vector<Field>> seen;
    Field* node = any(Kind::Node);
    if (node == nullptr) return;
    std::vector<Field>& known = seen[node->child(kOpType).bytes];
    for (const Field* own : node->children(kAttribute))
      (known.size() < kKept ? known.emplace_back() : known[below(kKept)]) = *own;
    if (known.empty()) return;
    Field borrowed = pick(known);
    std::erase_if(node->fields, [&](Field& part) {
      return part.number == kAttribute && part.child(kName).bytes == borrowed.child(kName).bytes;
    });
    node->fields.push_back(std::move(borrowed));
  }

  void rewire() {
    Field* use = any(
        [](const Field& in, const Field& part) { return names_a_value(in, part) && part.number == kInput; });
    if (use != nullptr) use->bytes = below(10) == 0 ? "" : any(names_a_value)->bytes;
  }

  void drop_or_repeat() {
    Field* message = any([](const Field&, const Field& part) { return !part.fields.empty(); });
    if (message == nullptr) return;
    const auto part = message->fields.begin() + static_cast<int>(below(message->fields.size()));
    if (below(2) == 0) {
      message->fields.erase(part);
    } else {
      Field copy = *part;
      if (message->kind == Kind::Node && copy.number == kOutput) copy.bytes += '+';
      message->fields.insert(part + 1, std::move(copy));
    }
  }

  // Makes a constant of an input, which is then folded or packed.
  void fix_input() {
    const std::vector<Field*> examples = model_.children(kExample);
    if (examples.empty()) return;
    Field constant = *pick(examples);
    constant.number = kInitializer;
    refill(constant);
    std::vector<Field>& graph = model_.child(kGraph).fields;
    const auto is_its_input = [&](Field& part) {
      return part.number == kGraphInput && part.child(kName).bytes == constant.child(kTensorName).bytes;
    };
    if (std::erase_if(graph, is_its_input) > 0) graph.push_back(std::move(constant));
  }

  Field model_;
  std::mt19937 random_;
};

}  // namespace
}  // namespace kaon::fuzz

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room, unsigned seed) {
  using namespace kaon::fuzz;
  std::optional<Field> model = parse_model(as_text({data, size}));
  if (!model || seed % 100 < kPercentOfByteMutations) return LLVMFuzzerMutate(data, size, room);
  Mutator mutator(std::move(*model), seed);
  mutator.mutate();
  return mutator.write(data, room);
}

std::size_t LLVMFuzzerCustomCrossOver(const std::uint8_t* first, std::size_t first_size,
                                      const std::uint8_t* second, std::size_t second_size,
                                      std::uint8_t* result, std::size_t room, unsigned seed) {
  using namespace kaon::fuzz;
  std::optional<Field> model = parse_model(as_text({first, first_size})),
                       other = parse_model(as_text({second, second_size}));
  // libFuzzer would cross over every second time.
  if (!model || !other || seed % 8 != 0) return 0;
  Mutator mutator(std::move(*model), seed);
  mutator.append(std::move(*other));
  return mutator.write(result, room);
}
