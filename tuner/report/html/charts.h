#pragma once

#include <map>
#include <span>
#include <string>

// The plots of a device's table. Each row is a small SVG on a scale that its column shares.
namespace pooltune::html {

// Ratios along a logarithmic axis, from one power of two to another, with 1 among them.
class Scale {
 public:
  static constexpr double kWidth = 250;

  explicit Scale(std::span<const double> ratios);

  double x(double ratio) const;
  // The labels, for the column's head.
  std::string axis() const;
  std::string grid(double height) const;

 private:
  int low_ = 0;
  int high_ = 1;
  int step_ = 1;
};

// A bar from 1 to the time over the floor.
std::string floor_bar(const Scale& scale, double ratio);

// How many times faster the winner is than each rival. `rivals` numbers their marks.
std::string rival_marks(const Scale& scale, const std::map<std::string, double>& speed_ups,
                        std::span<const std::string> rivals);
std::string rival_symbol(size_t rival);

// How many problems lie how far from the floor.
std::string floor_histogram(std::span<const double> ratios);

}  // namespace pooltune::html
