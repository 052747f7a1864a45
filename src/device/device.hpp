#pragma once

#include <functional>
#include <limits>
#include <span>
#include <vector>

#include "grid/grid.hpp"

namespace eddyline {

/// Rows of `width` units, which follow each other on the host and start `stride` apart on the device.
struct Rows {
  Index width = 0;
  Index count = 1;
  Index stride = 0;
};

/// The memory of a processor or a GPU, and its queue of work. It knows nothing of fluids.
///
/// It owns its arrays. The host may do arithmetic on their addresses, but only kernels may follow them.
class Device {
 public:
  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  [[nodiscard]] Index bytes() const { return bytes_; }
  [[nodiscard]] virtual Index largest_allocation() const { return std::numeric_limits<Index>::max(); }

  /// The bytes of the widest real that its loops compute with.
  [[nodiscard]] virtual int widest_real() const { return sizeof(double); }

  /// Whether neighbouring items of a loop run in step, and so read fastest from neighbouring addresses.
  [[nodiscard]] virtual bool runs_items_in_step() const { return true; }

  /// An array of zero bytes. Throws MachineError.
  template <class T = char>
  T* allocate(Index count) {
    void* array = allocate_bytes(count * Index{sizeof(T)});
    count_bytes(count * Index{sizeof(T)});
    return static_cast<T*>(array);
  }
  template <class T>
  T* copy_of(const std::vector<T>& array) {
    T* copy = allocate<T>(std::ssize(array));
    upload<T>(array, copy);
    return copy;
  }

  /// For memory that is held beside its arrays.
  void count_bytes(Index bytes) { bytes_ += bytes; }

  /// Copies follow all earlier work. The host's side may be used as soon as they return.
  template <class T>
  void upload(std::span<const T> from, T* to) {
    if (!from.empty()) copy_in(from.data(), {static_cast<Index>(from.size_bytes())}, to);
  }
  template <class T>
  void download(const T* from, std::span<T> to) {
    if (!to.empty()) copy_out(from, {static_cast<Index>(to.size_bytes())}, to.data());
  }
  template <class T>
  T download(const T* from) {
    T value;
    download<T>(from, {&value, 1});
    return value;
  }

  /// The same for numbers that have `real_bytes` each on the device, and lie there end to end or in rows.
  void upload_reals(std::span<const double> from, void* to, int real_bytes, Rows rows = {});
  void download_reals(const void* from, std::span<double> to, int real_bytes, Rows rows = {});

  virtual void clear(void* array, Index bytes) = 0;

  /// Returns when all its work is done.
  virtual void wait() {}

  /// Holds back its later work until all that another queue on the same memory now has is done.
  virtual void follow(Device& /*other*/) {}

  /// Does the work that `launch` issues, which must be the same in all calls with one key. It may replay a
  /// recording of that work instead, and then returns true.
  virtual bool replay(Index /*key*/, const std::function<void()>& launch) {
    launch();
    return false;
  }

 private:
  virtual void* allocate_bytes(Index bytes) = 0;
  virtual void copy_in(const void* from, const Rows& bytes, void* to) = 0;
  virtual void copy_out(const void* from, const Rows& bytes, void* to) = 0;

  Index bytes_ = 0;
};

/// Makes the back ends take that one of a host's equal cards, counting round. Call it before any other.
void use_card(int number);
int card_number();

}  // namespace eddyline
