#pragma once

#include "geometry/rescaling.hpp"

// The grids of a refined flow. Each is a box that lies inside one of the next coarser level, and has cells
// and steps of half the length. docs/method.md says how they meet.

namespace eddyline {

inline constexpr int kMostLevels = 12;

/// The layers of ghosts at a face that lies inside the coarser grid. They stay valid for as many steps.
inline constexpr Index kGhostLayers = 2;

/// The layers of a coarser grid that take steps under a finer one. The inner one then gets the finer's flow.
inline constexpr Index kOverlapLayers = 2;

/// A part of the domain, in the coarsest lattice, that needs cells of a level or finer.
struct Refinement {
  Cuboid box;
  int level = 1;
};

/// One of the grids.
struct Nest {
  int level = 0;
  int parent = -1;  ///< Its index in their list.
  Box box;          ///< Without ghosts, among all the domain's cells of that level.
};

/// The coarsest grid, and then the others level by level. Boxes snap outwards to cells and to faces that are
/// near, and merge where they are close. They grow to hold finer ones, openings that they touch, and all of a
/// periodic axis whose face they reach.
std::vector<Nest> lay_out_nests(const Flow& flow, std::span<const Refinement> refinements);

/// The flow on one of them. If there is no other, that is `flow` itself.
Flow flow_of_nest(const Flow& flow, std::span<const Nest> nests, std::size_t nest);

/// All of them, cut among the ranks, with no bodies as yet. Throws InputError if one is too small for that.
std::vector<PlacedGrid> grids_of(const Flow& flow, std::span<const Nest> nests, Communicator& comm);

/// The most ranks, up to that many, among which each can be cut.
int usable_ranks(const Flow& flow, std::span<const Nest> nests, int ranks);

/// From the coarsest lattice to that of such a flow.
inline Rescaling rescaling_to(const Flow& flow) {
  return flow.nesting ? Rescaling::to_level(flow.nesting->level, flow.nesting->corner, flow.grid.dimensions)
                      : Rescaling{};
}

inline Index3 corner_in_domain(const Flow& flow) { return flow.nesting ? flow.nesting->corner : Index3{}; }
inline Box interior_of(const Flow& flow) { return flow.nesting ? flow.nesting->interior : flow.grid.box(); }
inline int level_of(const Flow& flow) { return flow.nesting ? flow.nesting->level : 0; }

/// What a sum of that grid counts for in the coarsest's units, if it goes with this power of length.
inline double weight_of_level(const Flow& flow, int power) {
  return std::ldexp(1.0, -power * level_of(flow));
}

/// The bodies in the lattice of such a flow. One that its steps never meet has an empty box as its shape.
std::vector<Body> bodies_in(const Flow& flow, std::vector<Body> bodies);

inline bool is_left_out(const Body& body) {
  return std::holds_alternative<Cuboid>(body.shape) && std::get<Cuboid>(body.shape).empty();
}

/// The level of the finest grid that holds all that the domain has of a box of the coarsest lattice.
int level_holding(const Grid& grid, std::span<const Nest> nests, const Cuboid& box);
/// And of the finest that holds any of it.
int level_touching(const Grid& grid, std::span<const Nest> nests, const Cuboid& box);

/// The cells of a level that hold any of such a box, inside the domain. There is at least one.
Box cells_round(const Cuboid& box, const Grid& grid, int level);

/// The cells of a whole grid that a step updates, solid ones too and ghosts apart.
Index updated_cells(const Flow& flow);

}  // namespace eddyline
