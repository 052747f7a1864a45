#include "cli/console.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "io/separators.hpp"

namespace eddyline::cli {
namespace {

constexpr std::string_view kClearLine = "\r\033[K";

bool is_silent = false;

void put(std::string_view text) {
  if (!is_silent) std::fwrite(text.data(), 1, text.size(), stderr);
}

}  // namespace

void fall_silent() { is_silent = true; }

void note(std::string_view line) { put(fmt::format("{}\n", line)); }

void warn(std::span<const std::string> warnings) {
  for (const auto& warning : warnings) note("warning: " + warning);
}

void report_error(std::string_view message) { note(fmt::format("error: {}", message)); }

std::string entry(std::string_view label, std::string_view value) {
  return fmt::format("{:<16} {}\n", label, value);
}

std::string describe_speed(double mlups) { return fmt::format("{:.{}f} MLUPS", mlups, mlups < 1 ? 3 : 1); }

ProgressLine::ProgressLine()
    : on_terminal_(isatty(STDERR_FILENO) != 0), next_seconds_(on_terminal_ ? 0.2 : 2) {}

ProgressLine::~ProgressLine() {
  if (on_terminal_) put(kClearLine);
}

void ProgressLine::show(const Progress& progress) {
  const double seconds = std::chrono::duration<double>(Clock::now() - started_).count();
  if (seconds < next_seconds_) return;
  next_seconds_ = seconds + (on_terminal_ ? 0.2 : std::clamp(seconds / 2, 5.0, 300.0));
  const std::string left = describe_duration(progress.seconds_left);
  const std::string line =
      progress.twin_done
          ? fmt::format("{:3.0f}%  of the coarser twin, {}  {} left", 100 * *progress.twin_done,
                        progress.step == 0 ? "to start from" : "for the grid's error", left)
          : fmt::format("{:3}%  step {}/{}  t = {:.4g} s  {}  {} left",
                        100 * progress.step / std::max<std::int64_t>(progress.last_step, 1), progress.step,
                        progress.last_step, progress.time, describe_speed(progress.mlups), left);
  put(on_terminal_ ? std::string(kClearLine) + line : line + '\n');
}

}  // namespace eddyline::cli
