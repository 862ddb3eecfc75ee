#include "tuner/config/value.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "kernels/base/error.h"
#include "tuner/config/json.h"
#include "tuner/config/suggestion.h"

namespace pooltune {

bool Value::is_list() const { return json_->is_array(); }
bool Value::is_object() const { return json_->is_object(); }
bool Value::is_text() const { return json_->is_string(); }
i64 Value::size() const { return is_list() ? std::ssize(*json_) : 1; }

Value Value::item(i64 index) const {
  return is_list() ? Value(key_ + '[' + std::to_string(index) + ']', (*json_)[index]) : *this;
}

std::optional<Value> Value::member(std::string_view name) const {
  const auto found = json_->find(std::string(name));
  if (found == json_->end()) return std::nullopt;
  return Value(key_.empty() ? found.key() : key_ + '.' + found.key(), *found);
}

std::vector<std::string_view> Value::member_names() const {
  if (!is_object()) refuse("an object");
  std::vector<std::string_view> names;
  for (auto member = json_->begin(); member != json_->end(); ++member)
    names.push_back(member.key());
  return names;
}

void Value::expect_keys(std::span<const std::string_view> known) const {
  for (const std::string_view name : member_names()) {
    if (std::find(known.begin(), known.end(), name) != known.end()) continue;
    throw InputError("unknown key \"{:.60}\"{}; the nearest known one is \"{}\"", name,
                     key_.empty() ? "" : " in " + key_, nearest_word(name, known));
  }
}

i64 Value::integer(i64 least, i64 most) const {
  std::optional<i64> whole;
  if (json_->is_number_float()) {
    const auto number = json_->get<double>();
    if (std::abs(number) <= 0x1p53 && number == std::floor(number))
      whole = static_cast<i64>(number);
  } else if (json_->is_number_integer() &&
             (!json_->is_number_unsigned() || json_->get<i64>() >= 0)) {
    whole = json_->get<i64>();
  }
  if (whole && *whole >= least && *whole <= most) return *whole;
  if (most < std::numeric_limits<i64>::max())
    refuse(fmt::format("a whole number from {} to {}", least, most));
  refuse(fmt::format("a whole number of at least {} that fits 63 bits", least));
}

std::vector<i64> Value::integers(i64 count, i64 least) const {
  if (is_list() && size() != count)
    refuse(fmt::format("one number, or a list of {}: one per spatial axis", count));
  std::vector<i64> values(count);
  for (i64 i = 0; i < count; ++i) values[i] = item(i).integer(least);
  return values;
}

double Value::positive_number() const {
  if (!json_->is_number() || !(json_->get<double>() > 0)) refuse("a number above 0");
  return json_->get<double>();
}

double Value::any_number() const {
  if (json_->is_number()) return json_->get<double>();
  const std::string lower = is_text() ? lower_case(text()) : "";
  if (lower != "inf" && lower != "-inf" && lower != "nan")
    refuse(R"(a number, "inf", "-inf" or "nan")");
  return std::stod(lower);
}

bool Value::boolean() const {
  return word(std::to_array<std::string_view>({"false", "true"})) == 1;
}

const std::string& Value::text() const {
  if (!is_text()) refuse("text");
  return json_->get_ref<const std::string&>();
}

size_t Value::word(std::span<const std::string_view> words) const {
  std::string lower = is_text() ? lower_case(text()) : "";
  if (json_->is_boolean()) lower = json_->get<bool>() ? "true" : "false";
  const auto found = std::find(words.begin(), words.end(), lower);
  if (found == words.end()) refuse(fmt::format("one of {}", fmt::join(words, ", ")));
  return found - words.begin();
}

void Value::refuse(std::string_view what_is_right) const {
  const std::string found = json_text(*json_);
  throw InputError("{} is {:.60}{}; it must be {}", key_.empty() ? "it" : key_, found,
                   found.size() > 60 ? "…" : "", what_is_right);
}

}  // namespace pooltune
