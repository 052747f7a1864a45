#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "geometry/wall_layer.hpp"
#include "reference/collision.hpp"

// The section "The wall model" of docs/method.md: equations 28 to 39.

namespace eddyline::reference {

/// A link that ends on a wall, as a step without the model would leave it.
struct WallLink {
  int direction = 0;
  std::optional<int> body;
  double sent = 0;
  double returned = 0;  ///< By a wall at rest.
  double grip = 1;      ///< beta of equation 30.
  Vec3 wall_velocity;
};

/// Solves the law of the wall (equations 28 and 29) by bisection, for the u+ of a smooth wall.
double friction_velocity(double speed, double height, double viscosity, double roughness);

class WallModel {
 public:
  using LinksOf = std::function<std::vector<WallLink>(Index cell)>;

  /// What the model does to one patch in one step.
  struct Change {
    Index cell = 0;
    std::vector<WallLink> links;
    std::vector<double> added;  ///< To what comes back along each link.
    double mass = 0;            ///< That the slip would let in.
    double unspun = 0;          ///< What the slip takes back of the mass that a spinning body brings.
    std::vector<Vec3> loads;    ///< What it gives to each link's body.
  };

  /// It does nothing unless the flow asks for it.
  WallModel(const Flow& flow, const Geometry& geometry);

  /// For the step that starts from the populations `f`.
  [[nodiscard]] std::vector<Change> changes(std::span<const Populations> f, const LinksOf& links_of) const;
  /// Takes the populations after that step.
  void apply(std::span<const Change> changes, std::span<Populations> f) const;

  /// Makes the first balance, if the flow starts or is resumed at this time with no earlier one.
  void start(Index time, std::span<const Populations> f, const LinksOf& links_of);
  void relax_layer(std::span<Populations> f) const;
  /// This follows the step that ends at that time.
  void balance_if_due(Index time, std::span<const Populations> f, const LinksOf& links_of);

  [[nodiscard]] std::vector<double> memory(Index time) const;
  void restore(Index time, std::span<const double> memory);

 private:
  /// What a patch keeps from one balance to the next.
  struct Held {
    double friction_velocity = 0;
    double share = 0;
    double mass = 0;
    Vec3 momentum;
    double blowing = 0;
    double spill_depth = 0;
  };
  struct Node;

  [[nodiscard]] std::vector<Node> sum_windows(std::span<const Populations> f,
                                              std::span<const Change> slips) const;
  void balance(std::span<const Populations> f, const LinksOf& links_of);
  void add_viscosity(Populations& f, double height, std::size_t patch) const;

  const Flow& flow_;
  WallLayer layer_;
  std::vector<Held> held_;
  Index start_ = 0;
};

}  // namespace eddyline::reference
