#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

// The commands' JSON rows, as a person reads them: a table per device, and a summary.
namespace pooltune {

enum class ResultKind { tune, bench, verify, check, records, diff };

std::string result_tables(ResultKind kind, const nlohmann::ordered_json& rows, bool colour);

// One record, with its search and every trial.
std::string record_details(const nlohmann::ordered_json& row, bool colour);

// "nchw", "nwc"; empty for sequences.
std::string short_layout(const nlohmann::ordered_json& row);
// "stem nhwc f32 on cpu".
std::string task_label(const nlohmann::ordered_json& row);
// "1x64x112x112"; for sequences, the width.
std::string short_shape(const nlohmann::ordered_json& row);
// A number from a row, or "-" if it is absent.
std::string number_text(const nlohmann::ordered_json& row, const char* key);

}  // namespace pooltune
