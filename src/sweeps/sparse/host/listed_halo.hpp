#pragma once

#include "solver/halo.hpp"

namespace eddyline::cpu {

/// The halo of a sparse grid on the host, which passes cell after cell.
template <class Number, int N>
class ListedHalo {
 public:
  ListedHalo(const Flow& flow, const Layout& layout)
      : ListedHalo(Halo(flow, layout), layout, comm_of(flow)) {}

  [[nodiscard]] Index bytes() const { return exchange_.bytes(); }

  /// The storage is that of a view in loops/cells.hpp.
  template <class Storage>
  void exchange(const Storage& storage) {
    const auto outbox = exchange_.outbox();
#pragma omp parallel for if (send_layer_.size() > 10000)
    for (Index i = 0; i < std::ssize(send_layer_); ++i) outbox[i] = storage.load(send_layer_[i]);
    exchange_.send();
    const auto inbox = exchange_.receive();
#pragma omp parallel for if (ghosts_.size() > 10000)
    for (Index i = 0; i < std::ssize(ghosts_); ++i) storage.store(ghosts_[i], inbox[i]);
  }

 private:
  ListedHalo(const Halo& halo, const Layout& layout, Communicator& comm)
      : send_layer_(padded_indices_in(layout, halo.send_layer)),
        ghosts_(padded_indices_in(layout, halo.ghosts)),
        exchange_(comm, halo.pattern) {}

  std::vector<Index> send_layer_;
  std::vector<Index> ghosts_;
  MessageExchange<physics::Array<Number, N>> exchange_;
};

}  // namespace eddyline::cpu
