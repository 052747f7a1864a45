#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "accelerator/rtl/design.hpp"

namespace eddyline::hardware {

struct SourceFile {
  std::string name;  ///< Without folders.
  std::string text;
};

/// A file of hardware/, such as "fp/fp_add.sv", as it was when the program was built.
SourceFile built_in_source(std::string_view path);

inline constexpr std::string_view kTopModule = "lbm_top";

/// Gives a package's parameter another value, if it has a plain number of that name.
void set_parameter(SourceFile& package, std::string_view name, Index value);

/// The operators and the other general modules, packages first.
std::vector<SourceFile> operator_sources();

/// All of a design's RTL, packages first. Its top module needs no parameters. Throws InputError for a design
/// with a fault.
std::vector<SourceFile> rtl_sources(const Design& design);

/// Makes the folder if it is missing. Throws MachineError.
void write_sources(const std::vector<SourceFile>& files, const std::filesystem::path& folder);

}  // namespace eddyline::hardware
