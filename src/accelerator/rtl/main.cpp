// Writes a few designs that between them reach every branch of the RTL, for ./dev lint.

#include <fmt/format.h>

#include <cstdio>
#include <exception>

#include "accelerator/rtl/sources.hpp"

int main(int count, char** arguments) try {
  using namespace eddyline;
  using enum hardware::PeKind;
  if (count != 2) {
    fmt::print(stderr, "usage: make_rtl_samples FOLDER\n");
    return 2;
  }
  const hardware::Design designs[] = {
      {two_pass, Precision::fp32, {1, 1, 1}, {1, 5, 6}, 1},
      {two_pass, Precision::fp64, {2, 3, 1}, {16, 16, 16}, 24, false, 64},
      {one_pass, Precision::fp32, {3, 1, 1}, {3, 5, 12}, 32, true},
      {one_pass, Precision::fp64, {1, 1, 1}, {8, 8, 64}, 7},
      {streaming, Precision::fp32, {1, 1, 1}, {30, 7, 8}, 1, true, 0, 1, true, true},
      {streaming, Precision::fp64, {1, 1, 3}, {64, 60, 8}, 9, false, 32, 3}};
  for (int n = 0; const hardware::Design& design : designs) {
    std::vector<hardware::SourceFile> files = hardware::rtl_sources(design);
    std::string list;
    for (const hardware::SourceFile& file : files) list += file.name + '\n';
    files.push_back({"files.f", list});
    hardware::write_sources(files, std::filesystem::path(arguments[1]) / std::to_string(n++));
  }
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
