#pragma once

#include "tuner/jobs/campaign.h"

namespace pooltune {

struct RunRequest {
  std::string config;
  std::string filter;
  std::vector<std::string> shapes;
  std::string input;
  std::string output;
  std::string indices;
  std::string coords;
  std::string rois;
  std::string lod;
  std::string schedule;
  std::string database;
  DeviceOptions device;  // its backend may also be "reference"
};

// Computes one problem on the user's data. Throws InputError for bad files.
Result run_on_user_data(const RunRequest& request);

}  // namespace pooltune
