#include "cli/rtl_arguments.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cstdlib>
#include <memory>

#include "accelerator/rtl/verilator.hpp"
#include "backends/rtl.hpp"
#include "cli/console.hpp"
#include "eddyline/error.hpp"

namespace eddyline::cli {
namespace {

/// Zero unless the text is a whole number from 1 to `most`.
Index count_in(std::string_view text, Index most) {
  Index count = 0;
  const char* end = std::to_address(text.end());
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, count);
  return stop == end && count >= 1 && count <= most ? count : 0;
}

Index3 parse_pes(const std::string& text) {
  Index3 pes{};
  std::string_view rest = text;
  for (int axis = 0; axis < 3; ++axis) {
    const std::size_t end = axis < 2 ? rest.find('x') : rest.size();
    if (end != std::string_view::npos) pes[axis] = count_in(rest.substr(0, end), hardware::kMostPesAlongAxis);
    if (pes[axis] == 0) {
      throw InputError(fmt::format("--pes must be three counts from 1 to {}, as in 2x2x1, not \"{}\"",
                                   hardware::kMostPesAlongAxis, text));
    }
    if (axis < 2) rest.remove_prefix(end + 1);
  }
  return pes;
}

/// An option as it was given.
struct Given {
  std::string_view name;
  const std::string& text;

  [[nodiscard]] int count(Index most) const {
    if (const Index found = count_in(text, most)) return static_cast<int>(found);
    throw InputError(fmt::format("{} must be a whole number from 1 to {}, not \"{}\"", name, most, text));
  }

  [[nodiscard]] double number(double least, double most) const {
    char* end = nullptr;
    const double found = std::strtod(text.c_str(), &end);
    if (*end == '\0' && found >= least && found <= most) return found;
    throw InputError(fmt::format("{} must be a number from {} to {}, not \"{}\"", name, least, most, text));
  }
};

struct RtlOption {
  const char* name;
  const char* help;
  void (*apply)(const Given&, rtl::Options&);
};

constexpr Index kMostSimulatedChips = 64;

constexpr auto kRtlOptions = std::to_array<RtlOption>({
    {"--pes", "PEs along each axis, with the grid on the chip; by default 1x1x1",
     [](const Given& given, rtl::Options& to) { to.pes = parse_pes(given.text); }},
    {"--fold", "cycles of arithmetic for each cell; by default 1",
     [](const Given& given, rtl::Options& to) { to.fold = given.count(hardware::kMostFold); }},
    {"--clock-mhz", "the clock to assume; by default 250",
     [](const Given& given, rtl::Options& to) { to.clock_mhz = given.number(0.001, 1e5); }},
    {"--channels", "memory channels, with the grid in DRAM; by default 1",
     [](const Given& given, rtl::Options& to) { to.channels = given.count(hardware::kMostChannels); }},
    {"--cascade", "PEs behind one another in each channel; by default 1",
     [](const Given& given, rtl::Options& to) { to.cascade = given.count(hardware::kDeepestCascade); }},
    {"--tile-rows", "the rows that a streamed tile gives; by default what fits 16,384 cells a plane",
     [](const Given& given, rtl::Options& to) { to.tile_rows = given.count(hardware::kLongestTileSide); }},
    {"--dram-gbs", "each channel's bandwidth; by default 28.75",
     [](const Given& given, rtl::Options& to) { to.dram_gbs = given.number(0.1, 1e4); }},
    {"--dram-ns", "each channel's latency; by default 200",
     [](const Given& given, rtl::Options& to) { to.dram_ns = given.number(0, 1e5); }},
    {"--chips", "chips in a ring; by default 1",
     [](const Given& given, rtl::Options& to) { to.chips = given.count(kMostSimulatedChips); }},
    {"--link-gbs", "the bandwidth out of each chip; by default 121",
     [](const Given& given, rtl::Options& to) { to.link_gbs = given.number(0.1, 1e4); }},
    {"--link-ns", "the latency between chips; by default 500",
     [](const Given& given, rtl::Options& to) { to.link_ns = given.number(0, 1e5); }},
});

}  // namespace

std::vector<Option> RtlArguments::after(std::vector<Option> others) {
  for (const RtlOption& option : kRtlOptions)
    others.push_back(
        {option.name, fmt::format("For the rtl back end: {}", option.help), &given_[option.name]});
  return others;
}

void RtlArguments::apply(const std::string& backend) const {
  rtl::Options options;
  for (const RtlOption& option : kRtlOptions) {
    const std::optional<std::string>& text = given_.at(option.name);
    if (!text) continue;
    if (backend != rtl_backend().name())
      throw InputError(fmt::format("{} shapes the accelerator; add --backend rtl", option.name));
    option.apply({option.name, *text}, options);
  }
  if (options.chips == 1 && (given_.at("--link-gbs") || given_.at("--link-ns")))
    throw InputError("one chip has no link for --link-gbs or --link-ns to describe; add --chips 2 or more");
  rtl::use_options(options);
  hardware::listen_to_builds([](std::string_view module) {
    note(fmt::format("Compiling {} with Verilator, once for this design", module));
  });
}

}  // namespace eddyline::cli
