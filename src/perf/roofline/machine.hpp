#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "flow/flow.hpp"

namespace eddyline::perf {

/// How a kernel goes through the grid.
struct Sweep {
  int steps = 1;        ///< Time steps in one pass over memory.
  int tile_rows = 0;    ///< Zero for the back end's usual number.
  int tile_planes = 0;  ///< Likewise.
};

/// What a machine file holds, as docs/roofline.md lists it. A figure of zero is not known.
struct Machine {
  struct Figures {
    std::string source;
    double bandwidth_gbs = 0;
    double fp32_gflops = 0;
    double fp64_gflops = 0;
    double shared_bytes = 0;  ///< The most shared memory that a GPU's block may have.

    [[nodiscard]] double gflops(Precision precision) const {
      return precision == Precision::fp64 ? fp64_gflops : fp32_gflops;
    }
  };

  /// A cache, or the memory. Rates count bytes read plus bytes written.
  struct Level {
    std::string name;
    double bytes = 0;  ///< That a cache holds, over all cores; zero for the memory.
    double read_gbs = 0;
    double copy_gbs = 0;
    double in_place_gbs = 0;
    double latency_ns = 0;

    [[nodiscard]] double best_gbs() const { return std::max({read_gbs, copy_gbs, in_place_gbs}); }
    /// Little's law.
    [[nodiscard]] double bytes_in_flight() const { return best_gbs() * latency_ns; }
  };

  /// The useful bytes a second of reading one FP32 number in every so many bytes of memory.
  struct Stride {
    double bytes = 0;
    double gbs = 0;
  };

  /// A kernel that shows what reuse is worth. Its bytes are those that it asks of global memory.
  struct Landmark {
    std::string name;
    double flops_per_byte = 0;
    double gflops = 0;
  };

  struct KernelSpeed {
    Scheme scheme;
    Sweep sweep;
    double mlups = 0;

    [[nodiscard]] bool is_of(const Scheme& other) const {
      return scheme.lattice == other.lattice && scheme.collision == other.collision &&
             scheme.precision == other.precision;
    }
  };

  std::string name;
  std::string backend;
  Figures data_sheet{};
  Figures measured{};           ///< Its source is that of the lists below too.
  std::vector<Level> levels{};  ///< The smallest first.
  std::vector<Stride> strides{};
  std::vector<Landmark> landmarks{};
  std::vector<KernelSpeed> kernels{};
};

/// Reads the bytes of a machine file that messages call `source`. Throws InputError.
Machine parse_machine(std::string_view bytes, std::string_view source);

/// The file of that path, or else the machine of that name that is built in. Throws InputError.
Machine load_machine(const std::string& path_or_name);

std::vector<std::string_view> built_in_machines();

/// A file that parses to the same machine, to six digits.
std::string machine_text(const Machine& machine);

}  // namespace eddyline::perf
