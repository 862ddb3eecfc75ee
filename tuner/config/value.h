#pragma once

#include <limits>
#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>
#include <vector>

#include "tuner/config/spellings.h"

namespace pooltune {

// A value from a config, which knows its key. Whatever cannot be read as asked throws an InputError
// that names the key, what was found and what would be right.
class Value {
 public:
  Value(std::string key, const nlohmann::ordered_json& json) : key_(std::move(key)), json_(&json) {}

  const std::string& key() const { return key_; }
  const nlohmann::ordered_json& json() const { return *json_; }

  bool is_list() const;
  bool is_object() const;
  bool is_text() const;
  // Of a list; 1 for anything else.
  i64 size() const;
  // Of a list; anything else is its own only item.
  Value item(i64 index) const;
  std::optional<Value> member(std::string_view name) const;
  std::vector<std::string_view> member_names() const;
  // Refuses any but an object whose keys are all known.
  void expect_keys(std::span<const std::string_view> known) const;

  i64 integer(i64 least, i64 most = std::numeric_limits<i64>::max()) const;
  // A list of exactly `count`, or one number that stands for them all.
  std::vector<i64> integers(i64 count, i64 least) const;
  double positive_number() const;
  // Also "inf", "-inf" and "nan", which JSON has no numbers for.
  double any_number() const;
  bool boolean() const;
  const std::string& text() const;

  // Its place among `words`, in any letter case. JSON's true and false count as those words.
  size_t word(std::span<const std::string_view> words) const;

  template <class Enum, size_t kCount>
  Enum choice(const std::array<spellings::Spelling<Enum>, kCount>& table) const {
    std::array<std::string_view, kCount> words;
    for (size_t i = 0; i < kCount; ++i) words[i] = table[i].text;
    return table[word(words)].value;
  }

  [[noreturn]] void refuse(std::string_view what_is_right) const;

 private:
  std::string key_;
  const nlohmann::ordered_json* json_;
};

}  // namespace pooltune
