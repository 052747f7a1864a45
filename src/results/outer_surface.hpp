#pragma once

#include "case/plan.hpp"
#include "io/vtk.hpp"

namespace eddyline {

/// What a stream does to all the bodies in it: its mean if the surfaces have one, and else its last values.
class OuterSurface {
 public:
  struct Piece {
    std::array<Vec3, 3> corners;  ///< In the coarsest lattice. A 2D segment has its second twice.
    Vec3 normal;
    double cp = 0;
    Vec3 cf;  ///< The shear stress over the dynamic pressure.
  };

  explicit OuterSurface(const Plan& plan) : plan_(plan) {}

  /// Takes a body's, as surface_data() gives it.
  void add(const SurfaceData& surface);

  [[nodiscard]] bool empty() const { return pieces_.empty(); }
  [[nodiscard]] bool is_mean() const { return is_mean_; }
  [[nodiscard]] const std::vector<Piece>& pieces() const { return pieces_; }

  /// A table of the Cd of all that lies ahead of each position, with its parts from pressure and from shear.
  [[nodiscard]] std::string drag_along_length() const;

 private:
  const Plan& plan_;
  bool is_mean_ = false;
  std::vector<Piece> pieces_;
};

}  // namespace eddyline
