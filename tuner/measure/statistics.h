#pragma once

#include <span>
#include <vector>

namespace pooltune {

// Each takes at least one value.

// Interpolates between the two nearest values; `share` is from 0 to 1.
double quantile(std::vector<double> values, double share);
double median(std::vector<double> values);
// Half the distance between the quartiles, as a share of the median.
double spread(const std::vector<double>& values);
double geometric_mean(std::span<const double> values);

}  // namespace pooltune
