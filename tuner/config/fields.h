#pragma once

#include <map>

#include "tuner/config/value.h"

namespace pooltune {

// The tensor that `shape` and `layout` describe.
struct ImageShape {
  Layout layout = Layout::channels_first;
  i64 batch = 1;
  i64 channels = 1;
  std::vector<i64> spatial;

  int rank() const { return static_cast<int>(spatial.size()); }
};

// One problem's keys: its own, then the config's defaults, at one point of its sweep.
class Fields {
 public:
  Fields(Value own, std::optional<Value> defaults)
      : own_(std::move(own)), defaults_(std::move(defaults)) {}

  // A default is seen only if the operator has that key.
  void restrict_defaults(std::span<const std::string_view> keys) { keys_ = keys; }

  std::optional<Value> find(std::string_view key) const;
  Value require(std::string_view key) const;
  // Set by the problem itself, not by a default.
  std::optional<Value> find_own(std::string_view key) const { return own_.member(key); }

  bool flag(std::string_view key, bool otherwise = false) const;
  i64 integer(std::string_view key, i64 least, i64 otherwise) const;
  std::vector<i64> integers(std::string_view key, i64 count, i64 least,
                            std::vector<i64> otherwise) const;

  template <class Enum, size_t kCount>
  Enum choice(std::string_view key, const std::array<spellings::Spelling<Enum>, kCount>& table,
              Enum otherwise) const {
    const std::optional<Value> value = find(key);
    return value ? value->choice(table) : otherwise;
  }

  // How many problems the lists in dtype, layout and shape make; a double, as it may be huge.
  double sweep_size() const;
  // Moves to that point of the sweep.
  void select(i64 point);

  DType dtype(bool takes_integers) const;
  Layout layout() const;
  // With `least_rank` to `most_rank` spatial axes.
  ImageShape shape(Layout layout, int least_rank, int most_rank) const;

 private:
  std::vector<Value> swept_lists() const;
  Value selected(const Value& value) const;

  Value own_;
  std::optional<Value> defaults_;
  std::span<const std::string_view> keys_;
  std::map<const void*, i64> selection_;  // by the address of each swept list
};

}  // namespace pooltune
