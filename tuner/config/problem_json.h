#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "kernels/problem/problem.h"

namespace pooltune {

// The problem as a config of its own. Equal problems give equal configs.
nlohmann::ordered_json to_config(const Problem& problem);
std::string to_config_text(const Problem& problem);

// What the database files a problem under: its config, but for sequences only their number and
// typical length, since the offsets are run-time data.
std::string key_of(const Problem& problem);

// A name made of the parameters, for a problem that was given none.
std::string generated_name(const Problem& problem);

}  // namespace pooltune
