#pragma once

#include "io/vtk.hpp"
#include "setup/setup.hpp"

namespace eddyline {

/// The contents of a .vti file. Its source reads the solver, and only the cells that it needs.
struct FieldImage {
  FieldLayout layout;
  FieldSource source;  ///< Empty if this rank writes none.
};

/// The files that hold some fields at one time. All ranks must make the same calls to get one. It has every
/// field of the sampler's that the case has not turned off.
struct FieldFiles {
  std::vector<FieldImage> images;
  /// If they are several, this writes the file that joins them, given their names.
  std::function<void(const std::filesystem::path&, std::span<const std::string>)> write_index{};
  std::vector<int> numbers{};      ///< That go in those names.
  const char* extension = ".vti";  ///< Of that file, or of the one image.
};

/// Of the whole domain: a block for each rank's part of each grid, if it is refined; and blocks round the
/// fluid, if it is large and nearly all solid.
FieldFiles files_of_domain(const Setup& setup, const Sampler& sampler, double time);
FieldFiles files_of_extract(const Setup& setup, const Sampler& sampler, const Extract& extract, double time);

/// What a run's real numbers are written as.
NumberType real_type(const Plan& plan);
/// The same, unless an absolute or hydrostatic pressure would leave too few digits for the flow's own.
NumberType pressure_type(const Plan& plan);

}  // namespace eddyline
