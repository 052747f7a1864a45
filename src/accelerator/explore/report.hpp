#pragma once

#include <string>
#include <vector>

#include "accelerator/explore/design_file.hpp"
#include "accelerator/explore/synthesis.hpp"
#include "charts/chart.hpp"
#include "io/json.hpp"
#include "io/text_table.hpp"

namespace eddyline::explore {

struct Report {
  Json::Object json{};
  std::string text{};
  std::vector<Chart> charts{};
};

/// A design of the Pareto front, for synthesis.
struct Choice {
  std::string name;
  Json::Object json;
  Rtl rtl;
  Circuit circuit;
};

/// Both search, and throw InputError if nothing fits. The best design is the front's first. One that is for a
/// cell library has the plain operators, even if it was found for an FPGA.
Report explore(const Study& study);
Choice choose(const Study& study, Index place_on_front, bool is_for_library);

/// Synthesizes a choice, and sets the result beside the estimate and beside the study's FPGA, or else a VU9P.
/// It fills in the job's RTL and its mapping of memories.
Report synthesize(const Study& study, const Choice& choice, SynthesisJob job);

enum class Routed : std::uint8_t { operators, design };

/// Places and routes a choice, or each of its operators alone, on an ECP5.
Report route(const Choice& choice, Routed what, SynthesisJob job);

// What the two workloads' reports share.

Report explore(const Study& study, const Lbm& work);
Report explore(const Study& study, const Convolution& work);
Choice choose(const Study& study, const Lbm& work, Index place_on_front, bool is_for_library);
Choice choose(const Study& study, const Convolution& work, Index place_on_front);

inline constexpr std::size_t kRowsShown = 10;

/// The index of a place on the front, which counts from 1. Throws InputError.
std::size_t checked_place(Index place, std::size_t front_size);

std::string percent(double share);

/// The best design, its footprint, the published figures and the front, around the workload's own figures.
struct Findings {
  std::string workload;  ///< In a few words.
  Index tried = 0;
  std::size_t legal = 0;
  Json::Array front;
  TextTable best;   ///< Pairs of a label and its text.
  TextTable table;  ///< The front, under a row of headings.
};
Report begin_report(const Study& study, const Findings& findings, const RooflinePoint& roofline,
                    const Footprint& footprint);

void append(Json::Object& json, const Platform& platform, const Supply& supply, const RooflinePoint& roofline,
            const Footprint& footprint);
Json::Object to_json(const RooflinePoint& point);
Json fpga_json(const Resources& resources);

/// The columns of the front's table that tell its size, and their headings.
std::vector<std::string> size_headings(const Platform& platform);
std::vector<std::string> size_cells(const Platform& platform, const Supply& supply,
                                    const Footprint& footprint);

}  // namespace eddyline::explore
