#include "tuner/config/fields.h"

#include <fmt/core.h>

#include <algorithm>

#include "kernels/base/error.h"

namespace pooltune {
namespace {

constexpr auto kShapeKeys = std::to_array<std::string_view>({"n", "c", "d", "h", "w"});

ImageShape shape_from_list(const Value& list, Layout layout) {
  ImageShape shape{.layout = layout};
  if (list.size() < 3 || list.size() > 5) return shape;
  const i64 channel_axis = layout == Layout::channels_first ? 1 : list.size() - 1;
  shape.batch = list.item(0).integer(0);
  shape.channels = list.item(channel_axis).integer(0);
  for (i64 axis = 1; axis < list.size(); ++axis) {
    if (axis != channel_axis) shape.spatial.push_back(list.item(axis).integer(0));
  }
  return shape;
}

}  // namespace

std::optional<Value> Fields::find(std::string_view key) const {
  if (std::optional<Value> own = own_.member(key)) return own;
  if (!defaults_ || (!keys_.empty() && std::count(keys_.begin(), keys_.end(), key) == 0))
    return std::nullopt;
  return defaults_->member(key);
}

Value Fields::require(std::string_view key) const {
  std::optional<Value> value = find(key);
  if (!value) throw InputError("key \"{}\" is missing", key);
  return std::move(*value);
}

bool Fields::flag(std::string_view key, bool otherwise) const {
  const std::optional<Value> value = find(key);
  return value ? value->boolean() : otherwise;
}

i64 Fields::integer(std::string_view key, i64 least, i64 otherwise) const {
  const std::optional<Value> value = find(key);
  return value ? value->integer(least) : otherwise;
}

std::vector<i64> Fields::integers(std::string_view key, i64 count, i64 least,
                                  std::vector<i64> otherwise) const {
  if (const std::optional<Value> value = find(key)) return value->integers(count, least);
  otherwise.resize(count, otherwise.back());
  return otherwise;
}

// The last varies fastest.
std::vector<Value> Fields::swept_lists() const {
  std::vector<std::optional<Value>> candidates;
  if (const std::optional<Value> shape = find("shape"); shape && shape->is_object()) {
    for (const std::string_view key : kShapeKeys) candidates.push_back(shape->member(key));
    candidates.push_back(find("layout"));
  }
  candidates.push_back(find("dtype"));
  std::vector<Value> lists;
  for (const std::optional<Value>& value : candidates) {
    if (!value || !value->is_list()) continue;
    if (value->size() == 0) value->refuse("a value, or a list of at least one to sweep");
    lists.push_back(*value);
  }
  return lists;
}

double Fields::sweep_size() const {
  double size = 1;
  for (const Value& list : swept_lists()) size *= static_cast<double>(list.size());
  return size;
}

void Fields::select(i64 point) {
  const std::vector<Value> lists = swept_lists();
  for (auto list = lists.rbegin(); list != lists.rend(); ++list) {
    selection_[&list->json()] = point % list->size();
    point /= list->size();
  }
}

Value Fields::selected(const Value& value) const {
  const auto found = selection_.find(&value.json());
  return found == selection_.end() ? value : value.item(found->second);
}

DType Fields::dtype(bool takes_integers) const {
  const std::optional<Value> value = find("dtype");
  if (!value) return DType::f32;
  const DType dtype = selected(*value).choice(spellings::kDTypes);
  if (!takes_integers && !is_float(dtype))
    selected(*value).refuse("f32, f64, f16 or bf16 for this operator");
  return dtype;
}

Layout Fields::layout() const {
  const std::optional<Value> value = find("layout");
  if (!value) return Layout::channels_first;
  if (value->is_list() && !require("shape").is_object()) {
    value->refuse(
        R"(one layout, since shape is a list in that layout's order; to sweep layouts, give shape as {"n", "c", "h", "w"})");
  }
  return selected(*value).choice(spellings::kLayouts);
}

ImageShape Fields::shape(Layout layout, int least_rank, int most_rank) const {
  const Value value = require("shape");
  ImageShape shape{.layout = layout};
  if (value.is_object()) {
    value.expect_keys(kShapeKeys);
    const auto extent = [&](std::string_view key) {
      const std::optional<Value> member = value.member(key);
      if (!member)
        throw InputError("shape lacks \"{}\"; it needs n, c and then w, h w or d h w", key);
      return selected(*member).integer(0);
    };
    shape.batch = extent("n");
    shape.channels = extent("c");
    const size_t rank = value.member("d") ? 3 : (value.member("h") ? 2 : 1);
    for (const std::string_view key : std::span(kShapeKeys).last(rank))
      shape.spatial.push_back(extent(key));
  } else {
    shape = shape_from_list(value, layout);
  }
  if (shape.rank() < least_rank || shape.rank() > most_rank) {
    value.refuse(fmt::format("a list or an object with the batch, the channels and {} spatial axes",
                             least_rank == most_rank ? std::to_string(most_rank) : "1 to 3"));
  }
  // Refuses an overflowing size before any arithmetic is done on it.
  TensorSpec{DType::u8, image_shape(layout, shape.batch, shape.channels, shape.spatial)}.bytes();
  return shape;
}

}  // namespace pooltune
