#pragma once

#include "tuner/jobs/campaign.h"

namespace pooltune {

// The flag of `run` that names an operand's file.
struct FileFlag {
  Role role;
  const char* name;
  const char* help;
};

inline constexpr std::array<FileFlag, kRoleCount> kFileFlags{{
    {Role::input, "--input", "The input tensor; bf16 travels as f32"},
    {Role::offsets, "--lod", "sequence_pool's offsets, in place of the config's"},
    {Role::coordinates, "--coords", "bilinear_sample's coordinates"},
    {Role::boxes, "--rois", "roi_align's boxes"},
    {Role::output, "--output", nullptr},  // every command has it
    {Role::indices, "--indices", "Where to write the indices"},
}};

struct RunRequest {
  std::string config;
  std::string filter;
  std::vector<std::string> shapes;
  RunFiles files;  // that of the offsets replaces the config's
  std::string schedule;
  std::string database;
  DeviceOptions device;  // its backend may also be "reference"
};

// Computes one problem on the user's data. Throws InputError for bad files.
Result run_on_user_data(const RunRequest& request);

}  // namespace pooltune
