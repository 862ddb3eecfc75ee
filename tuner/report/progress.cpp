#include "tuner/report/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <utility>

#include "tuner/base/units.h"
#include "tuner/report/table.h"

namespace pooltune {
namespace {

bool is_terminal(int descriptor) {
  const char* kind = std::getenv("TERM");
  return isatty(descriptor) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

}  // namespace

bool wants_colour(int descriptor) {
  return is_terminal(descriptor) && std::getenv("NO_COLOR") == nullptr;
}

Progress::Progress(i64 steps, double weight)
    : is_terminal_(is_terminal(STDERR_FILENO)), steps_(steps), weight_(weight) {}

Progress::~Progress() { erase(); }

void Progress::begin_step(const std::string& label, double weight) {
  done_ += std::exchange(current_, weight);
  label_ = printable(label);
  ++step_;
  if (!is_terminal_) std::cerr << fmt::format("[{}/{}] {}\n", step_, steps_, label_);
  draw();
}

void Progress::say(const std::string& message) const {
  erase();
  std::cerr << fmt::format("pooltune: {}\n", printable(message));
  draw();
}

void Progress::draw() const {
  if (!is_terminal_ || step_ == 0) return;
  constexpr int kWidth = 20;
  const double share = std::min(done_ / weight_, 1.0);
  std::string bar;
  for (int i = 0; i < kWidth; ++i) bar += i < share * kWidth - 0.5 ? "█" : "░";
  const std::string left =
      share > 0 ? format_duration(clock_.seconds() * (1 - share) / share) + " left  " : "";
  // Line wrapping is off meanwhile, or a narrow terminal would keep every state of the bar.
  std::cerr << fmt::format("\r\x1b[?7l{} {}/{}  {}{:.60}\x1b[K\x1b[?7h", bar, step_, steps_, left,
                           label_);
}

void Progress::erase() const {
  if (is_terminal_) std::cerr << "\r\x1b[K";
}

}  // namespace pooltune
