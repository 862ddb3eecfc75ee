#pragma once

#include <istream>
#include <string>
#include <vector>

#include "kernels/problem/tensor.h"

// NumPy's .npy files, in all three versions. Every fault is an InputError that names its cause.
namespace pooltune::npy {

struct Array {
  std::string type;  // as NumPy abbreviates it: "f4", "i8", "u1"
  std::vector<i64> shape;
  std::vector<std::byte> data;  // row-major and in the host's byte order, however it was saved
};

Array read(std::istream& stream);

// The data of a file that must hold exactly this tensor. bf16 travels as f32, and is rounded.
std::vector<std::byte> read_tensor(const std::string& path, const TensorSpec& wanted);

// A one-dimensional array of any integer type.
std::vector<i64> read_integers(const std::string& path);

void write_tensor(const std::string& path, const TensorSpec& tensor,
                  const std::vector<std::byte>& data);

}  // namespace pooltune::npy
