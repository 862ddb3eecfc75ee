#include <fmt/format.h>

#include <numeric>

#include "kernels/base/error.h"
#include "tuner/config/json.h"
#include "tuner/config/suggestion.h"
#include "tuner/import/import.h"
#include "tuner/import/words.h"

namespace pooltune {
namespace {

struct Flag {
  std::string_view letter;
  std::string_view name;
  std::string_view preset;
};

// The driver's flags that shape the problem. Older releases give the tensor as -n -c -D -H -W, and
// newer ones as --input, for which they use -W.
constexpr auto kFlags = std::to_array<Flag>({{"-n", "--batchsize", "100"},
                                             {"-c", "--in_channels", "3"},
                                             {"-D", "--in_d", "1"},
                                             {"-H", "--in_h", "32"},
                                             {"-W", "--in_w", "32"},
                                             {"-d", "--spatial_dim", "2"},
                                             {"", "--input", ""},
                                             {"-Z", "--win_d", "3"},
                                             {"-y", "--win_h", "3"},
                                             {"-x", "--win_w", "3"},
                                             {"-s", "--pool_stride_d", "1"},
                                             {"-v", "--pool_stride_h", "1"},
                                             {"-u", "--pool_stride_w", "1"},
                                             {"-o", "--pad_d", "0"},
                                             {"-p", "--pad_h", "0"},
                                             {"-q", "--pad_w", "0"},
                                             {"-m", "--mode", "max"},
                                             {"-z", "--pad_mode", "default"},
                                             {"-F", "--forw", "0"}});

// Those for timing, checking, and the backward pass.
const std::set<std::string_view> kIgnoredFlags{
    "-M", "--index_position", "-I",       "--index_type", "-r", "--pad_val", "-i", "--iter",
    "-V", "--verify",         "-t",       "--time",       "-w", "--wall",    "-P", "--print",
    "-O", "--output",         "--dinput", "--doutput"};

class Command {
 public:
  explicit Command(std::span<const std::string> arguments) {
    for (const Flag& flag : kFlags) values_[flag.name] = flag.preset;
    for (size_t i = 0; i < arguments.size(); i += 2) {
      const std::string& word = arguments[i];
      const auto* flag = std::find_if(kFlags.begin(), kFlags.end(), [&](const Flag& each) {
        return word == each.letter || word == each.name;
      });
      if (flag == kFlags.end() && !kIgnoredFlags.contains(word))
        throw InputError("\"{:.60}\" is not a flag of MIOpenDriver's pooling", word);
      if (i + 1 == arguments.size()) throw InputError("{} lacks its value", word);
      if (flag == kFlags.end()) continue;
      const bool is_tensor = word == "-W" && arguments[i + 1].find('x') != std::string::npos;
      values_[is_tensor ? "--input" : flag->name] = arguments[i + 1];
    }
  }

  const std::string& text(std::string_view flag) const { return values_.at(flag); }
  i64 number(std::string_view flag) const { return whole_number(text(flag), flag); }

  std::vector<i64> per_axis(std::string_view stem, size_t rank) const {
    std::vector<i64> numbers;
    for (const char axis : std::string_view("dhw").substr(3 - rank))
      numbers.push_back(number(fmt::format("{}_{}", stem, axis)));
    return numbers;
  }

 private:
  std::map<std::string_view, std::string> values_;
};

struct Tensor {
  std::vector<i64> extents;      // batch, channels, and the spatial axes, whatever the layout
  std::optional<Layout> layout;  // none if it is not dense in either of ours
};

bool is_dense(const std::vector<i64>& extents, const std::vector<i64>& strides, Layout layout) {
  std::vector<i64> spatial(extents.size() - 2);
  std::iota(spatial.begin(), spatial.end(), 2);
  const std::vector<i64> order = image_shape(layout, 0, 1, spatial);
  double expected = 1;
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    if (extents[*axis] > 1 && static_cast<double>(strides[*axis]) != expected) return false;
    expected *= static_cast<double>(extents[*axis]);
  }
  return true;
}

// --input is "1x64x56x56", and may go on with ",NHWC" or with the strides.
Tensor tensor_of(const Command& command) {
  if (command.text("--input").empty()) {
    const size_t rank = command.number("--spatial_dim") == 3 ? 3 : 2;
    return {image_shape(Layout::channels_first, command.number("--batchsize"),
                        command.number("--in_channels"), command.per_axis("--in", rank)),
            Layout::channels_first};
  }
  const std::vector<std::string> parts = split(command.text("--input"), ',');
  const std::vector<i64> extents = extents_of(parts[0], "--input");
  if (extents.size() != 4 && extents.size() != 5)
    throw InputError("--input has {} axes; it must have 4 or 5", extents.size());
  const std::string order = parts.size() > 1 ? lower_case(parts[1]) : "nchw";
  if (order == "nchw" || order == "ncdhw") return {extents, Layout::channels_first};
  if (order == "nhwc" || order == "ndhwc") return {extents, Layout::channels_last};
  if (order.find_first_of("0123456789") != 0) return {extents};
  const std::vector<i64> strides = extents_of(order, "--input");
  if (strides.size() != extents.size()) throw InputError("--input needs one stride per axis");
  for (const Layout layout : {Layout::channels_first, Layout::channels_last}) {
    if (is_dense(extents, strides, layout)) return {extents, layout};
  }
  return {extents};
}

void add_command(Imported& imported, const std::string& place, std::span<const std::string> words) {
  const Command command(words.subspan(1));
  if (command.number("--forw") == 2) return imported.skip(place, "it is the backward pass");
  const Tensor tensor = tensor_of(command);
  if (!tensor.layout) return imported.skip(place, "its input is not a dense NCHW or NHWC tensor");
  const std::vector<i64> spatial(tensor.extents.begin() + 2, tensor.extents.end());
  const std::string& mode = command.text("--mode");
  if (mode != "max" && mode != "avg" && mode != "avg_in")
    throw InputError("--mode is \"{:.60}\"; it must be max, avg or avg_in", mode);
  const std::string type = words[0].substr(4);  // of poolfp16 or poolbfp16
  Json config{{"op", mode == "max" ? "max_pool" : "avg_pool"},
              {"shape", image_shape(*tensor.layout, tensor.extents[0], tensor.extents[1], spatial)},
              {"layout", name_of(*tensor.layout)},
              {"dtype", type.empty() ? "f32" : (type == "bfp16" ? "bf16" : type)},
              {"kernel", command.per_axis("--win", spatial.size())},
              {"stride", command.per_axis("--pool_stride", spatial.size())},
              {"padding", command.per_axis("--pad", spatial.size())}};
  if (command.text("--pad_mode") != "default") config["padding"] = command.text("--pad_mode");
  if (mode == "avg_in") config["count_include_pad"] = true;
  imported.add(place, "", config);
}

// The driver's operation and its flags; none if the line is other output in a log.
std::span<const std::string> command_in(std::span<const std::string> words) {
  if (words[0].starts_with("pool")) return words;
  const auto driver = std::find_if(words.begin(), words.end(), [](const std::string& word) {
    return word.ends_with("MIOpenDriver");
  });
  return {driver == words.end() ? driver : driver + 1, words.end()};
}

}  // namespace

bool has_miopen_commands(std::string_view content) {
  bool found = false;
  for_each_line(content, [&](const std::string&, const std::vector<std::string>& words) {
    found = found || !command_in(words).empty();
  });
  return found;
}

Imported import_miopen(const std::string& file, std::string_view content) {
  Imported imported(file, Imported::Repeats::counted);
  i64 others = 0;
  for_each_line(content, [&](const std::string& place, const std::vector<std::string>& words) {
    const std::span<const std::string> command = command_in(words);
    if (command.empty()) return;
    if (command[0].starts_with("pool")) return add_command(imported, place, command);
    ++others;
  });
  if (others > 0) imported.skip(fmt::format("{} of its commands", others), "not pooling");
  return imported;
}

}  // namespace pooltune
