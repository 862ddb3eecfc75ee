#include "tuner/config/json.h"

#include <algorithm>

#include "kernels/base/error.h"

namespace pooltune {
namespace {

constexpr size_t kMaxNesting = 32;
// Adding a key to a Json object takes time in proportion to those it has.
constexpr size_t kMaxKeys = 256;

// Refuses what the library would accept, before any of it is built in memory.
class Inspector : public Json::json_sax_t {
 public:
  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool string(string_t& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool start_object(size_t /*size*/) override { return enter(); }
  bool start_array(size_t /*size*/) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool key(string_t& name) override {
    std::vector<std::string>& keys = open_.back();
    if (std::count(keys.begin(), keys.end(), name) > 0) {
      throw InputError("key \"{:.60}\" is repeated in one object; keep one of the two", name);
    }
    if (keys.size() == kMaxKeys) throw InputError("an object has more than {} keys", kMaxKeys);
    keys.push_back(name);
    return true;
  }

  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    const std::string_view message = error.what();
    throw InputError("not valid JSON in UTF-8: {:.300}", message.substr(message.find("] ") + 2));
  }

 private:
  bool enter() {
    if (open_.size() == kMaxNesting)
      throw InputError("nesting is deeper than the limit of {} levels", kMaxNesting);
    open_.emplace_back();
    return true;
  }

  bool leave() {
    open_.pop_back();
    return true;
  }

  std::vector<std::vector<std::string>> open_;
};

}  // namespace

Json parse_json(std::string_view text) {
  Inspector inspector;
  Json::sax_parse(text, &inspector, Json::input_format_t::json, /*strict=*/true,
                  /*ignore_comments=*/true);
  return Json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
}

std::string json_text(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace pooltune
