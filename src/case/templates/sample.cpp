#include "case/templates/sample.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "case/document.hpp"
#include "case/stages.hpp"
#include "case/text.hpp"
#include "case/tunnel/models.hpp"
#include "geometry/formats/bytes.hpp"
#include "geometry/images.hpp"
#include "system/home_folder.hpp"

namespace eddyline {
namespace {

using namespace casefile;

constexpr std::string_view kSampleTemplate = R"(# The permeability of a scan of {} voxels, by a creeping flow.
version = 1

[[body]]
{}
[sample]
axis = "x"  # for all: eddyline sweep THIS_FILE --vary sample.axis={}
)";

/// Such as "400x400x300" or "1, 2".
std::vector<Index> whole_numbers_in(std::string text, std::string_view name, Index least) {
  std::vector<Index> numbers;
  for (text += ','; !text.empty(); text.erase(0, text.find_first_of("x,") + 1))
    numbers.push_back(
        tunnel::option(name, text.substr(0, text.find_first_of("x,"))).as_count(least, 1 << 30));
  return numbers;
}

/// The [[body]] with those keys, as the case's reader will see it.
Value body_with(const std::string& keys) {
  Value document = parse_document("[[body]]\n" + keys, "--sample");
  anchor_paths(document, ".");
  return document.sections("body").front();
}

/// Of a 16-bit raw volume, which does not say. With its bytes exchanged, a scan is noise.
std::string_view smoother_byte_order(const ImageFile& image) {
  double lead_of_big = 0;
  scan_image(image, [&](std::span<const double> row, Index /*y*/, Index /*z*/) {
    const auto exchanged = [&](std::size_t x) {
      return 256 * std::fmod(row[x], 256) + std::floor(row[x] / 256);
    };
    for (std::size_t x = 1; x < row.size(); ++x)
      lead_of_big += std::abs(row[x] - row[x - 1]) - std::abs(exchanged(x) - exchanged(x - 1));
  });
  return lead_of_big > 0 ? "big" : "little";
}

std::string raw_keys(const std::filesystem::path& file, const SampleOptions& options) {
  if (!options.dimensions)
    throw InputError(fmt::format(
        "{}: a raw volume does not hold its size; add --dimensions, as in --dimensions 400x400x300, x first",
        file.string()));
  const std::vector<Index> counts = whole_numbers_in(*options.dimensions, "--dimensions", 1);
  if (counts.size() != 2 && counts.size() != 3)
    throw InputError("--dimensions: give 2 or 3 counts, as in 400x400x300");
  double voxels = 1;
  for (const Index count : counts) voxels *= static_cast<double>(count);
  const auto bytes = located(tunnel::option(file.string(), ""), [&] {
    return formats::unpacked_size(expand_home(file), "voxels", 2 * kMaxVoxels);
  });
  std::string keys =
      fmt::format("dimensions = [{}{}]\n", fmt::join(counts, ", "), counts.size() == 2 ? ", 1" : "");
  if (static_cast<double>(bytes) != 2 * voxels) return keys;
  const ImageFile image{expand_home(file), {counts[0], counts[1], counts.size() == 2 ? 1 : counts[2]}, 16};
  return fmt::format("{}bits = 16\nbyte_order = \"{}\"  # in which the image is smoother\n", keys,
                     smoother_byte_order(image));
}

/// The pores are the dark phase, or the lowest label, unless the options say otherwise.
std::string phase_keys(const ImageFile& image, const SampleOptions& options,
                       std::vector<std::string>& notes) {
  const bool names_shade = options.pores == "bright" || options.pores == "dark";
  const std::string shade = fmt::format("pores = \"{}\"\n", names_shade ? *options.pores : "dark");
  if (options.pores && !names_shade) {
    if (options.threshold) throw InputError("--pores: beside --threshold, write bright or dark");
    return fmt::format("pores = [{}]\n",
                       fmt::join(whole_numbers_in(*options.pores, "--pores", -(1 << 30)), ", "));
  }
  if (options.threshold)
    return fmt::format("threshold = {}\n{}",
                       tunnel::option("--threshold", *options.threshold).as_quantity(kPure), shade);

  const std::map<double, Index> histogram = histogram_of(image);
  if (histogram.size() < 2)
    throw InputError(fmt::format("{}: all its voxels have one value; give a scan with pores and solid",
                                 image.path.string()));
  if (histogram.size() > kMostLabels || names_shade) {
    const double threshold = otsu_threshold(histogram);
    notes.push_back(
        fmt::format("Parted the voxels at {:.6g} by Otsu's method, with the {} ones as pores. If that is "
                    "wrong, give --threshold or --pores.",
                    threshold, names_shade ? *options.pores : "dark"));
    return fmt::format("threshold = {:.6g}  # by Otsu's method\n{}", threshold, shade);
  }
  std::vector<double> labels;
  std::ranges::transform(histogram, std::back_inserter(labels), [](const auto& bin) { return bin.first; });
  notes.push_back(fmt::format("Of the labels {}, took {} for the pores. If that is wrong, give --pores.",
                              fmt::join(labels, ", "), labels[0]));
  return fmt::format("pores = [{}]\n", labels[0]);
}

}  // namespace

NewCase sample_case(const std::filesystem::path& file, const SampleOptions& options) {
  if (!options.voxel_size)
    throw InputError("--sample: needs the size of a voxel; add it, as in --voxel-size \"5 um\"");
  const double side = tunnel::option("--voxel-size", *options.voxel_size).as_positive(kLength);
  std::string keys = fmt::format("voxels = {}\nvoxel_size = {:.12g}  # m\n", tunnel::path_text(file), side);
  std::vector<std::string> notes;
  const bool is_text = extension_of(file) == ".of";
  if (is_text && (options.threshold || options.pores))
    throw InputError("--sample: in a .of file the dots are the pores; remove --threshold and --pores");
  if (!is_text && ImageFile{expand_home(file)}.format() == ImageFile::Format::raw) {
    keys += raw_keys(file, options);
  } else if (options.dimensions) {
    throw InputError("--dimensions: applies only to a raw volume; remove it");
  }
  if (!is_text) keys += phase_keys(image_file_of(body_with(keys), 3), options, notes);

  const Voxels voxels = load_voxels(body_with(keys), 3);
  const int dimensions = voxels.counts[2] == 1 ? 2 : 3;
  const std::string size = fmt::format("{}", fmt::join(std::span(voxels.counts).first(dimensions), " x "));
  notes.push_back(fmt::format("The sample has {} voxels and a porosity of {:.3g}.", size, voxels.porosity()));
  return {fmt::format(kSampleTemplate, size, keys, dimensions == 2 ? "x,y" : "x,y,z"), std::move(notes)};
}

}  // namespace eddyline
