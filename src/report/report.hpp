#pragma once

#include <filesystem>

#include "eddyline/case.hpp"
#include "eddyline/summary.hpp"

namespace eddyline {

class ResultsFolder;

/// Writes report.html into the folder of a run that has ended, from its summary and the files there. Only one
/// rank may call it. Throws MachineError.
void write_report(const Case& flow_case, const Summary& summary, const std::filesystem::path& folder);

/// The page for a run that is under way, which has a browser load it again and again.
std::string report_so_far(const Case& flow_case, const Summary& summary, const ResultsFolder& folder);

}  // namespace eddyline
