#include "results/pictures/album.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/file.hpp"
#include "render/animation.hpp"
#include "results/file_names.hpp"

namespace eddyline {

bool Album::owns(const Plan& plan, const std::string& name) {
  return std::ranges::any_of(kPictureSubjects, [&](const std::string& subject) {
    const bool is_last = name == last_picture_name(subject) ||
                         (plan.flow.average_fields && name == mean_picture_name(subject));
    const bool is_of_frames = name == animation_name(subject) || is_numbered_name(name, subject, ".png");
    return (is_last && plan.schedule.final_images) || is_of_frames;
  });
}

void Album::write_frames(const Sampler& present, Index step) {
  write(present, fmt::format("t = {:.4g} s", time_of(step)),
        [&](const std::string& subject) { return numbered_name(subject, step, ".png"); });
}

void Album::write_last(const Sampler& present, Index step) {
  write(present, fmt::format("t = {:.4g} s", time_of(step)), last_picture_name);
}

void Album::write_mean(const Sampler& mean, Index from, Index step) {
  write(mean, fmt::format("mean from t = {:.4g} s to {:.4g} s", time_of(from), time_of(step)),
        mean_picture_name);
}

void Album::write(const Sampler& sampler, const std::string& when,
                  const std::function<std::string(const std::string&)>& name_for) {
  writer_.wait();  // Frees the last sample.
  if (!slicer_) slicer_.emplace(setup_);
  if (!view_ && has_view(setup_.plan)) view_.emplace(setup_);
  Slicer::Slices cut = slicer_->cut(sampler, when);
  FlowSample copy = view_ ? view_->sample(sampler) : FlowSample{};
  if (!setup_.comm.leads()) return;
  folder_.mark_done(is_frame);
  const auto claim = [&](const char* subject) { return folder_.claim(name_for(subject)); };
  writer_.start([this, when, slices = std::move(cut), sample = std::move(copy),
                 paths = std::array{claim("speed"), claim("pressure"), claim("vorticity")},
                 view_path = view_ ? claim(kViewSubject) : ""] {
    write_slice_picture(paths[0], slices.section, slices.speed);
    write_slice_picture(paths[1], slices.section, slices.pressure);
    write_slice_picture(paths[2], slices.section, slices.vorticity);
    if (view_) view_->write(view_path, sample, when);
  });
}

void Album::write_animations() {
  writer_.wait();
  if (!setup_.comm.leads()) return;
  for (const std::string subject : kPictureSubjects) {
    const auto frames = frames_of(subject, folder_);
    if (frames.size() < 2) continue;
    AtomicFile file(folder_.claim(animation_name(subject)));
    if (join_frames(frames, [&](std::string_view bytes) { file.write(bytes); }) > 1) file.commit();
  }
}

bool is_frame(const std::string& name) { return name.ends_with(".png") && step_in_name(name); }

std::vector<std::filesystem::path> frames_of(const std::string& subject, const ResultsFolder& folder) {
  std::vector<std::string> names;
  std::ranges::copy_if(folder.names(), std::back_inserter(names),
                       [&](const std::string& name) { return is_numbered_name(name, subject, ".png"); });
  std::ranges::sort(names, {}, step_in_name);
  std::vector<std::filesystem::path> frames(names.size());
  std::ranges::transform(names, frames.begin(),
                         [&](const std::string& name) { return folder.path_of(name); });
  return frames;
}

}  // namespace eddyline
