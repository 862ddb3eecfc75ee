#include "kernels/base/error.h"
#include "tuner/config/config.h"
#include "tuner/config/operators.h"

namespace pooltune {
namespace {

Offsets offsets_from_lengths(const Value& lengths) {
  if (lengths.is_object()) {
    lengths.expect_keys(std::to_array<std::string_view>({"count", "min", "max", "seed"}));
    const Fields fields(lengths, std::nullopt);
    const i64 least = fields.require("min").integer(0);
    return Offsets(UniformLengths{fields.require("count").integer(0, kMaxSequences), least,
                                  fields.require("max").integer(least),
                                  static_cast<u64>(fields.integer("seed", 0, 0))});
  }
  if (!lengths.is_list()) lengths.refuse(R"(a list, or {"count", "min", "max", "seed"})");
  std::vector<i64> offsets{0};
  for (i64 i = 0; i < lengths.size(); ++i) {
    offsets.push_back(offsets.back() +
                      lengths.item(i).integer(0, std::numeric_limits<i64>::max() - offsets.back()));
  }
  return Offsets(std::move(offsets));
}

Offsets read_offsets(const Fields& fields) {
  const bool has_own = fields.find_own("lod") || fields.find_own("lengths");
  const std::optional<Value> lod = has_own ? fields.find_own("lod") : fields.find("lod");
  const std::optional<Value> lengths =
      has_own ? fields.find_own("lengths") : fields.find("lengths");
  if (lod && lengths) throw InputError("lod and lengths contradict each other; give one of them");
  if (lengths) return offsets_from_lengths(*lengths);
  if (!lod) throw InputError("the sequences are missing; give lod or lengths");
  if (!lod->is_list()) lod->refuse("a list of offsets");
  return Offsets(lod->integers(lod->size(), 0));
}

Problem read_sequence_pool(const Fields& fields) {
  SequenceProblem problem{.reduce = fields.require("reduce").choice(spellings::kSequenceReductions),
                          .dtype = fields.dtype(false),
                          .width = fields.require("width").integer(0),
                          .offsets = read_offsets(fields)};
  if (const std::optional<Value> pad = fields.find("pad_value"))
    problem.pad_value = pad->any_number();
  const DType index_dtype = fields.choice("index_dtype", spellings::kIndexDTypes, DType::i64);
  if (!fields.flag("indices")) return problem;
  if (problem.reduce == SequenceReduction::max || problem.reduce == SequenceReduction::min) {
    problem.indices = true;
    problem.index_dtype = index_dtype;
  } else if (fields.find_own("indices")) {
    throw InputError("indices contradicts reduce; it goes only with max or min");
  }
  return problem;
}

}  // namespace

std::vector<Operator> sequence_operators() {
  return {{"sequence_pool",
           {"reduce", "width", "lod", "lengths", "pad_value", "indices", "index_dtype"},
           read_sequence_pool}};
}

}  // namespace pooltune
