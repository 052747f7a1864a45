#include "accelerator/rtl/model.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace eddyline::hardware {
namespace {

/// The files of the modules that `top` is made of, short of `except`, with all packages.
std::vector<SourceFile> needed_by(const std::string& top, std::vector<SourceFile> files,
                                  const std::string& except = "") {
  std::set<std::string> needed{top};
  const auto module_of = [](const SourceFile& file) { return file.name.substr(0, file.name.rfind('.')); };
  for (std::size_t count = 0; std::exchange(count, needed.size()) != needed.size();) {
    for (const SourceFile& user : files) {
      if (!needed.contains(module_of(user))) continue;
      for (const SourceFile& used : files) {
        const std::string module = module_of(used);
        if (module != except && user.text.find("  " + module + ' ') != std::string::npos)
          needed.insert(module);
      }
    }
  }
  std::erase_if(files, [&](const SourceFile& file) {
    return !file.name.ends_with("_pkg.sv") && !needed.contains(module_of(file));
  });
  return files;
}

}  // namespace

Design with_room(Design design) {
  const Index least = design.streams() ? 128 : 16;
  Design roomy = design;
  if (design.streams()) roomy.tile[1] += design.halo();
  for (Index& side : roomy.tile) side = power_of_two_from(std::max(side, least));
  if (design.streams()) roomy.tile[1] -= design.halo();
  return find_fault(roomy) ? design : roomy;
}

Model model_of(const Design& design) {
  const std::string pe = design.streams() ? "stream_pe" : "lbm_pe";
  const SourceFile sharing = built_in_source("harness/sharing.vlt");
  std::vector<SourceFile> outside = needed_by(std::string(kTopModule), rtl_sources(design), pe);
  outside.push_back(built_in_source("harness/lbm_pins.hpp"));
  outside.push_back(built_in_source("harness/lbm_harness.cpp"));

  // The same PE, as all designs with it have it.
  Design alone = design;
  alone.array = {1, 1, 1};
  alone.link_depth = design.link_depth > 0 && !design.streams() ? 2 : 0;
  if (design.streams() && design.tile[1] + design.halo() - 2 <= kLongestTileSide) {
    alone.tile[1] += design.halo() - 2;
    alone.cascade = 1;
  }
  std::vector<SourceFile> inside = needed_by(pe, rtl_sources(alone));
  inside.insert(inside.begin(), sharing);
  return {kTopModule, outside, build_part(pe, inside)};
}

}  // namespace eddyline::hardware
