#include "accelerator/rtl/board.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <tuple>

namespace eddyline::hardware {
namespace {

constexpr std::size_t kMostOpenBursts = 256;
constexpr double kBufferedBeats = 32;  // In the memory's controller.
constexpr std::uint32_t kSlaveError = 2;

/// Bandwidth that is left unused does not build up past what a buffer holds.
double refilled(double allowance, const PortSpeed& speed, double most) {
  return std::min(allowance, most) + speed.bytes_a_cycle;
}

}  // namespace

PortSpeed PortSpeed::of(double gbs, double ns, double clock_mhz) {
  return {1e3 * gbs / clock_mhz, std::max<Index>(1, std::llround(1e-3 * ns * clock_mhz))};
}

Index link_depth_for(const Design& design, const PortSpeed& link) {
  constexpr Index kTurnaround = 8;  // Through the registers of both ends.
  const double flits_a_cycle = std::min(8 * link.bytes_a_cycle / design.flit_bits(), 1.0);
  const double flits = flits_a_cycle * static_cast<double>(2 * link.latency + kTurnaround);
  return power_of_two_from(static_cast<Index>(std::ceil(std::min<double>(flits, kDeepestLink))));
}

Dram::Dram(const PortSpeed& speed, int beat_bytes, unsigned seed)
    : speed_(speed), beat_bytes_(beat_bytes), random_(seed), stalls_(speed.stall_share) {}

std::span<std::uint32_t> Dram::beat(Index place) {
  const Index size = beat_bytes_ / 4;
  if ((place + 1) * size > std::ssize(words_)) return {};
  return std::span(words_).subspan(place * size, size);
}

/// AXI4 orders no read against a write, so none may be open together with one of the same place.
Dram::Burst Dram::accept(std::uint64_t address, std::uint32_t length, const std::deque<Burst>& others) const {
  const Burst burst{static_cast<Index>(address / beat_bytes_), length + 1, now_ + speed_.latency};
  if (address % beat_bytes_ != 0 || address % 4096 + burst.beats * beat_bytes_ > 4096)
    throw std::logic_error("the accelerator began a burst that is unaligned or crosses 4 KB");
  for (const Burst& other : others) {
    if (burst.first < other.first + other.beats && other.first < burst.first + burst.beats)
      throw std::logic_error("the accelerator reads and writes one place at once");
  }
  return burst;
}

void Dram::drive(MemoryInputs& in) {
  allowance_ = refilled(allowance_, speed_, kBufferedBeats * beat_bytes_);
  in.arready = reads_.size() < kMostOpenBursts && !stalls();
  in.awready = writes_.size() < kMostOpenBursts && !stalls();
  in.wready = written_ < writes_.size() && allowance_ >= beat_bytes_ && !stalls();

  // Writes go first. Reads cannot starve, as there is then soon nothing left to write.
  const double needed = (in.wready && wants_to_write_ ? 2.0 : 1.0) * beat_bytes_;
  if (!is_sending_ && !reads_.empty() && reads_.front().due <= now_ && allowance_ >= needed && !stalls()) {
    const Burst& burst = reads_.front();
    const auto words = beat(burst.first + burst.done);
    std::ranges::copy(words, in.rdata.begin());
    in.rresp = words.empty() ? kSlaveError : 0;
    in.rlast = burst.done + 1 == burst.beats;
    is_sending_ = true;
    allowance_ -= beat_bytes_;
    in.wready = in.wready && allowance_ >= beat_bytes_;
  } else if (!is_sending_) {
    in.rdata.fill(~0U);
  }
  in.rvalid = is_sending_;

  is_answering_ = is_answering_ || (written_ > 0 && writes_.front().due <= now_ && !stalls());
  in.bvalid = is_answering_;
  in.bresp =
      is_answering_ && beat(writes_.front().first + writes_.front().beats - 1).empty() ? kSlaveError : 0;
}

void Dram::sense(const MemoryInputs& in, const MemoryOutputs& out) {
  const auto reading = [](const MemoryOutputs& pins) {
    return std::tie(pins.arvalid, pins.araddr, pins.arlen);
  };
  const auto writing = [](const MemoryOutputs& pins) {
    return std::tie(pins.awvalid, pins.awaddr, pins.awlen);
  };
  const auto data = [](const MemoryOutputs& pins) { return std::tie(pins.wvalid, pins.wlast, pins.wdata); };
  if ((waiting_.arvalid && reading(waiting_) != reading(out)) ||
      (waiting_.awvalid && writing(waiting_) != writing(out)) ||
      (waiting_.wvalid && data(waiting_) != data(out)))
    throw std::logic_error("the accelerator changed an AXI transfer to its memory that was waiting");
  waiting_ = out;
  waiting_.arvalid = out.arvalid && !in.arready;
  waiting_.awvalid = out.awvalid && !in.awready;
  waiting_.wvalid = out.wvalid && !in.wready;
  wants_to_write_ = out.wvalid;

  if (in.rvalid && out.rready) {
    is_sending_ = false;
    bytes_moved_ += beat_bytes_;
    if (++reads_.front().done == reads_.front().beats) reads_.pop_front();
  }
  if (out.wvalid && in.wready) {
    Burst& burst = writes_[written_];
    const auto words = beat(burst.first + burst.done++);
    std::copy_n(out.wdata.begin(), words.size(), words.begin());
    if (out.wlast != (burst.done == burst.beats))
      throw std::logic_error("the accelerator's WLAST does not end its burst");
    burst.due = now_ + speed_.latency;
    written_ += out.wlast ? 1 : 0;
    allowance_ -= beat_bytes_;
    bytes_moved_ += beat_bytes_;
  }
  if (in.bvalid && out.bready) {
    is_answering_ = false;
    writes_.pop_front();
    --written_;
  }
  if (out.arvalid && in.arready) reads_.push_back(accept(out.araddr, out.arlen, writes_));
  if (out.awvalid && in.awready) writes_.push_back(accept(out.awaddr, out.awlen, reads_));
  ++now_;
}

Links::Links(const PortSpeed& speed, int count, int flit_bits, unsigned seed)
    : speed_(speed), flit_bytes_(flit_bits / 8.0), random_(seed), stalls_(speed.stall_share), wires_(count) {}

/// Those that had a flit in the last cycle get the bandwidth in turn, and the others any that is left.
void Links::begin_cycle() {
  ++now_;
  allowance_ = refilled(allowance_, speed_, static_cast<double>(wires_.size()) * flit_bytes_);
  double left = allowance_;
  for (const bool is_asked : {true, false}) {
    for (std::size_t n = 0; n < wires_.size(); ++n) {
      Wire& wire = wires_[(turn_ + n) % wires_.size()];
      if (wire.is_asked != is_asked) continue;
      wire.is_granted = left >= flit_bytes_ && !stalls_(random_);
      if (wire.is_granted) left -= flit_bytes_;
    }
  }
}

void Links::drive(int link, LinkInputs& sender, LinkInputs& receiver) {
  Wire& wire = wires_[link];
  sender.tx_ready = wire.is_granted;
  sender.tx_credit = !wire.credits.empty() && wire.credits.front() <= now_ && !stalls_(random_);
  if (sender.tx_credit) wire.credits.pop_front();
  receiver.rx_valid = !wire.flits.empty() && wire.flits.front().first <= now_;
  if (!receiver.rx_valid) return;
  receiver.rx_flit = wire.flits.front().second;
  wire.flits.pop_front();
}

void Links::sense(int link, const LinkInputs& in, const LinkOutputs& sender, const LinkOutputs& receiver) {
  Wire& wire = wires_[link];
  wire.is_asked = sender.tx_valid;
  if (receiver.rx_credit) wire.credits.push_back(now_ + speed_.latency);
  if (!sender.tx_valid || !in.tx_ready) return;
  wire.flits.emplace_back(now_ + speed_.latency, sender.tx_flit);
  allowance_ -= flit_bytes_;
  turn_ = link + 1;
}

}  // namespace eddyline::hardware
