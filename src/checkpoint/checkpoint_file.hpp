#pragma once

#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "checkpoint/array_cells.hpp"

// The bytes of a checkpoint, as docs/checkpoints.md lays them out. What they mean is the simulation's affair.

namespace eddyline {

/// A checkpoint that cannot be read or is not as it was written. It says why, without the file's name.
class DamagedCheckpoint : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The small named things in a checkpoint.
struct Notes {
  std::map<std::string, std::string> texts;
  std::map<std::string, std::vector<double>> lists;

  // These throw DamagedCheckpoint if there is no such note.
  [[nodiscard]] const std::vector<double>& list(const std::string& name) const;
  [[nodiscard]] double number(const std::string& name) const;
  [[nodiscard]] Index count(const std::string& name) const;

  template <class Number>
  void set(const std::string& name, Number value) {
    lists[name] = {static_cast<double>(value)};
  }
};

/// Some numbers for each cell of the grid, to be written a slab at a time.
struct CellArray {
  int number_bytes = 8;       ///< 8 or 4 for floating point, or 2 for whole counts of `units`.
  std::vector<double> units;  ///< One for each number of a cell.
  std::function<void(const Box&, std::span<double>)> read;
  const Partition* finer_grid = nullptr;  ///< If it lies on one of those, and not on the coarsest.
};

/// The file appears whole or not at all, and is on the disk when this returns. Each rank writes its own cells
/// into it, and the first its notes. If any fails, all throw MachineError. With a mask, the arrays lack its
/// solid cells.
void write_checkpoint(const std::filesystem::path& path, const Partition& partition, Notes notes,
                      const std::map<std::string, CellArray>& arrays, const SolidMask* left_out = nullptr);

/// Everything here throws DamagedCheckpoint, but MachineError for a file that does not open and InputError
/// for the format of a later release. All ranks must make the same calls, and all hear of any damage.
class CheckpointReader {
 public:
  using Sink = std::function<void(const Box&, std::span<const double>)>;

  CheckpointReader(const std::filesystem::path& path, const Partition& partition);

  [[nodiscard]] const Notes& notes() const { return notes_; }
  [[nodiscard]] const Index3& cells() const { return cells_; }
  [[nodiscard]] bool has_array(const std::string& name) const { return starts_.contains(name); }

  /// Hands over the rank's cells of an array a slab at a time. Damage shows only at the end, after `sink` has
  /// had it.
  void read_array(const std::string& name, int numbers_a_cell, const Sink& sink,
                  const Partition* finer_grid = nullptr);

 private:
  void read_header(const std::filesystem::path& path);
  void together(const std::function<void()>& read) const;
  void read_bytes(std::span<char> bytes);
  [[nodiscard]] Index3 cells_of(const std::string& array) const;
  void find_arrays(std::uint64_t start, std::uint64_t file_size);

  Partition partition_;
  std::ifstream file_;
  Notes notes_;
  Index3 cells_{};
  std::optional<ArrayCells> fluid_;  ///< If the arrays hold only those.
  std::map<std::string, std::uint64_t> starts_;
};

}  // namespace eddyline
