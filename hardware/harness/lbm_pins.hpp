#pragma once

#include <array>
#include <cstdint>

// What passes between Eddyline and the model that Verilator makes of lbm_top. Lowest bits come first.

namespace eddyline::hardware {

/// Room for the widest beat of a stream.
using Beat = std::array<std::uint32_t, 8>;
/// Room for the widest beat of a memory, or flit of a link.
using WideBeat = std::array<std::uint32_t, 32>;

/// Those of one AXI4 master.
struct MemoryInputs {
  bool arready, rvalid, rlast, awready, wready, bvalid;
  std::uint32_t rresp, bresp;
  WideBeat rdata;
};

struct MemoryOutputs {
  bool arvalid, rready, awvalid, wvalid, wlast, bready;
  std::uint64_t araddr, awaddr;
  std::uint32_t arlen, awlen;
  WideBeat wdata;
};

struct LinkInputs {
  bool tx_ready, tx_credit, rx_valid;
  WideBeat rx_flit;
};

struct LinkOutputs {
  bool tx_valid, rx_credit;
  WideBeat tx_flit;
};

struct InputPins {
  bool rst_n, awvalid, wvalid, bready, arvalid, rready, tvalid, tready;
  std::uint32_t awaddr, wdata, wstrb, araddr;
  Beat tdata;
};

struct OutputPins {
  bool awready, wready, bvalid, arready, rvalid, tready, tvalid, tlast;
  std::uint32_t bresp, rdata, rresp;
  Beat tdata;
};

/// The ports of which a design has several, or none. Data counts only while it is valid.
struct PortPins {
  int channels, links, flit_bits;
  const MemoryInputs* memory_in;
  MemoryOutputs* memory_out;
  const LinkInputs* link_in;
  LinkOutputs* link_out;
};

extern "C" {
/// Every register and memory starts at random, so that a missing reset shows.
void* lbm_create();
void lbm_destroy(void* model);
/// Gives the outputs as they are just before a rising edge, and then makes that edge.
void lbm_cycle(void* model, const InputPins* in, OutputPins* out, const PortPins* ports);
}

}  // namespace eddyline::hardware
