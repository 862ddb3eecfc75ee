#include "tuner/base/npy.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <fstream>

#include "kernels/base/error.h"
#include "kernels/base/files.h"
#include "kernels/reference/elements.h"

namespace pooltune::npy {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";

std::string type_of(DType dtype) {
  if (dtype == DType::bf16) return "f4";
  return fmt::format("{}{}", name_of(dtype)[0], size_of(dtype));
}

i64 item_size(const std::string& type) { return type[1] - '0'; }

std::string numpy_name(const std::string& type) {
  return fmt::format("{}{}", type[0] == 'f' ? "float" : (type[0] == 'i' ? "int" : "uint"),
                     8 * item_size(type));
}

// The buffer grows only as the data arrives, so a header cannot make us allocate what is not there.
std::vector<std::byte> read_bytes(std::istream& stream, i64 count, std::string_view what) {
  std::vector<std::byte> bytes;
  while (std::ssize(bytes) < count) {
    const i64 size = std::ssize(bytes);
    const i64 more =
        std::min(count - size, std::max<i64>({size, 1 << 16, stream.rdbuf()->in_avail()}));
    bytes.resize(size + more);
    if (!stream.read(reinterpret_cast<char*>(&bytes[size]), more)) {
      throw InputError("it is truncated: its {} should have {} bytes, but has {}", what, count,
                       size + stream.gcount());
    }
  }
  return bytes;
}

std::string read_header(std::istream& stream) {
  std::string start(kMagic.size() + 2, '\0');
  stream.read(start.data(), std::ssize(start));
  if (start.starts_with("PK"))
    throw InputError("it is a .npz archive; save one array with numpy.save");
  if (!stream || !start.starts_with(kMagic))
    throw InputError("it is not a .npy file; save it with numpy.save");
  const int version = static_cast<unsigned char>(start[kMagic.size()]);
  if (version < 1 || version > 3)
    throw InputError("it is in .npy version {}; 1 to 3 are known", version);
  const std::vector<std::byte> length_bytes =
      read_bytes(stream, version == 1 ? 2 : 4, "header length");
  std::uint32_t length = 0;
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  if (length > 1 << 16)
    throw InputError("its header has {} bytes, which no plain array's has", length);
  std::string header;
  for (const std::byte letter : read_bytes(stream, length, "header")) {
    if (letter != std::byte{' '})
      header += letter == std::byte{'"'} ? '\'' : static_cast<char>(letter);
  }
  return header;
}

// The header's text from the value of `key` on.
std::string_view value_of(std::string_view header, std::string_view key) {
  const std::string label = fmt::format("'{}':", key);
  const size_t found = header.find(label);
  if (found == std::string_view::npos) throw InputError("its header lacks '{}'", key);
  return header.substr(found + label.size());
}

std::vector<i64> parse_shape(std::string_view text) {
  std::vector<i64> shape;
  if (text.starts_with('(')) {
    text.remove_prefix(1);
    for (i64 extent = 0; shape.size() < 64 && !text.starts_with(')');) {
      const auto [end, fault] = std::from_chars(text.begin(), text.end(), extent);
      if (fault != std::errc{} || extent < 0) break;
      shape.push_back(extent);
      text = {end, text.end()};
      if (text.starts_with(',')) text.remove_prefix(1);
    }
    if (text.starts_with(')')) return shape;
  }
  throw InputError("its header's shape is not a tuple of sizes");
}

void make_row_major(Array& array) {
  const i64 size = item_size(array.type);
  const std::vector<std::byte> columns = array.data;
  std::vector<i64> pitch{size};
  for (const i64 extent : array.shape) pitch.push_back(pitch.back() * extent);
  std::vector<i64> place(array.shape.size());
  for (i64 to = 0, from = 0; to < std::ssize(columns); to += size) {
    std::memcpy(&array.data[to], &columns[from], size);
    for (size_t axis = place.size(); axis-- > 0;) {
      from += pitch[axis];
      if (++place[axis] < array.shape[axis]) break;
      place[axis] = 0;
      from -= pitch[axis + 1];
    }
  }
}

std::vector<std::byte> convert(const std::vector<std::byte>& data, DType from, DType to) {
  const i64 count = std::ssize(data) / size_of(from);
  std::vector<std::byte> converted(count * size_of(to));
  for (i64 i = 0; i < count; ++i) {
    reference::store_element(to, converted.data(), i,
                             reference::load_element(from, data.data(), i));
  }
  return converted;
}

template <class Use>
auto with_array(const std::string& path, const Use& use) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError("cannot read {}: {}", path, std::strerror(errno));
  try {
    return use(read(file));
  } catch (const InputError& error) {
    throw InputError("{}: {}", path, error.what());
  }
}

}  // namespace

Array read(std::istream& stream) {
  const std::string header = read_header(stream);
  const std::string_view descr = value_of(header, "descr");
  const auto is_one_of = [&](size_t at, std::string_view letters) {
    return letters.find(descr[at]) != std::string_view::npos;
  };
  if (descr.size() < 5 || descr[0] != '\'' || !is_one_of(1, "<>|=") || !is_one_of(2, "fiu") ||
      !is_one_of(3, "1248") || descr[4] != '\'') {
    throw InputError("its dtype {:.20} is not a plain float or integer type",
                     descr.substr(0, descr.find(',')));
  }
  Array array{std::string(descr.substr(2, 2)), parse_shape(value_of(header, "shape"))};
  const i64 size = item_size(array.type);
  std::vector<i64> byte_shape = array.shape;
  byte_shape.push_back(size);
  array.data = read_bytes(stream, TensorSpec{DType::u8, byte_shape}.bytes(), "data");
  if (stream.peek() != std::istream::traits_type::eof()) {
    throw InputError("it goes on after its data; it should hold one array");
  }
  if (descr[1] == '>') {
    for (auto item = array.data.begin(); item != array.data.end(); item += size)
      std::reverse(item, item + size);
  }
  const std::string_view order = value_of(header, "fortran_order");
  if (order.starts_with("True")) {
    make_row_major(array);
  } else if (!order.starts_with("False")) {
    throw InputError("its header's fortran_order is neither True nor False");
  }
  return array;
}

std::vector<std::byte> read_tensor(const std::string& path, const TensorSpec& wanted) {
  return with_array(path, [&](Array array) {
    const std::string type = type_of(wanted.dtype);
    if (array.type != type) {
      throw InputError(
          "its dtype is {0} ('{1}'), but the problem needs {2} ({3}); convert it with "
          ".astype('{2}')",
          numpy_name(array.type), array.type, numpy_name(type), name_of(wanted.dtype));
    }
    if (array.shape != wanted.shape) {
      throw InputError("its shape is [{}], but the problem needs [{}]",
                       fmt::join(array.shape, ", "), fmt::join(wanted.shape, ", "));
    }
    return wanted.dtype == DType::bf16 ? convert(array.data, DType::f32, DType::bf16)
                                       : std::move(array.data);
  });
}

std::vector<i64> read_integers(const std::string& path) {
  return with_array(path, [](const Array& array) {
    if (array.type[0] == 'f' || array.shape.size() != 1) {
      throw InputError("it holds {} of shape [{}], but should be one row of integers",
                       numpy_name(array.type), fmt::join(array.shape, ", "));
    }
    const i64 size = item_size(array.type);
    const i64 unused_bits = array.type[0] == 'i' ? 64 - 8 * size : 0;
    std::vector<i64> values(array.shape[0]);
    for (i64 i = 0; i < array.shape[0]; ++i) {
      std::memcpy(&values[i], &array.data[i * size], size);
      values[i] = values[i] << unused_bits >> unused_bits;
      if (array.type == "u8" && values[i] < 0)
        throw InputError("element {} does not fit 63 bits", i);
    }
    return values;
  });
}

void write_tensor(const std::string& path, const TensorSpec& tensor,
                  const std::vector<std::byte>& data) {
  if (tensor.dtype == DType::bf16) {
    return write_tensor(path, {DType::f32, tensor.shape}, convert(data, DType::bf16, DType::f32));
  }
  std::string header = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({},), }}",
                                   size_of(tensor.dtype) == 1 ? '|' : '<', type_of(tensor.dtype),
                                   fmt::join(tensor.shape, ", "));
  constexpr i64 kPreamble = 10;
  header.resize(round_up(kPreamble + std::ssize(header) + 1, 64) - kPreamble, ' ');
  header.back() = '\n';
  const std::string version_and_length{1, 0, static_cast<char>(header.size() % 256),
                                       static_cast<char>(header.size() / 256)};
  write_file(path, {kMagic,
                    version_and_length,
                    header,
                    {reinterpret_cast<const char*>(data.data()), data.size()}});
}

}  // namespace pooltune::npy
