#include "onnx/catalog.h"

#include <algorithm>
#include <climits>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>

#include "base/fail.h"

namespace kaon::onnx {
namespace {

// The number of nodes with all functions written out.
struct Expansion {
  std::int64_t nodes = 0;
  std::int64_t copies = 0;  // of the graphs that the function around them is given, which come on top

  void operator+=(const Expansion& other) {
    nodes += other.nodes;
    copies = std::min(copies + other.copies, kMaxExpandedNodes);
  }
};

// Visits every node that the main graph can reach, and each function once.
class Survey {
 public:
  explicit Survey(const Catalog& catalog) : catalog_(catalog) {}

  Expansion visit(std::span<const proto::Node> nodes, const proto::Function* within, int nesting) {
    Expansion total;
    check_expansion(0, nesting);
    for (const proto::Node& node : nodes) {
      const Expansion given = visit_subgraphs(node.attributes, within, nesting);
      const Catalog::Meaning meaning = catalog_.resolve(node, within);
      const Expansion body =
          meaning.function != nullptr ? visit_function(*meaning.function, nesting) : Expansion{0, 1};
      total += {1 + body.nodes + body.copies * given.nodes, body.copies * given.copies};
      if (meaning.function == nullptr && meaning.entry == nullptr && !meaning.custom) {
        missing_.insert(name_of_missing(node, meaning.version));
      }
      check_expansion(total.nodes, nesting);
    }
    return total;
  }

  const std::set<std::string>& missing() const { return missing_; }

 private:
  static std::string name_of_missing(const proto::Node& node, int version) {
    const std::string name = text(node.domain, node.domain.empty() ? "" : ".", node.op_type);
    const bool is_too_old = find_operator(node.domain, node.op_type, INT_MAX) != nullptr;
    return is_too_old ? text(name, " in opset ", version) : name;
  }

  Expansion visit_subgraphs(std::span<const proto::Attribute> attributes, const proto::Function* within,
                            int nesting) {
    Expansion total;
    for (const proto::Attribute& attribute : attributes) {
      for (const proto::Graph& graph : attribute.graphs) total += visit(graph.nodes, within, nesting + 1);
      if (!attribute.reference.empty() && attribute.kind == proto::Attribute::Kind::Graph) total += {0, 1};
    }
    return total;
  }

  Expansion visit_function(const proto::Function& function, int nesting) {
    const auto [entry, is_new] = sizes_.try_emplace(&function);
    std::optional<Expansion>& size = entry->second;
    if (is_new) {
      Expansion body = visit(function.nodes, &function, nesting + 1);
      body += visit_subgraphs(function.defaults, &function, nesting);
      size = body;
    }
    if (!size) invalid_model("the function '", function.name, "' calls itself");
    return *size;
  }

  const Catalog& catalog_;
  std::unordered_map<const proto::Function*, std::optional<Expansion>> sizes_;  // empty during the visit
  std::set<std::string> missing_;
};

}  // namespace

void check_expansion(std::int64_t nodes, int nesting) {
  if (nodes > kMaxExpandedNodes) unsupported("the model expands to more than ", kMaxExpandedNodes, " nodes");
  if (nesting > kMaxExpandedNesting) {
    unsupported("the model nests functions and graphs more than ", kMaxExpandedNesting, " deep");
  }
}

Catalog::Catalog(const proto::Model& model,
                 std::span<const std::shared_ptr<const CustomOperator>> custom_operators)
    : model_(model) {
  for (const std::shared_ptr<const CustomOperator>& custom : custom_operators) {
    if (!custom) invalid_argument("a custom operator is null");
    if (!custom_.try_emplace({custom->domain(), custom->name()}, custom).second) {
      invalid_argument("the custom operator '", custom->name(), "' is given twice");
    }
  }
  const auto import = [&](const proto::Function* within, std::span<const proto::Opset> opsets) {
    for (const proto::Opset& opset : opsets) {
      int& version = versions_[{within, opset.domain}];
      version = static_cast<int>(std::clamp<std::int64_t>(opset.version, version, INT_MAX));
    }
  };
  import(nullptr, model.opsets);
  for (const proto::Function& function : model.functions) {
    functions_[{function.domain, function.name, function.overload}] = &function;
    import(&function, function.opsets);
  }
}

int Catalog::version_of(std::string_view domain, const proto::Function* within) const {
  if (const auto found = versions_.find({within, domain}); found != versions_.end()) return found->second;
  return within != nullptr ? version_of(domain, nullptr) : kLatestOpset;
}

Catalog::Meaning Catalog::resolve(const proto::Node& node, const proto::Function* within) const {
  Meaning meaning;
  meaning.version = version_of(node.domain, within);
  if (const auto custom = custom_.find({node.domain, node.op_type}); custom != custom_.end()) {
    meaning.custom = custom->second;
    return meaning;
  }
  meaning.entry = find_operator(node.domain, node.op_type, meaning.version);
  if (meaning.entry != nullptr) return meaning;
  const auto found = functions_.find({node.domain, node.op_type, node.overload});
  if (found != functions_.end()) meaning.function = found->second;
  return meaning;
}

std::set<std::string> Catalog::missing_operators() const {
  Survey survey(*this);
  survey.visit(model_.graph.nodes, nullptr, 0);
  return survey.missing();
}

void Catalog::check_model() const {
  const std::set<std::string> missing = missing_operators();
  if (missing.empty()) return;
  std::string names;
  for (const std::string& name : missing) names += (names.empty() ? "" : ", ") + name;
  unsupported(missing.size() == 1 ? "unsupported operator: " : "unsupported operators: ", names);
}

}  // namespace kaon::onnx
