// Two steps of D3Q27 in one sweep, with the bits of two single sweeps and half their memory traffic.
//
// A block marches a tile along z, one warp a row, and each plane that the first step completes goes straight
// into the second. There is no halo warp: each step invalidates one more cell of a margin that is computed
// along with the tile. Along x the margin is the first and last lanes. Along y it is a warp on either side,
// which takes only the first step, and also collides the row beyond its own: the ring.
//
// So a warp exchanges data only with the two beside it, and waits only for them. The rows drift apart, and
// some compute while others use shared memory.

#include "sweeps/moments/cuda/block.cuh"
#include "sweeps/moments/cuda/marks.cuh"
#include "sweeps/moments/cuda/rounding.cuh"
#include "sweeps/moments/cuda/sweep_kernels.hpp"

namespace eddyline::cuda {
namespace {

constexpr int kMargin = DoubleSweep::kMargin;
using State = physics::State<float, 3>;
using Moments = physics::Moments<float, 3>;
using March = physics::March<float, 3>;
using Parts = RowParts<float, 2>;

using OwnSlots = RowSlots<DoubleSweep::kParkedBytes>;
using MarginSlots = RowSlots<0>;
static_assert(OwnSlots::kBytesARow == DoubleSweep::kShared.a_warp);

/// What all cells of a step share. It lies at the start of shared memory, as the state would evict it from
/// L1.
struct alignas(16) StepConstants {
  physics::Array<float, 3> force_increment;
  std::uint32_t dither_counter;  ///< Of the grid's first pair of cells.
};

/// Before the first own row's slots and after the last's lie those of the margin, and one for the ring.
constexpr int kOuterBytes = MarginSlots::kBytesARow + kSlotBytes;
constexpr int kFirstOwnSlots = 2 * sizeof(StepConstants) + kOuterBytes;
static_assert(kFirstOwnSlots + kOuterBytes == DoubleSweep::kShared.bytes(DoubleSweep::kExtraWarps));

EDDYLINE_DEVICE StepConstants* step_constants() { return reinterpret_cast<StepConstants*>(shared_memory()); }

/// The cell that stands at position i of an axis; past a face that does not wrap, the nearest, whose value
/// goes unused.
EDDYLINE_DEVICE int cell_at(int i, Index length, bool wraps, int width = 1) {
  const auto n = static_cast<int>(length);
  return wraps ? (min(i, n + kMargin - width) + kMargin * n) % n : min(max(i, 0), n - width);
}

/// `IsOwn` is false for a row of the margin.
template <class F, ViscosityLaw Law, bool IsOwn>
class RowSweep {
  using Own = Cells<F, 3, Law>;
  using Slots = std::conditional_t<IsOwn, OwnSlots, MarginSlots>;

 public:
  EDDYLINE_DEVICE RowSweep(const SweepArguments<F>& a, const BlockTile& tile, int row)
      : a_(a),
        tile_(tile),
        lane_(threadIdx.x),
        row_(row),
        x_(a.first_x + tile.column * DoubleSweep::kWidth - kMargin + 2 * lane_),
        y_(cell_at(tile.first_row + row, a.layout.rows, a.wraps[1])),
        at_left_(!a.wraps[0] && x_ == 0),
        at_right_(!a.wraps[0] && x_ + 2 == a.layout.nx),
        face_sign_(sign_of(a.ghosts[0][at_right_])),
        slots_{shared_memory() + kFirstOwnSlots +
               (row < 0 ? -MarginSlots::kBytesARow : row * OwnSlots::kBytesARow)},
        own_(a, y_, stored_x()),
        padded_(kept(y_ * a.layout.pitch + stored_x())),
        pair_(kept(y_ * a.layout.whole_pairs.a_row + stored_x() / 2)) {}

  /// Without `Walls` there is no code for solid cells, boundary cells or the faces of x.
  template <bool Walls>
  EDDYLINE_DEVICE void sweep() {
    // A lane at a face is valid though it lies in the margin. See Columns.
    const bool writes_margin = a_.first_x > 0 && (at_left_ || at_right_);
    const bool writes = IsOwn && ((lane_ > 0 && lane_ < kWarp - 1) || writes_margin) && x_ < a_.layout.nx;
    // At a slip face a row gets back what it sent.
    char* const below = is_at_face(false) ? slots_.lower() : slots_.below();
    char* const above = is_at_face(true) ? slots_.upper() : slots_.above();
    const bool is_closed = Walls && (is_closed_at(false) || is_closed_at(true));
    const bool has_ring = !IsOwn && !is_at_face(row_ > 0);
    const Index to_ring = (cell_at(y_ + (row_ < 0 ? -1 : 1), a_.layout.rows, true) - y_) * a_.layout.pitch *
                          Own::kSize * Index{sizeof(typename F::Stored)};
    March marches[2][2] = {};  // By step and cell.
    Marks marks[2];
    uint2 segment{};

    const char* from = first_plane();
    char* to = a_.to + (tile_.first_plane - 2 * kMargin) * a_.plane_bytes;
    typename Own::RowReader ring = own_;
    own_.fetch(from);
    if (!IsOwn) ring.fetch(from + to_ring);
    // Plane z is read, the first step completes plane z - 1, and the second plane z - 2.
    // A spilled register would come back from L2, as the state flushes L1. Unrolling spills.
#pragma unroll 1
    for (int z = tile_.first_plane - kMargin; z < tile_.last_plane + kMargin; ++z, to += a_.plane_bytes) {
      if (has_ring) send_inward(ring);
      if (Walls) look_ahead(z, segment, marks);
      State s[2] = {own_.state(a_, 0), own_.state(a_, 1)};
      Moments m[2];
      Parts parts = send(s, slots_.lower(), slots_.upper());
      if (is_closed) close_faces();
      from = plane_after(z, from);
      own_.words.prefetch(from, own_.at);  // There are no registers to load it into just yet.
      if (!IsOwn) ring.words.prefetch(from + to_ring, ring.at);
      meet_neighbours();
      receive<Walls>(parts, below, above, m);
      push_first(z, marches[0], m);
      finish(0, z - 1, m, marks[0], writes && z > tile_.first_plane && z <= tile_.last_plane, s,
             [&] { Own::decode_counts(a_, s); });

      parts = send(s, below, above);
      if (is_closed) close_faces();
      meet_neighbours();
      if (IsOwn) {
        receive<Walls>(parts, slots_.lower(), slots_.upper(), m);
        push_second(z - 1, marches[1], m);
      }
      own_.fetch(from);
      if (!IsOwn) ring.fetch(from + to_ring);
      if (!writes || z < tile_.first_plane + kMargin) continue;
      finish(1, z - 2, m, marks[1], true, s, [&] { packed<F, 3>(s).store(to, own_.at); });
    }
  }

 private:
  EDDYLINE_DEVICE int stored_x() const { return cell_at(x_, a_.layout.nx, a_.wraps[0], 2); }
  EDDYLINE_DEVICE auto lane_offsets() const { return Parts::Lines::offsets(0, lane_); }
  EDDYLINE_DEVICE int planes() const { return static_cast<int>(a_.layout.planes); }

  /// Past a face that does not wrap, any plane will do.
  EDDYLINE_DEVICE int stored_z(int z) const {
    return z + (z < 0 ? planes() : 0) - (z < planes() ? 0 : planes());
  }

  /// Past a face that does not wrap there is one ghost plane, which stands for both.
  EDDYLINE_DEVICE const char* first_plane() const {
    const int z = tile_.first_plane - kMargin;
    return z >= 0 ? a_.from + z * a_.plane_bytes : a_.ghost_planes[0] + (z + kMargin) * ghost_stride();
  }
  EDDYLINE_DEVICE Index ghost_stride() const { return a_.wraps[2] ? a_.plane_bytes : 0; }

  /// Plane z + 1, where `plane` is plane z. The last is fetched twice.
  EDDYLINE_DEVICE const char* plane_after(int z, const char* plane) const {
    const char* next = plane + (z + 1 < 0 || z + 1 > planes() ? ghost_stride() : a_.plane_bytes);
    if (z + 1 == 0) next = a_.from;
    if (z + 1 == planes()) next = a_.ghost_planes[1];
    return z + 1 == tile_.last_plane + kMargin ? plane : next;
  }

  EDDYLINE_DEVICE bool is_at_face(bool up) const {
    return !a_.wraps[1] && y_ == (up ? static_cast<int>(a_.layout.rows) - 1 : 0);
  }
  EDDYLINE_DEVICE bool is_closed_at(bool up) const { return is_at_face(up) && a_.ghosts[1][up].from < 0; }

  /// Each two neighbouring rows have a barrier of their own, from number 1 on. Even rows look down first and
  /// odd rows up, so that all meet in two rounds. An own row has both neighbours, unless it lies at a face.
  EDDYLINE_DEVICE void meet_neighbours() const {
#pragma unroll
    for (int round = 0; round < 2; ++round) {
      const int up = (row_ & 1) ^ round;
      if (IsOwn ? !is_at_face(up) : up == (row_ < 0)) barrier(2, 1 + row_ + up);
    }
  }

  /// Nothing comes in through a closed face.
  EDDYLINE_DEVICE void close_faces() const {
    if (is_closed_at(false)) Parts::Lines{}.store(slots_.lower(), lane_offsets());
    if (is_closed_at(true)) Parts::Lines{}.store(slots_.upper(), lane_offsets());
  }

  /// Leaves the ring's parts where a warp of its own would.
  EDDYLINE_DEVICE void send_inward(const typename Own::RowReader& ring) const {
    Parts parts;
#pragma unroll
    for (int cell = 0; cell < 2; ++cell)
      parts.split(cell, Own::collide(a_, ring.state(a_, cell)), row_ < 0 ? 1.0F : -1.0F);
    parts.up.store(row_ < 0 ? slots_.below() : slots_.above(), lane_offsets());
  }

  /// Moves the marks on to planes z - 1 and z - 2, and fetches those of plane z.
  EDDYLINE_DEVICE void look_ahead(int z, uint2& segment, Marks (&marks)[2]) const {
    marks[1] = marks[0];
    marks[0] = Marks::of(segment, padded_ % Segment::kCells);
    marks[0].prefetch(a_.correction[0]);
    marks[1].prefetch(a_.correction[1]);
    segment = __ldg(reinterpret_cast<const uint2*>(a_.segments + stored_z(z) * a_.segments_a_plane +
                                                   padded_ / Segment::kCells));
  }

  EDDYLINE_DEVICE Parts send(const State (&s)[2], char* down_to, char* up_to) const {
    Parts parts;
#pragma unroll
    for (int cell = 0; cell < 2; ++cell) parts.split(cell, Own::collide(a_, s[cell]));
    parts.store(down_to, up_to, lane_);
    return parts;
  }

  /// Streams along y and x.
  template <bool Walls>
  EDDYLINE_DEVICE void receive(Parts& parts, const char* from_below, const char* from_above,
                               Moments (&m)[2]) const {
    parts.load(from_below, from_above, lane_);
    parts.merge(m);
#pragma unroll
    for (int line = 0; line < physics::kLines<3>; ++line) {
      const auto along = split_along_x(m, line);
      float from_left = __shfl_up_sync(~0U, along[1].up, 1);
      float from_right = __shfl_down_sync(~0U, along[0].down, 1);
      if (Walls && at_left_) from_left = face_sign_ == 0 ? 0 : physics::split<0>(m[0], line, face_sign_).up;
      if (Walls && at_right_)
        from_right = face_sign_ == 0 ? 0 : physics::split<0>(m[1], line, face_sign_).down;
      merge_along_x(m, line, along, from_left, from_right);
    }
  }

  EDDYLINE_DEVICE static float sign_of(const Ghost& ghost) {
    return __uint_as_float(kept(__float_as_uint(ghost.from < 0 ? 0 : ghost.sign)));
  }

  /// Streams plane z along z in the first step, which completes the plane before it.
  EDDYLINE_DEVICE void push_first(int z, March (&marches)[2], Moments (&m)[2]) const {
    const float sign = z < 0 ? a_.ghosts[2][0].sign : z < planes() ? 1 : a_.ghosts[2][1].sign;
    push_parked<IsOwn ? DoubleSweep::kParked : 0>(marches, m, sign, slots_.own());
  }

  /// The same in the second step. That has no ghost planes, so the marches supply what comes through a face.
  EDDYLINE_DEVICE void push_second(int z, March (&marches)[2], Moments (&m)[2]) const {
    if (!a_.wraps[2] && (z == 0 || z == planes())) {
#pragma unroll
      for (int cell = 0; cell < 2; ++cell) {
        if (z == 0) marches[cell].begin_at_face(m[cell], a_.ghosts[2][0].from >= 0);
        if (z != 0) marches[cell].end_at_face(m[cell], a_.ghosts[2][1].from >= 0);
      }
    }
#pragma unroll
    for (int cell = 0; cell < 2; ++cell) marches[cell].push(m[cell]);
  }

  /// Finds the states of plane z after a step, rounded as they are stored, and calls `use`. Cells of the
  /// margin hold anything, so only those that are `in_tile` report saturation.
  template <class Use>
  EDDYLINE_DEVICE void finish(int step, int z, Moments (&m)[2], const Marks& marks, bool in_tile,
                              State (&s)[2], const Use& use) const {
    marks.add_corrections(m, a_.correction[step]);
    const StepConstants constants = step_constants()[step];
#pragma unroll
    for (int cell = 0; cell < 2; ++cell)
      s[cell] = physics::to_state<3, 2, F::kFixed>(m[cell], constants.force_increment);
    bool is_rare = marks.solid() != 0;
    if constexpr (F::kFixed) {
      const std::uint32_t counter =
          constants.dither_counter + pair_ + stored_z(z) * a_.coding.counter_a_plane;
      is_rare |= !round_to_counts<3>(a_.coding, counter, s);
    }
    if (!is_rare) return use();
    if (!clear_and_clamp<F>(s, marks.solid()) && in_tile) *a_.saturated = 1;
    use();
    keep_apart();
  }

  const SweepArguments<F>& a_;
  const BlockTile& tile_;
  const int lane_;
  const int row_;  ///< From the tile's first.
  const int x_;    ///< Of the lane's first cell, counted on past the faces.
  const int y_;
  const bool at_left_;
  const bool at_right_;
  const float face_sign_;  ///< Of the ghost beside the lane; zero if nothing comes in.
  const Slots slots_;
  typename Own::RowReader own_;
  const unsigned padded_;  ///< The lane's index in a plane,
  const unsigned pair_;    ///< and what it adds to the dither's counter.
};

template <class F, ViscosityLaw Law>
__global__ void __launch_bounds__(kWarpsABlock* kWarp, 1)
    double_sweep(const __grid_constant__ SweepArguments<F> a) {
  const BlockTile tile = take_tile(a);
  if (const int step = threadIdx.x; step < 2 && threadIdx.y == 0) {
    const float* force = step == 0 ? a.time_coefficients[0] : a.time_coefficients[1];
    step_constants()[step] = {
        {force[0], force[1], force[2]},
        F::kFixed ? dither_counter(*a.first_time + a.step + step + 1, a.layout, 0, 0) : 0};
  }
  __syncthreads();

  const int first = a.wraps[1] || tile.first_row > 0 ? -1 : 0;
  const int end = tile.rows + (a.wraps[1] || tile.first_row + tile.rows < a.layout.rows ? 1 : 0);
  const int row = warp_number() - 1;
  if (row < first || row >= end) return;

  const auto take = [&](auto sweep) {
    tile.has_walls ? sweep.template sweep<true>() : sweep.template sweep<false>();
  };
  row >= 0 && row < tile.rows ? take(RowSweep<F, Law, true>(a, tile, row))
                              : take(RowSweep<F, Law, false>(a, tile, row));
  if (a.dependency.tiles_done == nullptr) return;
  barrier(end - first);
  if (row == 0 && threadIdx.x == 0) leave(a.dependency, tile);
}

}  // namespace

const void* double_sweep_kernel(Precision precision) {
  return precision == Precision::fixed16
             ? reinterpret_cast<const void*>(&double_sweep<Fixed16<2>, ViscosityLaw::constant>)
             : reinterpret_cast<const void*>(&double_sweep<Fp32<2>, ViscosityLaw::constant>);
}

template <class F>
void DoubleSweep::launch(const SweepArguments<F>& arguments, int rows, ViscosityLaw law,
                         cudaStream_t stream) {
  launch_blocks(law == ViscosityLaw::constant ? double_sweep<F, ViscosityLaw::constant>
                                              : double_sweep<F, ViscosityLaw::smagorinsky>,
                arguments, rows + kExtraWarps, kShared.bytes(rows + kExtraWarps), stream);
}

template void DoubleSweep::launch(const SweepArguments<Fp32<2>>&, int, ViscosityLaw, cudaStream_t);
template void DoubleSweep::launch(const SweepArguments<Fixed16<2>>&, int, ViscosityLaw, cudaStream_t);

}  // namespace eddyline::cuda
