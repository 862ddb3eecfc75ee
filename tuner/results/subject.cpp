#include "tuner/results/subject.h"

#include <fmt/format.h>
#include <algorithm>

#include "kernels/base/error.h"
#include "tuner/config/config.h"
#include "tuner/config/fields.h"
#include "tuner/config/json.h"
#include "tuner/config/problem_json.h"
#include "tuner/config/spellings.h"

namespace pooltune {

ProblemText::ProblemText(const Problem& problem) : ProblemText(to_config_text(problem)) {}

ProblemText::ProblemText(std::string json) : config(std::move(json)) {
  const Json parsed = Json::parse(config, nullptr, /*allow_exceptions=*/false);
  if (!parsed.is_object()) throw InputError("its problem is no JSON object");
  const Fields fields(Value("", parsed), std::nullopt);
  op = fields.require("op").text();
  dtype = fields.find("dtype") ? fields.require("dtype").text() : "f32";
  const std::optional<Value> extents =
      fields.find("shape") ? fields.find("shape") : fields.find("width");
  for (i64 i = 0; extents && i < extents->size(); ++i)
    shape += fmt::format("{}{}", i > 0 ? "x" : "", extents->item(i).integer(0));
  if (const auto format = fields.find("data_format"))
    layout = name_of(format->choice(spellings::kLayouts));
  if (const auto own = fields.find("layout")) layout = own->text();
  if (layout.empty() || !extents) return;
  const std::string spatial = std::string("dhw").substr(5 - std::clamp<i64>(extents->size(), 3, 5));
  short_layout = layout == "channels_first" ? "nc" + spatial : "n" + spatial + "c";
}

Problem ProblemText::read() const { return read_problem(Json::parse(config)); }

std::string Subject::label() const {
  return fmt::format("{} {} {} on {}", name,
                     problem.layout.empty() ? "sequences" : problem.short_layout, problem.dtype,
                     scope.backend);
}

}  // namespace pooltune
