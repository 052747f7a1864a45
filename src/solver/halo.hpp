#pragma once

#include "parallel/message_exchange.hpp"
#include "state/layout.hpp"

namespace eddyline {

/// The cells that pass between a subdomain and the others, in its own numbering. All is empty for a grid
/// that is not one.
struct Halo {
  /// With the layout of a sparse grid, only fluid cells pass.
  explicit Halo(const Flow& flow, const Layout& layout = {});

  std::vector<Box> send_layer;  ///< Own cells, in the order in which they are sent.
  std::vector<Box> ghosts;      ///< In the order in which they come.
  ExchangePattern pattern;      ///< Its items are cells.
};

/// Those of the cells that are stored in some boxes, in order.
std::vector<Index> padded_indices_in(const Layout& layout, const std::vector<Box>& boxes);

/// The own cells that no other rank has a ghost of.
Box core_of(const Grid& grid);

/// A halo that passes through the host. Within a box the order of the numbers is the engine's affair.
template <class Number>
class HostHalo : public Halo {
 public:
  HostHalo(const Flow& flow, Index numbers_a_cell)
      : Halo(flow), width_(numbers_a_cell), exchange_(comm_of(flow), pattern, width_) {}

  [[nodiscard]] Index bytes() const { return exchange_.bytes(); }

  /// Calls pack(box, room for its numbers) for the send layer, and sets that going.
  template <class Pack>
  void send(const Pack& pack) {
    for_each(send_layer, exchange_.outbox(), pack);
    exchange_.send();
  }

  void poll() { exchange_.poll(); }

  /// Waits, and calls unpack(box, its numbers) for the ghosts.
  template <class Unpack>
  void receive(const Unpack& unpack) {
    for_each(ghosts, exchange_.receive(), unpack);
  }

 private:
  template <class Visit>
  void for_each(const std::vector<Box>& boxes, std::span<Number> numbers, const Visit& visit) const {
    for (const Box& box : boxes) {
      visit(box, numbers.first(box.size() * width_));
      numbers = numbers.subspan(box.size() * width_);
    }
  }

  Index width_;
  MessageExchange<Number> exchange_;
};

}  // namespace eddyline
