#pragma once

#include "case/plan.hpp"
#include "io/vtk.hpp"

namespace eddyline {

/// What a stream does to all the bodies in it, or a flow to its duct: its mean if the surfaces have one, and
/// else its last values.
class OuterSurface {
 public:
  struct Piece {
    std::array<Vec3, 3> corners;  ///< In the coarsest lattice. A 2D segment has its second twice.
    Vec3 normal;
    double cp = 0;
    Vec3 cf;              ///< The shear stress over the dynamic pressure.
    double pressure = 0;  ///< These are in SI.
    double shear = 0;
    double tawss = 0;
    double osi = 0;
  };

  explicit OuterSurface(const Plan& plan) : plan_(plan) {}

  /// Takes a body's, as surface_data() gives it.
  void add(const SurfaceData& surface);

  [[nodiscard]] bool empty() const { return pieces_.empty(); }
  [[nodiscard]] bool is_mean() const { return is_mean_; }
  /// Whether all pieces have the last two.
  [[nodiscard]] bool has_statistics() const { return has_statistics_; }
  [[nodiscard]] const std::vector<Piece>& pieces() const { return pieces_; }

  /// A table of the Cd of all that lies ahead of each position, with its parts from pressure and from shear.
  [[nodiscard]] std::string drag_along_length() const;

 private:
  const Plan& plan_;
  bool is_mean_ = false;
  bool has_statistics_ = true;
  std::vector<Piece> pieces_;
};

}  // namespace eddyline
