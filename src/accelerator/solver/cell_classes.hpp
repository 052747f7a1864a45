#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "accelerator/rtl/streaming_accelerator.hpp"
#include "accelerator/solver/machine.hpp"
#include "boundaries/forcing.hpp"

namespace eddyline::rtl {

/// A flow's boundaries as a streaming PE takes them: flags for each cell, among them its class. Cells are of
/// one class if the faces cut the same links of theirs, and add the same to them.
class CellClasses {
 public:
  CellClasses(const Flow& flow, const Geometry& geometry);

  /// What the hardware cannot do at these boundaries, with the fix.
  [[nodiscard]] const std::optional<std::string>& fault() const { return fault_; }

  [[nodiscard]] std::span<const hardware::StreamFlags> flags() const { return flags_; }
  [[nodiscard]] int count() const { return static_cast<int>(classes_.size()); }
  [[nodiscard]] std::uint32_t face_links(int number) const { return classes_[number].face_links; }

  /// Those of cells that touch several bodies, and of bodies that the chips have no sums for.
  [[nodiscard]] std::span<const HostLink> host_links() const { return host_links_; }

  /// Of each class, for each of so many steps.
  [[nodiscard]] std::vector<std::vector<hardware::Correction>> corrections(Index first_step,
                                                                           Index steps) const;

 private:
  struct Class {
    std::uint32_t face_links = 0;
    std::map<int, hardware::Correction> terms;  ///< For a unit of each time coefficient.

    bool operator<(const Class& other) const {
      return std::tie(face_links, terms) < std::tie(other.face_links, other.terms);
    }
  };

  void mark_faces(const Flow& flow, const Geometry& geometry);
  void add_cell(const Index3& cell, std::span<const BoundaryLink> links);
  void add_terms(const Index3& cell, const BoundaryLink& link, Class& own);
  void check_partners();

  Grid grid_;
  BoundaryForcing forcing_;
  std::optional<std::string> fault_;
  std::vector<hardware::StreamFlags> flags_;
  std::vector<Class> classes_{Class{}};
  std::map<Class, int> numbers_{{Class{}, 0}};
  std::vector<HostLink> host_links_;
};

}  // namespace eddyline::rtl
