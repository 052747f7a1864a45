#include "results/field_series.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "io/snapshot.hpp"
#include "results/file_names.hpp"

namespace eddyline {
namespace {

constexpr std::string_view kPart = ".part";

/// Gives a piece, or an index of pieces, the name that the whole would have. No stem has a dot.
std::string as_from_one_rank(std::string name) {
  if (name.ends_with(".pvti")) return name.erase(name.size() - 4, 1);
  if (name.ends_with(".vthb")) return name.replace(name.size() - 2, 2, "i");
  const std::size_t first = name.find(kPart);
  if (first == std::string::npos) return name;
  const std::size_t end = name.find_first_not_of("0123456789", first + kPart.size());
  return end == first + kPart.size() ? name : name.erase(first, end - first);
}

}  // namespace

FieldSeries::FieldSeries(const Setup& setup, std::string stem, const Extract* extract)
    : setup_(setup), stem_(std::move(stem)), extract_(extract) {}

bool FieldSeries::owns(const std::string& name) const {
  return is_numbered_name(as_from_one_rank(name), stem_, ".vti") || name == stem_ + ".pvd" ||
         (setup_.plan.flow.average_fields && is_mean(name));
}

bool FieldSeries::is_of_step(const std::string& name, Index step) const {
  return as_from_one_rank(name) == numbered_name(stem_, step, ".vti");
}

void FieldSeries::resume(const ResultsFolder& folder) {
  files_ = files_of_series(folder, stem_, setup_.plan.units.time);
  last_step_ = setup_.comm.gather(files_.empty() ? -1 : *step_in_name(files_.back().name)).front();
}

std::function<void()> FieldSeries::capture(const Sampler& present, ResultsFolder& folder, Index step,
                                           Index& spare_bytes) {
  if (std::exchange(last_step_, step) == step) return {};
  FieldFiles files = files_at(present, step);
  const std::string number = numbered_name("", step, "");
  files_.push_back({time_of(step), stem_ + number + files.extension});
  const auto write = [write_images = writer_for(folder, files, stem_, number),
                      index = folder.claim(stem_ + ".pvd", setup_.comm.leads()), series = files_,
                      leads = setup_.comm.leads()](const FieldFiles& own) {
    write_images(own);
    if (leads) write_pvd(index, series);
  };
  const auto is_copied = [&](FieldImage& image) {
    auto snapshot = image.source ? take_snapshot(image.layout, image.source, spare_bytes) : std::nullopt;
    if (snapshot) image.source = std::move(*snapshot);
    return snapshot || !image.source;
  };
  if (spare_bytes > 0 && std::ranges::all_of(files.images, is_copied))
    return [write, copy = std::move(files)] { write(copy); };
  write(files);
  return {};
}

void FieldSeries::write_mean(const Sampler& mean, ResultsFolder& folder, Index step) const {
  const FieldFiles files = files_at(mean, step);
  writer_for(folder, files, "mean_" + stem_, "")(files);
}

FieldFiles FieldSeries::files_at(const Sampler& sampler, Index step) const {
  return extract_ != nullptr ? files_of_extract(setup_, sampler, *extract_, time_of(step))
                             : files_of_domain(setup_, sampler, time_of(step));
}

bool FieldSeries::is_mean(const std::string& name) const {
  return as_from_one_rank(name) == "mean_" + stem_ + ".vti";
}

FieldSeries::Writer FieldSeries::writer_for(ResultsFolder& folder, const FieldFiles& files,
                                            const std::string& stem, const std::string& number) const {
  Communicator& comm = setup_.comm;
  const auto path = folder.claim(stem + number + files.extension, comm.leads());
  std::vector<std::string> names;
  std::vector<std::filesystem::path> paths(files.write_index ? 0 : 1, path);
  for (std::size_t i = 0; i < files.numbers.size(); ++i) {
    names.push_back(fmt::format("{}{}{}{}.vti", stem, kPart, files.numbers[i], number));
    paths.push_back(folder.claim(names.back(), files.images[i].source != nullptr));
  }
  comm.meet();  // The first rank has found nothing in the way.
  return [=, leads = comm.leads()](const FieldFiles& own) {
    for (std::size_t i = 0; const auto& [layout, source] : own.images) {
      if (source) write_vti(paths[i], layout, source);
      ++i;
    }
    if (leads && own.write_index) own.write_index(path, names);
  };
}

std::vector<TimedFile> files_of_series(const ResultsFolder& folder, const std::string& stem,
                                       double time_step) {
  std::vector<TimedFile> files;
  for (const std::string& name : folder.names()) {
    const bool is_whole =
        std::ranges::any_of(std::array{".vti", ".pvti", ".vthb", ".vtp"},
                            [&](const char* extension) { return is_numbered_name(name, stem, extension); });
    if (const auto step = is_whole ? step_in_name(name) : std::nullopt)
      files.push_back({static_cast<double>(*step) * time_step, name});
  }
  std::ranges::sort(files, {}, &TimedFile::time);
  return files;
}

}  // namespace eddyline
