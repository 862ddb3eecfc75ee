#pragma once

#include <array>
#include <string_view>

#include "kernels/problem/problem.h"

// How configs write each enumeration. The first spelling of a value is the one that we print.
namespace pooltune::spellings {

template <class Value>
struct Spelling {
  std::string_view text;
  Value value;
};

template <class Value, size_t kCount>
constexpr std::string_view text_of(const std::array<Spelling<Value>, kCount>& table, Value value) {
  for (const Spelling<Value>& spelling : table) {
    if (spelling.value == value) return spelling.text;
  }
  return {};
}

inline constexpr auto kDTypes = std::to_array<Spelling<DType>>({{"f32", DType::f32},
                                                                {"f64", DType::f64},
                                                                {"f16", DType::f16},
                                                                {"bf16", DType::bf16},
                                                                {"i8", DType::i8},
                                                                {"u8", DType::u8},
                                                                {"float32", DType::f32},
                                                                {"float64", DType::f64},
                                                                {"float16", DType::f16},
                                                                {"bfloat16", DType::bf16},
                                                                {"int8", DType::i8},
                                                                {"uint8", DType::u8},
                                                                {"fp32", DType::f32},
                                                                {"fp64", DType::f64},
                                                                {"fp16", DType::f16},
                                                                {"float", DType::f32},
                                                                {"double", DType::f64},
                                                                {"half", DType::f16}});

inline constexpr auto kIndexDTypes = std::to_array<Spelling<DType>>({{"i64", DType::i64},
                                                                     {"i32", DType::i32},
                                                                     {"u8", DType::u8},
                                                                     {"int64", DType::i64},
                                                                     {"int32", DType::i32},
                                                                     {"uint8", DType::u8}});

inline constexpr auto kLayouts =
    std::to_array<Spelling<Layout>>({{"channels_first", Layout::channels_first},
                                     {"channels_last", Layout::channels_last},
                                     {"ncw", Layout::channels_first},
                                     {"nchw", Layout::channels_first},
                                     {"ncdhw", Layout::channels_first},
                                     {"nwc", Layout::channels_last},
                                     {"nhwc", Layout::channels_last},
                                     {"ndhwc", Layout::channels_last}});

inline constexpr auto kWindowOps = std::to_array<Spelling<WindowOp>>(
    {{"max_pool", WindowOp::max}, {"avg_pool", WindowOp::average}, {"lp_pool", WindowOp::lp}});

inline constexpr auto kIndexKinds =
    std::to_array<Spelling<IndexKind>>({{"plane", IndexKind::plane},
                                        {"window", IndexKind::window},
                                        {"tensor", IndexKind::tensor},
                                        {"tensor_column_major", IndexKind::tensor_column_major},
                                        {"true", IndexKind::plane},
                                        {"false", IndexKind::none}});

inline constexpr auto kRoundings = std::to_array<Spelling<Rounding>>(
    {{"half_even", Rounding::half_even}, {"half_away", Rounding::half_away}});

inline constexpr auto kCeilModes = std::to_array<Spelling<CeilMode>>(
    {{"false", CeilMode::floor}, {"true", CeilMode::ceil}, {"keep", CeilMode::keep}});

inline constexpr auto kCountings = std::to_array<Spelling<Counting>>(
    {{"false", Counting::input}, {"true", Counting::padded}, {"full", Counting::full}});

inline constexpr auto kSequenceReductions =
    std::to_array<Spelling<SequenceReduction>>({{"sum", SequenceReduction::sum},
                                                {"average", SequenceReduction::average},
                                                {"sqrt", SequenceReduction::sqrt},
                                                {"max", SequenceReduction::max},
                                                {"min", SequenceReduction::min},
                                                {"first", SequenceReduction::first},
                                                {"last", SequenceReduction::last}});

inline constexpr auto kRoiReductions = std::to_array<Spelling<RoiReduction>>(
    {{"average", RoiReduction::average}, {"max", RoiReduction::max}});

}  // namespace pooltune::spellings
