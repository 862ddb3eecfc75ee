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
// Of all pairs of one value from each: the median of a ÷ b, and the share in which a is less.
// Unlike the ratio of two medians, they hold where a machine swings between speeds.
double pairwise_ratio(std::span<const double> a, std::span<const double> b);
double share_of_wins(std::span<const double> a, std::span<const double> b);

double geometric_mean(std::span<const double> values);

}  // namespace pooltune
