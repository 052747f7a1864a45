#include "accelerator/rtl/bus.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "accelerator/rtl/model.hpp"

namespace eddyline::hardware {

Bus::Bus(const Design& design, const Board& board) : chips_(board.chips), flit_bits_(design.flit_bits()) {
  if (board.chips > 1 && design.link_depth == 0) throw std::logic_error("several chips need links");
  const Model model = model_of(design);
  cycle_ = model.function<decltype(lbm_cycle)>("lbm_cycle");
  const Index channels = design.streams() ? design.channels() : 0;
  const int links = design.link_depth == 0 ? 0 : design.streams() ? 1 : 2;
  for (unsigned seed = 0; Chip & chip : chips_) {
    chip.model = {model.function<decltype(lbm_create)>("lbm_create")(),
                  model.function<decltype(lbm_destroy)>("lbm_destroy")};
    for (Index n = 0; n < channels; ++n)
      chip.memories.emplace_back(board.memory, design.beat_bytes(), ++seed);
    chip.memory_in.resize(channels);
    chip.memory_out.resize(channels);
    chip.links.emplace(board.link, links, flit_bits_, ++seed);
    chip.link_in.resize(links);
    chip.link_out.resize(links);
  }
  reset();
}

void Bus::clock(Chip& chip) {
  const PortPins ports{static_cast<int>(chip.memory_in.size()),
                       static_cast<int>(chip.link_in.size()),
                       flit_bits_,
                       chip.memory_in.data(),
                       chip.memory_out.data(),
                       chip.link_in.data(),
                       chip.link_out.data()};
  cycle_(chip.model.get(), &chip.in, &chip.out, &ports);
}

void Bus::reset() {
  constexpr int kResetCycles = 4;
  for (Chip& chip : chips_) {
    chip.in = {};
    for (int n = 0; n < kResetCycles; ++n) clock(chip);
    chip.in.rst_n = true;
    chip.arriving.clear();
    chip.packets.clear();
  }
}

/// Link 0 leads to the chip below, and link 1 to the chip above.
Bus::Chip& Bus::receiver_of(Index chip, int link) {
  return chips_[(chip + chips() - 1 + 2 * link) % chips()];
}

void Bus::cycle() {
  const int links = static_cast<int>(chips_.front().link_in.size());
  for (Index n = 0; n < chips() && links > 0; ++n) {
    Chip& chip = chips_[n];
    chip.links->begin_cycle();
    for (int link = 0; link < links; ++link)
      chip.links->drive(link, chip.link_in[link], receiver_of(n, link).link_in[link]);
  }
  for (Chip& chip : chips_) {
    for (std::size_t n = 0; n < chip.memories.size(); ++n) chip.memories[n].drive(chip.memory_in[n]);
    cycle_host(chip);
    for (std::size_t n = 0; n < chip.memories.size(); ++n)
      chip.memories[n].sense(chip.memory_in[n], chip.memory_out[n]);
  }
  for (Index n = 0; n < chips(); ++n) {
    Chip& chip = chips_[n];
    for (int link = 0; link < links; ++link)
      chip.links->sense(link, chip.link_in[link], chip.link_out[link], receiver_of(n, link).link_out[link]);
  }
}

void Bus::cycle_host(Chip& chip) {
  const InputPins was_in = chip.in;
  const OutputPins was = chip.out;
  chip.in.tready = is_willing();
  chip.in.bready = is_willing();
  chip.in.rready = is_willing();
  clock(chip);

  const auto stream = [](const OutputPins& pins) { return std::tie(pins.tvalid, pins.tlast, pins.tdata); };
  const auto reading = [](const OutputPins& pins) { return std::tie(pins.rvalid, pins.rresp, pins.rdata); };
  const auto writing = [](const OutputPins& pins) { return std::tie(pins.bvalid, pins.bresp); };
  if ((was.tvalid && !was_in.tready && stream(was) != stream(chip.out)) ||
      (was.rvalid && !was_in.rready && reading(was) != reading(chip.out)) ||
      (was.bvalid && !was_in.bready && writing(was) != writing(chip.out)))
    throw std::logic_error("the accelerator changed an AXI transfer that was waiting");

  if (!chip.out.tvalid || !chip.in.tready) return;
  chip.arriving.push_back(chip.out.tdata);
  if (chip.out.tlast) chip.packets.push_back(std::exchange(chip.arriving, {}));
}

void Bus::cycle_until(const std::function<bool()>& is_done) {
  constexpr int kPatience = 10'000;
  for (int n = 0; n < kPatience; ++n) {
    cycle();
    if (is_done()) return;
  }
  throw std::logic_error("the accelerator does not answer on an AXI channel");
}

bool Bus::write(std::uint32_t address, std::uint32_t value, std::optional<Index> chip,
                std::uint32_t strobes) {
  struct Pending {
    Chip* chip;
    bool has_address = true;
    bool has_data = true;
  };
  std::vector<Pending> pending;
  for (Index n = chip.value_or(0); n <= chip.value_or(chips() - 1); ++n) pending.push_back({&chips_[n]});
  // Until they are valid, the lines carry rubbish.
  const auto offer = [&](const Pending& write) {
    InputPins& in = write.chip->in;
    in.awvalid = write.has_address && (in.awvalid || is_willing());
    in.wvalid = write.has_data && (in.wvalid || is_willing());
    in.awaddr = (in.awvalid ? address : ~address) & 0xfffU;
    in.wdata = in.wvalid ? value : ~value;
    in.wstrb = in.wvalid ? strobes : 0;
  };
  std::ranges::for_each(pending, offer);
  bool is_accepted = true;
  cycle_until([&] {
    for (Pending& write : pending) {
      const InputPins& in = write.chip->in;
      const OutputPins& out = write.chip->out;
      if (out.bvalid && (write.has_address || write.has_data))
        throw std::logic_error("the accelerator answered a write too soon");
      write.has_address = write.has_address && !(in.awvalid && out.awready);
      write.has_data = write.has_data && !(in.wvalid && out.wready);
      offer(write);
      is_accepted = is_accepted && !(out.bvalid && out.bresp != 0);
    }
    std::erase_if(pending,
                  [](const Pending& write) { return write.chip->out.bvalid && write.chip->in.bready; });
    return pending.empty();
  });
  return is_accepted;
}

void Bus::set(std::uint32_t address, std::uint32_t value, std::optional<Index> chip) {
  if (!write(address, value, chip))
    throw std::logic_error(fmt::format("the accelerator refused {} for its register {:#x}", value, address));
}

std::optional<std::uint32_t> Bus::read(std::uint32_t address, Index chip) {
  InputPins& in = chips_[chip].in;
  const OutputPins& out = chips_[chip].out;
  in.arvalid = true;
  in.araddr = address & 0xfffU;
  cycle_until([&] { return out.arready; });
  in.arvalid = false;
  in.araddr = ~address & 0xfffU;
  cycle_until([&] { return out.rvalid && in.rready; });
  return out.rresp == 0 ? std::optional(out.rdata) : std::nullopt;
}

Index Bus::read_counter(std::uint32_t address) {
  return Index{read(address + 4).value()} << 32 | read(address).value();
}

void Bus::wait_for_zero(std::uint32_t address, std::uint32_t bits, Index patience) {
  for (Index chip = 0; chip < chips(); ++chip) {
    for (Index polls = 0, last = -1;; ++polls) {
      const Index value = read(address, chip).value();
      if ((value & bits) == 0) break;
      if (std::exchange(last, value) != value) polls = 0;
      if (polls > patience) throw std::logic_error("the accelerator hangs");
    }
  }
}

void Bus::send(const Beat& beat, Index chip) {
  InputPins& in = chips_[chip].in;
  while (!is_willing()) cycle();
  in.tvalid = true;
  in.tdata = beat;
  cycle_until([&] { return chips_[chip].out.tready; });
  in.tvalid = false;
  in.tdata.fill(~0U);
}

}  // namespace eddyline::hardware
