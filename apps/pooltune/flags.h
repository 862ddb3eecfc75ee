#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace pooltune {

// One command's flags. CLI11 takes ten seconds to compile, so only flags.cpp sees it. `name` is
// CLI11's: "-o,--output" for a flag, or a bare word for a positional argument.
class Flags {
 public:
  // Runs the command once all flags are read, and gives its exit code.
  using Action = std::function<int()>;

  // The whole program. Prints the help or a usage error itself.
  static int run(int argc, char** argv, const std::function<void(Flags)>& declare);

  // `action` is empty for a command that only groups others.
  Flags command(const std::string& name, const std::string& help, Action action = {});
  // Flags added through the result are listed under this heading; an empty one hides them.
  Flags group(const std::string& heading) const;

  void flag(const std::string& name, bool& value, const std::string& help);
  void text(const std::string& name, std::string& value, const std::string& kind,
            const std::string& help, bool required = false);
  void texts(const std::string& name, std::vector<std::string>& values, const std::string& kind,
             const std::string& help, bool required = false);
  void choice(const std::string& name, std::string& value, const std::vector<std::string>& choices,
              const std::string& help);
  void integer(const std::string& name, int& value, int least, int most, const std::string& help);
  void positive(const std::string& name, double& value, const std::string& kind,
                const std::string& help);

 private:
  Flags(CLI::App* app, Action* chosen, std::string heading)
      : app_(app), chosen_(chosen), heading_(std::move(heading)) {}

  CLI::App* app_;
  Action* chosen_;
  std::string heading_;
};

}  // namespace pooltune
