#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"

namespace eddyline::cli {

/// The arguments that shape the accelerator of the rtl back end.
class RtlArguments {
 public:
  /// Adds its own to a command's.
  std::vector<Option> after(std::vector<Option> others);

  /// Hands them to that back end. Throws InputError if one is wrong, or is given for another back end.
  void apply(const std::string& backend) const;

 private:
  std::map<std::string_view, std::optional<std::string>> given_;  ///< By option.
};

}  // namespace eddyline::cli
