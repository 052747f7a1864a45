#include "geometry/face_contacts.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "physics/wall_rules.hpp"

namespace eddyline {
namespace {

/// In cells: half of the way to the first cell's centre, so less than the grid can tell.
constexpr double kSlipLength = 0.25;

/// Navier's condition. A specular share s gives a slip length of 3 viscosity s / (1 - s).
double specular_share(double viscosity) {
  const double length = kSlipLength * physics::undamped_share(physics::relaxation_time(viscosity));
  return std::floor(0x1p20 * length / (length + 3 * viscosity)) *
         0x1p-20;  // It and 1 - it are exact in FP32.
}

}  // namespace

bool slides(const Face& face, int number) {
  const auto moves = [](const Expression& speed) { return speed.constant() != 0; };
  return (face.kind == FaceKind::wall ||
          (face.kind == FaceKind::velocity && !moves(face.velocity[number / 2]))) &&
         std::ranges::any_of(face.velocity, moves);
}

FaceContacts::FaceContacts(const Flow& flow, const Geometry& geometry)
    : grid_(flow.grid), geometry_(geometry), specular_(specular_share(flow.viscosity)) {
  for (int face = 0; face < 2 * grid_.dimensions && !geometry.links.empty(); ++face) {
    if (slides(flow.faces[face], face)) sliding_faces_ |= 1U << face;
  }
  if (sliding_faces_ == 0 || specular_ == 0) return;
  for (Index last = -1; const CutLink& link : geometry.links) {
    if (std::exchange(last, link.cell) == link.cell) continue;
    for (int face = 0; face < kFaces; ++face) {
      if ((sliding_faces_ >> face & 1U) != 0) mark_round(grid_.cell(link.cell), face);
    }
  }
  std::ranges::sort(near_body_);
}

void FaceContacts::mark_round(const Index3& cell, int face) {
  const Index layer = face % 2 == 0 ? 0 : grid_.cells[face / 2] - 1;
  if (std::abs(cell[face / 2] - layer) > 1) return;
  for (int direction = 0; direction < kDirections; ++direction) {
    const auto next = grid_.follow(cell, direction);
    if (next && next->cell[face / 2] == layer) near_body_.push_back(grid_.index(next->cell));
  }
}

const CutLink* FaceContacts::cut_of(const Index3& cell, int direction) const {
  const auto cuts = std::ranges::equal_range(geometry_.links, grid_.index(cell), {}, &CutLink::cell);
  const auto found = std::ranges::find(cuts, direction, &CutLink::direction);
  return found == cuts.end() ? nullptr : &*found;
}

bool FaceContacts::is_near_body(const Index3& cell) const {
  return std::ranges::binary_search(near_body_, grid_.index(cell));
}

std::optional<FaceContact> FaceContacts::of(const Index3& cell, int direction) const {
  const unsigned crossed = sliding_faces_ != 0 ? grid_.faces_crossed(cell, direction) & sliding_faces_ : 0;
  if (std::popcount(crossed) != 1) return std::nullopt;
  const int normal = std::countr_zero(crossed) / 2;
  auto step = direction_vector(direction);
  const int outward = std::exchange(step[normal], 0);
  const int along = direction_number(step);
  const auto partner = grid_.follow(cell, along);
  if (!partner || along == kRestDirection) return std::nullopt;

  auto sent = direction_vector(opposite(partner->direction));
  for (int axis = 0; axis < 3; ++axis) {
    if (sent[axis] == step[axis]) step[axis] = 0;  // The partner is a mirror image.
  }
  sent[normal] = outward;
  const CutLink* taken =
      geometry_.solid(partner->cell) ? cut_of(cell, along) : cut_of(partner->cell, direction_number(sent));
  if (taken != nullptr)
    return FaceContact{.body = taken->opening == 0 ? std::optional<int>(taken->body) : std::nullopt};
  if (!is_near_body(cell) && !is_near_body(partner->cell)) return std::nullopt;
  return FaceContact{specular_, 1 - specular_, direction_number(step), direction_number(sent)};
}

bool FaceContacts::touch(const Index3& cell) const {
  for (int direction = 0; sliding_faces_ != 0 && direction < kDirections; ++direction) {
    if (grid_.dimensions == 2 && direction_vector(direction)[2] != 0) continue;
    if (of(cell, direction) && cut_of(cell, direction) == nullptr) return true;
  }
  return false;
}

}  // namespace eddyline
