#include "tuner/import/import.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>

#include "kernels/base/error.h"
#include "kernels/base/files.h"
#include "tuner/config/suggestion.h"
#include "tuner/import/words.h"

namespace pooltune {
namespace {

// Protocol Buffers' own limit. Larger models keep their weights in other files.
constexpr i64 kMaxModelBytes = (i64{1} << 31) - 1;

bool has_onnx_name(const std::string& file) { return lower_case(file).ends_with(".onnx"); }

}  // namespace

GivenShapes::GivenShapes(const std::vector<std::string>& flags) {
  for (const std::string& flag : flags) {
    const size_t equals = flag.rfind('=');
    if (equals == std::string::npos || equals == 0)
      throw InputError("--shape is \"{}\"; it must be like NAME=1x3x640x640", flag);
    const std::string name = flag.substr(0, equals);
    if (!shapes_.emplace(name, extents_of(flag.substr(equals + 1), "--shape " + flag)).second)
      throw InputError("--shape is given twice for \"{}\"; keep one of the two", name);
  }
}

const std::vector<i64>* GivenShapes::claim(const std::string& tensor) {
  const auto found = shapes_.find(tensor);
  if (found == shapes_.end()) return nullptr;
  claimed_.insert(tensor);
  return &found->second;
}

void GivenShapes::check_all_claimed() const {
  for (const auto& [name, shape] : shapes_) {
    if (claimed_.contains(name)) continue;
    if (inputs_.empty()) throw InputError("--shape {} goes only with an ONNX model", name);
    throw InputError("--shape names \"{}\", but no model has such a tensor; the inputs are {:.300}",
                     name, fmt::to_string(fmt::join(inputs_, ", ")));
  }
}

std::string read_problem_file(const std::string& file) {
  if (!has_onnx_name(file)) return read_file(file, kMaxConfigBytes);
  std::error_code error;
  if (std::filesystem::file_size(file, error) > kMaxModelBytes && !error)
    throw InputError("{}: it is larger than ONNX's limit of 2 GiB; store its weights apart", file);
  return read_file(file, kMaxModelBytes);
}

// A model starts with the tag of its IR version, which is a control character in text.
bool is_onnx(const std::string& file, std::string_view content) {
  return has_onnx_name(file) || content.starts_with('\x08');
}

Imported import_any(const std::string& file, std::string_view content, GivenShapes& shapes) {
  try {
    if (is_onnx(file, content)) return import_onnx(file, content, shapes);
    if (has_miopen_commands(content)) return import_miopen(file, content);
    return import_benchdnn(file, content);
  } catch (const InputError& error) {
    throw InputError("{}: {}", file, error.what());
  }
}

}  // namespace pooltune
