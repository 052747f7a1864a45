#include "cli/command.hpp"
#include "cli/console.hpp"
#include "eddyline/error.hpp"
#include "perf/machine_costs.hpp"

namespace eddyline::cli {
namespace {

class NewCommand : public Command {
 public:
  [[nodiscard]] std::string help() const override {
    return "Prints a wind-tunnel case sized around meshes or an airfoil";
  }

  std::vector<Option> options() override {
    return {{"MESH", "The mesh files, or one airfoil file", &meshes_},
            {"--unit", "The meshes' unit of length, such as mm; guessed from their size by default",
             &tunnel_.unit},
            {"--velocity", "The wind speed, in m/s or with a unit, such as \"120 km/h\"", &tunnel_.velocity},
            {"--ground", "fixed or moving; without it there is none", &tunnel_.ground},
            {"--ground-height", "Its z, in metres or with a unit; 0 by default", &tunnel_.ground_height},
            {"--wheels", "The meshes that roll, by name or file: one for each wheel or axle", &tunnel_.wheels,
             true},
            {"--minutes", "How long the run may take on this machine; 5 by default", &minutes_},
            {"--cells", "Or else about how many cells all levels should have", &tunnel_.cells}};
  }

  Outcome execute() override {
    if (meshes_.empty()) throw InputError("MESH is required. See `eddyline new --help`.");
    if (minutes_ && tunnel_.cells)
      throw InputError("--minutes and --cells both set the size of the cells; give one");
    tunnel_.minutes = minutes_.value_or(tunnel_.minutes);
    if (!tunnel_.cells) tunnel_.machine = perf::machine_costs;
    const auto [text, notes] = wind_tunnel_case({meshes_.begin(), meshes_.end()}, tunnel_);
    for (const std::string& line : notes) note(line);
    return {Json::Object{{"case", text}, {"notes", Json::array(notes)}}, text};
  }

 private:
  std::vector<std::string> meshes_;
  std::optional<double> minutes_;
  TunnelOptions tunnel_;
};

const Registration<NewCommand> kNew("new");

}  // namespace
}  // namespace eddyline::cli
