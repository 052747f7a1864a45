#include "cli/arguments.hpp"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "eddyline/error.hpp"
#include "system/home_folder.hpp"

namespace eddyline::cli {
namespace {

/// Declares an option in the way that its variable's type calls for.
struct Declarer {
  CLI::App& app;
  const Option& option;

  void operator()(bool* target) const { app.add_flag(option.name, *target, option.help); }
  void operator()(std::vector<std::string>* target) const {
    app.add_option(option.name, *target, option.help)->allow_extra_args(!is_flag() || option.takes_several);
  }
  template <class Value>
  void operator()(std::optional<Value>* target) const {
    app.add_option_function<Value>(
        option.name, [target](const Value& value) { *target = value; }, option.help);
  }
  void operator()(auto* target) const {
    app.add_option(option.name, *target, option.help)->required(!is_flag())->capture_default_str();
  }
  [[nodiscard]] bool is_flag() const { return option.name.starts_with('-'); }
};

/// A shell leaves the ~ of `--out=~/results` and of a quoted path as it is.
void expand_if_path(const Option& option) {
  constexpr std::array<std::string_view, 6> kPaths{"CASE",     "DESIGN",    "--out",
                                                   "--record", "--liberty", "--machine"};
  if (std::ranges::count(kPaths, option.name) == 0) return;
  if (const auto* path = std::get_if<std::string*>(&option.target)) **path = expand_home(**path);
  if (const auto* path = std::get_if<std::optional<std::string>*>(&option.target); path != nullptr && **path)
    **path = expand_home(***path);
}

void add_json_flag(CLI::App& app) {
  app.add_flag("--json")->description("Prints one JSON object on standard output");
}

[[noreturn]] void refuse(const CLI::App& app, const std::string& reason) {
  const auto chosen = app.get_subcommands();
  throw InputError(fmt::format("{}. See `eddyline {}--help`.", reason,
                               chosen.empty() ? "" : chosen.front()->get_name() + " "));
}

}  // namespace

Request parse_arguments(int count, const char* const* arguments, const Commands& known) {
  Request request;
  CLI::App app("Eddyline, a lattice Boltzmann flow solver.", "eddyline");
  app.footer("To start: eddyline new car.stl > car.toml && eddyline run car.toml");
  app.require_subcommand(0, 1);
  app.add_flag("--version", request.version, "Prints the version, and the back ends that are built in");
  add_json_flag(app);
  for (const auto& [name, command] : known) {
    CLI::App& subcommand = *app.add_subcommand(name, command->help())->footer("");
    for (const Option& option : command->options()) std::visit(Declarer{subcommand, option}, option.target);
    add_json_flag(subcommand);
  }

  try {
    app.parse(count, arguments);
  } catch (const CLI::CallForHelp&) {
    request.help = app.help();
    return request;
  } catch (const CLI::ParseError& error) {
    refuse(app, error.what());
  }
  if (request.version) return request;
  if (app.get_subcommands().empty()) refuse(app, "A command is required");
  request.name = app.get_subcommands().front()->get_name();
  request.command = known.at(request.name).get();
  std::ranges::for_each(request.command->options(), expand_if_path);
  return request;
}

}  // namespace eddyline::cli
