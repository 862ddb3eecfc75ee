#include "tuner/config/config.h"

#include "kernels/base/error.h"
#include "tuner/config/json.h"
#include "tuner/config/operators.h"
#include "tuner/config/problem_json.h"
#include "tuner/config/suggestion.h"

namespace pooltune {
namespace {

struct Grammar {
  Grammar() {
    for (const auto group :
         {window_operators, sequence_operators, sampling_operators, dialect_operators}) {
      for (Operator& op : group()) {
        op.keys.insert(op.keys.end(), {"op", "name", "aliases", "count", "dtype", "space"});
        names.push_back(op.name);
        keys.insert(keys.end(), op.keys.begin(), op.keys.end());
        operators.push_back(std::move(op));
      }
    }
  }

  std::vector<Operator> operators;
  std::vector<std::string_view> names;
  std::vector<std::string_view> keys;  // of any operator
};

const Grammar& grammar() {
  static const Grammar kGrammar;
  return kGrammar;
}

Narrowing narrowing_of(const Value& space) {
  Narrowing narrowing;
  for (const std::string_view name : space.member_names()) {
    const Value list = space.member(name).value();
    if (list.size() == 0) list.refuse("a value or a list of at least one");
    for (i64 i = 0; i < list.size(); ++i) {
      if (name == "family") {
        narrowing.families.insert(lower_case(list.item(i).text()));
      } else {
        narrowing.values[std::string(name)].insert(
            list.item(i).integer(std::numeric_limits<i64>::min()));
      }
    }
  }
  return narrowing;
}

std::string name_in(const Value& name) {
  if (name.text().size() > 1000) name.refuse("at most 1000 bytes long");
  return name.text();
}

// One entry of "problems", before its sweep is expanded.
struct Entry {
  Entry(const Json& json, const std::optional<Value>& defaults)
      : fields(Value("", json), defaults) {
    const Value own("", json);
    if (!own.is_object())
      own.refuse(R"(an object such as {"op": "max_pool", "shape": [1, 8, 32, 32], "kernel": 2})");
    if (!fields.find("op")) own.expect_keys(grammar().keys);
    op = &grammar().operators[fields.require("op").word(grammar().names)];
    try {
      own.expect_keys(op->keys);
    } catch (const InputError& error) {
      throw InputError("{}: {}", op->name, error.what());
    }
    fields.restrict_defaults(op->keys);
  }

  Problem read() const {
    Problem problem = op->read(fields);
    validate(problem);
    return problem;
  }

  Fields fields;
  const Operator* op;
};

class ConfigReader {
 public:
  ConfigReader(const Json& config, std::string file) : file_(std::move(file)), list_("", config) {
    if (!config.is_object() || !(config.contains("problems") || config.contains("defaults")))
      return;
    const Fields top(list_, std::nullopt);
    list_.expect_keys(std::to_array<std::string_view>({"defaults", "problems", "$schema"}));
    list_ = top.require("problems");
    if (!list_.is_list()) list_.refuse("a list of problems");
    defaults_ = top.find("defaults");
    if (defaults_) defaults_->expect_keys(grammar().keys);
  }

  std::vector<NamedProblem> read() {
    // Counted first, so that a sweep past the limit is refused before it is made.
    double count = 0;
    for (i64 index = 0; index < list_.size() && count <= kMaxProblems; ++index) {
      with_entry(index, [&](const Entry& entry) { count += entry.fields.sweep_size(); });
    }
    if (count > kMaxProblems) {
      throw InputError("it has more than the limit of {} problems after sweeping; split it",
                       kMaxProblems);
    }
    for (i64 index = 0; index < list_.size(); ++index) {
      with_entry(index, [&](Entry entry) { expand(entry, place_of(index)); });
    }
    return std::move(problems_);
  }

 private:
  std::string place_of(i64 index) const {
    const Value item = list_.item(index);
    const Json& json = item.json();
    const bool has_name = json.is_object() && json.contains("name") && json["name"].is_string();
    return fmt::format("problem {}{}", index + 1,
                       has_name ? fmt::format(" ({:.60})", json["name"].get<std::string>()) : "");
  }

  template <class Use>
  void with_entry(i64 index, const Use& use) const {
    try {
      use(Entry(list_.item(index).json(), defaults_));
    } catch (const InputError& error) {
      throw InputError("{}: {}", place_of(index), error.what());
    }
  }

  std::shared_ptr<const Narrowing> space_of(const Fields& fields) {
    const std::optional<Value> space = fields.find("space");
    std::shared_ptr<const Narrowing>& known = spaces_[space ? &space->json() : nullptr];
    if (!known) known = std::make_shared<Narrowing>(space ? narrowing_of(*space) : Narrowing{});
    return known;
  }

  void expand(Entry& entry, const std::string& place) {
    const std::optional<Value> name = entry.fields.find("name");

    std::vector<std::string> aliases;
    if (const std::optional<Value> list = entry.fields.find("aliases")) {
      for (i64 i = 0; i < list->size(); ++i) aliases.push_back(name_in(list->item(i)));
    }
    const std::shared_ptr<const Narrowing> space = space_of(entry.fields);
    const auto points = static_cast<i64>(entry.fields.sweep_size());
    for (i64 point = 0; point < points; ++point) {
      entry.fields.select(point);
      const Problem problem = entry.read();
      if (const auto* sequences = std::get_if<SequenceProblem>(&problem))
        sequences_ += sequences->offsets.sequences();
      if (sequences_ > kMaxSequences) {
        throw InputError("the config has more than the limit of {} sequences in all",
                         kMaxSequences);
      }
      problems_.push_back({name ? name_in(*name) : generated_name(problem), problem, space,
                           entry.fields.integer("count", 1, 0), file_ + ": " + place, aliases});
    }
  }

  std::string file_;
  Value list_;
  std::optional<Value> defaults_;
  std::map<const Json*, std::shared_ptr<const Narrowing>> spaces_;
  std::vector<NamedProblem> problems_;
  i64 sequences_ = 0;
};

}  // namespace

std::vector<NamedProblem> read_config(const Json& config, const std::string& file) {
  try {
    return ConfigReader(config, file).read();
  } catch (const InputError& error) {
    throw InputError("{}: {}", file, error.what());
  }
}

Problem read_problem(const Json& config) { return Entry(config, std::nullopt).read(); }

Narrowing read_narrowing(const Json& space) { return narrowing_of(Value("space", space)); }

Json to_config(const Narrowing& space) {
  Json config = Json::object();
  if (!space.families.empty()) config["family"] = space.families;
  for (const auto& [name, values] : space.values) config[name] = values;
  return config;
}

}  // namespace pooltune
