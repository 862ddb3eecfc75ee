#include <fmt/format.h>

#include "kernels/base/error.h"
#include "tuner/config/json.h"
#include "tuner/config/suggestion.h"
#include "tuner/import/import.h"
#include "tuner/import/words.h"

namespace pooltune {
namespace {

// "mb96ic64_ih114oh57_kh3sh2ph0n"name*3"": two letters and a number each, and then a name.
struct Descriptor {
  explicit Descriptor(std::string_view word) {
    std::string_view rest = word;
    while (!rest.empty() && rest[0] != 'n') {
      if (rest[0] == '_') {
        rest.remove_prefix(1);
        continue;
      }
      const std::string key(rest.substr(0, 2));
      const bool is_spatial = key.size() == 2 &&
                              std::string_view("iokspd").find(key[0]) != std::string_view::npos &&
                              std::string_view("dhw").find(key[1]) != std::string_view::npos;
      if (!is_spatial && key != "mb" && key != "ic") {
        throw InputError(
            "\"{:.60}\" is no benchdnn shape such as mb1ic64_ih112oh56kh3sh2ph1; import takes "
            "those, ONNX models and MIOpenDriver command lines",
            word);
      }
      const std::string_view digits = rest.substr(2, rest.find_first_not_of("0123456789", 2) - 2);
      numbers[key] = whole_number(digits, key);
      rest.remove_prefix(2 + digits.size());
    }
    if (!rest.empty()) read_name(std::string(rest.substr(1)));
  }

  void read_name(std::string text) {
    std::erase(text, '"');
    const size_t star = text.find_last_not_of("0123456789");
    const bool has_count = star != std::string::npos && text[star] == '*' && star + 1 < text.size();
    if (has_count) count = std::max<i64>(whole_number(text.substr(star + 1), "the count"), 1);
    name = has_count ? text.substr(0, star) : text;
  }

  std::optional<i64> find(char what, char axis) const {
    const auto found = numbers.find({what, axis});
    return found == numbers.end() ? std::nullopt : std::optional(found->second);
  }

  // The letter under which each spatial axis is given. The slowest alone means a square or a cube.
  std::string axes() const {
    std::string given;
    for (const char axis : {'d', 'h', 'w'}) {
      if (find('i', axis) || find('k', axis) || find('o', axis)) given += axis;
    }
    if (given == "d") return "ddd";
    if (given == "h") return "hh";
    if (given == "w" || given == "hw" || given == "dhw") return given;
    throw InputError("the shape must give the axes w, h, h and w, d, or all three");
  }

  i64 require(char what, char axis) const {
    const i64 number = find(what, axis).value_or(0);
    if (number == 0) throw InputError("{}{} is missing or 0", what, axis);
    return number;
  }

  std::map<std::string, i64> numbers{{"mb", 2}};
  std::string name;
  i64 count = 1;
};

// benchdnn gives the number of windows and derives the padding; we do the reverse. Gives false if
// that takes negative padding.
bool add_axis(const Descriptor& shape, char axis, Json& config) {
  const i64 in = shape.require('i', axis);
  const i64 kernel = shape.require('k', axis);
  const i64 stride = shape.find('s', axis) ? shape.require('s', axis) : 1;
  const i64 dilation = shape.find('d', axis).value_or(0) + 1;
  const i64 span = (kernel - 1) * dilation + 1;
  i64 begin = shape.find('p', axis).value_or(0);
  i64 end = begin;
  if (const i64 out = shape.find('o', axis).value_or(0); out > 0) {
    const i64 total = (out - 1) * stride + span - in;
    if (!shape.find('p', axis)) begin = total / 2;
    end = total - begin;
    // Cells past the last window need no saying, unless they have room for another.
    if (begin < 0 || end <= -stride) return false;
  }
  const char letter = "dhw"[3 - shape.axes().size() + config["kernel"].size()];
  config["shape"][std::string(1, letter)] = in;
  config["kernel"].push_back(kernel);
  config["stride"].push_back(stride);
  config["dilation"].push_back(dilation);
  config["padding"].push_back({begin, std::max<i64>(end, 0)});
  return true;
}

// The keys of a config that a value of an option stands for; null if we have no such thing.
Json meaning_of(const std::string& option, const std::string& value) {
  if (option == "--mb") {
    const i64 batch = whole_number(value, option);
    return batch == 0 ? Json::object() : Json{{"shape", {{"n", batch}}}};
  }
  if (option == "--dt" || option == "--cfg") {
    const std::vector<std::string> types = split(value, ':');
    if (types.front() != types.back()) return {};
    return {{"dtype", types[0] == "s8" ? "i8" : types[0]}};
  }
  if (option == "--dir") return value.starts_with("fwd") ? Json::object() : Json();
  if (option == "--tag") {
    const auto is_among = [&](const std::set<std::string>& tags) { return tags.contains(value); };
    if (is_among({"abx", "abc", "abcd", "abcde", "ncw", "nchw", "ncdhw"})) return Json::object();
    if (is_among({"axb", "acb", "acdb", "acdeb", "nwc", "nhwc", "ndhwc"}))
      return {{"layout", "channels_last"}};
  }
  if (option == "--alg") {
    if (value.ends_with("max")) return Json::object();
    if (value == "avg_np" || value == "pooling_avg_exclude_padding") return {{"op", "avg_pool"}};
    if (value == "avg_p" || value == "pooling_avg_include_padding")
      return {{"op", "avg_pool"}, {"count_include_pad", true}};
  }
  return {};
}

class Reader {
 public:
  explicit Reader(const std::string& file) : imported(file, Imported::Repeats::kept_apart) {}

  // An option holds for the shapes that follow it, and a list of values sweeps.
  void read_option(const std::string& place, const std::string& word) {
    if (word == "--reset") return options_.clear();
    if (word == "--pool") return;
    const std::string option = word.substr(0, word.find('='));
    const std::string values = word.substr(std::min(option.size() + 1, word.size()));
    if (!std::set<std::string>{"--alg", "--cfg", "--dir", "--dt", "--mb", "--tag"}.contains(
            option)) {
      return imported.skip(place,
                           option == "--batch"
                               ? fmt::format("{:.60} names another file; import that too", word)
                               : fmt::format("the option {:.60} has no equal here", word));
    }
    if (values.empty()) return static_cast<void>(options_.erase(option));
    std::set<Json>& meanings = options_[option] = {};
    for (const std::string& value : split(values, ',')) {
      if (const Json meaning = meaning_of(option, lower_case(value)); meaning.is_null()) {
        imported.skip(place, fmt::format("the shapes under {}={:.60}", option, value));
      } else {
        meanings.insert(meaning);
      }
    }
  }

  void read_shape(const std::string& place, const std::string& word) {
    const Descriptor shape(word);
    Json config{{"op", "max_pool"},
                {"shape", {{"n", shape.numbers.at("mb")}, {"c", shape.require('i', 'c')}}}};
    const std::string named_place = fmt::format("{} ({:.80})", place, word);
    for (const char axis : shape.axes()) {
      if (!add_axis(shape, axis, config))
        return imported.skip(named_place, "its output size needs negative padding");
    }
    std::vector<Json> sweep{config};
    for (const auto& [option, meanings] : options_) {
      if (sweep.size() * meanings.size() > kMaxProblems)
        throw InputError("the options sweep more than the limit of {} problems", kMaxProblems);
      std::vector<Json> wider;
      for (const Json& point : sweep) {
        for (const Json& meaning : meanings) wider.emplace_back(point).merge_patch(meaning);
      }
      sweep = std::move(wider);
    }
    for (const Json& point : sweep) imported.add(named_place, shape.name, point, shape.count);
  }

  Imported imported;

 private:
  std::map<std::string, std::set<Json>> options_;
};

}  // namespace

Imported import_benchdnn(const std::string& file, std::string_view content) {
  Reader reader(file);
  for_each_line(content, [&](const std::string& place, const std::vector<std::string>& words) {
    for (const std::string& word : words) {
      if (word.starts_with("--")) {
        reader.read_option(place, word);
      } else if (!word.ends_with("benchdnn")) {
        reader.read_shape(place, word);
      }
    }
  });
  return std::move(reader.imported);
}

}  // namespace pooltune
