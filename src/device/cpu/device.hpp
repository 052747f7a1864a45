#pragma once

#include <algorithm>
#include <cstring>

#include "device/cpu/pages.hpp"
#include "device/device.hpp"
#include "grid/slabs.hpp"

namespace eddyline::cpu {

class CpuDevice final : public Device {
 public:
  [[nodiscard]] bool runs_items_in_step() const override { return false; }
  void clear(void* array, Index bytes) override { std::memset(array, 0, bytes); }

 private:
  struct alignas(64) CacheLine {
    char bytes[64];
  };

  /// A large array gets pages of its own, which land near the threads that first write to them.
  void* allocate_bytes(Index bytes) override {
    if (bytes > Index{1} << 17) return large_.emplace_back(bytes).data();
    return small_.emplace_back(divide_up(bytes + 1, sizeof(CacheLine))).data();
  }

  void copy_in(const void* from, const Rows& bytes, void* to) override {
    for (Index row = 0; row < bytes.count; ++row)
      std::memcpy(static_cast<char*>(to) + row * bytes.stride,
                  static_cast<const char*>(from) + row * bytes.width, bytes.width);
  }
  void copy_out(const void* from, const Rows& bytes, void* to) override {
    for (Index row = 0; row < bytes.count; ++row)
      std::memcpy(static_cast<char*>(to) + row * bytes.width,
                  static_cast<const char*>(from) + row * bytes.stride, bytes.width);
  }

  std::vector<Pages<char>> large_;
  std::vector<std::vector<CacheLine>> small_;
};

/// Loops on the processor's threads. CudaLoops has the same functions.
struct CpuLoops {
  static constexpr bool kOnHost = true;

  explicit CpuLoops(Device& /*device*/) {}

  /// Calls body(i, the i-th cell of the box).
  template <class Body>
  void for_each_cell(const Box& box, const Body& body) const {
#pragma omp parallel for if (box.size() > 10000)
    for (Index row = 0; row < row_count(box); ++row) {
      Index3 cell = row_start(box, row);
      for (Index i = row * box.extent(0); cell[0] < box.end[0]; ++cell[0]) body(i++, cell);
    }
  }

  /// Calls body(i) for items that cost about as much as a cell.
  template <class Body>
  void for_each_item(Index count, const Body& body) const {
#pragma omp parallel for if (count > 1000)
    for (Index i = 0; i < count; ++i) body(i);
  }

  /// Calls body(i) for items that each walk a list. Costly ones may lie together, so threads take short runs
  /// in turn.
  template <class Body>
  void for_each_list(Index count, const Body& body) const {
#pragma omp parallel for schedule(static, 64) if (count > 128)
    for (Index i = 0; i < count; ++i) body(i);
  }

  /// Calls add(sum, i) for each i, and joins the sums in an order that does not depend on the threads.
  template <class Sum, class Add>
  static void sum(Index count, const Add& add, Sum* result, Index grain = 512) {
    grain = std::max(grain, count >> 16);
    std::vector<Sum> parts(divide_up(count, grain));
#pragma omp parallel for if (parts.size() > 2)
    for (Index part = 0; part < std::ssize(parts); ++part) {
      Sum own;
      for (Index i = part * grain; i < std::min(count, (part + 1) * grain); ++i) add(own, i);
      parts[part] = own;
    }
    *result = {};
    for (const Sum& part : parts) result->add(part);
  }
};

}  // namespace eddyline::cpu
