#pragma once

#include <set>

#include "tuner/import/imported.h"

// Other programs' descriptions of pooling layers. All throw InputError for a file that is not
// valid.
namespace pooltune {

// The --shape flags, which fix a model's tensors by name.
class GivenShapes {
 public:
  // Each is "NAME=1x3x640x640".
  explicit GivenShapes(const std::vector<std::string>& flags);

  // Null if none was given for the tensor. Marks the name as one that a model has.
  const std::vector<i64>* claim(const std::string& tensor);
  bool is_empty() const { return shapes_.empty(); }
  // For the message about a name that no model has.
  void note_input(const std::string& name) { inputs_.insert(name); }
  void check_all_claimed() const;

 private:
  std::map<std::string, std::vector<i64>> shapes_;
  std::set<std::string> claimed_;
  std::set<std::string> inputs_;
};

// A config or a model, whole. A model may be larger than a config.
std::string read_problem_file(const std::string& file);
bool is_onnx(const std::string& file, std::string_view content);

// Tells the format by the content. Errors name the file.
Imported import_any(const std::string& file, std::string_view content, GivenShapes& shapes);

Imported import_onnx(const std::string& file, std::string_view content, GivenShapes& shapes);
Imported import_benchdnn(const std::string& file, std::string_view content);
Imported import_miopen(const std::string& file, std::string_view content);
bool has_miopen_commands(std::string_view content);

}  // namespace pooltune
