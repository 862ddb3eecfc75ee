#pragma once

#include <string>

namespace pooltune {

// Rounded to so many significant digits, so that JSON shows no more than was measured.
double round_to_digits(double value, int digits);
inline double to_microseconds(double seconds) { return round_to_digits(seconds * 1e6, 5); }

// Three significant digits and no exponent: 0.0123, 4.56, 789, 12345.
std::string format_number(double value);
// "1.50 GiB"
std::string format_bytes(double bytes);
// "45 s", "3 min 20 s"
std::string format_duration(double seconds);

}  // namespace pooltune
