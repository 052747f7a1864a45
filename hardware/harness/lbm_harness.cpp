// Compiled with the Verilator model, when that is first needed.

#include <cstring>
#include <type_traits>

#include "Vlbm_top.h"
#include "lbm_pins.hpp"

namespace eddyline::hardware {
namespace {

struct Context : VerilatedContext {
  Context() {
    threads(1);
    randReset(2);
    randSeed(1);
  }
};

struct Model {
  Context context;
  Vlbm_top top{&context};
};

/// Copies bits between two places, each of which is a port or a pin.
void copy_bits(void* to, int to_bit, const void* from, int from_bit, int count) {
  auto* target = static_cast<unsigned char*>(to);
  const auto* source = static_cast<const unsigned char*>(from);
  const int whole = to_bit % 8 == 0 && from_bit % 8 == 0 ? count / 8 : 0;
  std::memcpy(target + to_bit / 8, source + from_bit / 8, whole);
  for (int n = 8 * whole; n < count; ++n) {
    const int bit = source[(from_bit + n) / 8] >> (from_bit + n) % 8 & 1;
    unsigned char& byte = target[(to_bit + n) / 8];
    byte = (byte & ~(1 << (to_bit + n) % 8)) | bit << (to_bit + n) % 8;
  }
}

/// These two take field n of a port that has one for each channel or link.
template <class Port, class Pin>
void drive(Port& port, int n, const Pin& pin, int bits = 1) {
  copy_bits(&port, n * bits, &pin, 0, bits);
}

template <class Port, class Pin>
void sense(const Port& port, int n, Pin& pin, int bits = 1) {
  pin = {};
  copy_bits(&pin, 0, &port, n * bits, bits);
}

template <class Top, class = void>
constexpr bool kHasMemories = false;
template <class Top>
constexpr bool kHasMemories<Top, std::void_t<decltype(Top::m_axi_arvalid_o)>> = true;

template <class Top>
void drive_ports(Top& top, const InputPins& host, const PortPins& ports) {
  for (int n = 0; n < ports.links; ++n) {
    const LinkInputs& in = ports.link_in[n];
    drive(top.tx_ready_i, n, in.tx_ready);
    drive(top.tx_credit_i, n, in.tx_credit);
    drive(top.rx_valid_i, n, in.rx_valid);
    if (in.rx_valid) drive(top.rx_flit_i, n, in.rx_flit, ports.flit_bits);
  }
  if constexpr (kHasMemories<Top>) {
    for (int n = 0; n < ports.channels; ++n) {
      const MemoryInputs& in = ports.memory_in[n];
      drive(top.m_axi_arready_i, n, in.arready);
      drive(top.m_axi_rvalid_i, n, in.rvalid);
      drive(top.m_axi_rlast_i, n, in.rlast);
      drive(top.m_axi_rresp_i, n, in.rresp, 2);
      drive(top.m_axi_rdata_i, n, in.rdata, ports.flit_bits);
      drive(top.m_axi_awready_i, n, in.awready);
      drive(top.m_axi_wready_i, n, in.wready);
      drive(top.m_axi_bvalid_i, n, in.bvalid);
      drive(top.m_axi_bresp_i, n, in.bresp, 2);
    }
  } else {
    top.s_axis_tvalid_i = host.tvalid;
    std::memcpy(top.s_axis_tdata_i.data(), host.tdata.data(), sizeof top.s_axis_tdata_i);
    top.m_axis_tready_i = host.tready;
  }
}

template <class Top>
void sense_ports(Top& top, OutputPins& host, const PortPins& ports) {
  for (int n = 0; n < ports.links; ++n) {
    LinkOutputs& out = ports.link_out[n];
    sense(top.tx_valid_o, n, out.tx_valid);
    sense(top.rx_credit_o, n, out.rx_credit);
    if (out.tx_valid) sense(top.tx_flit_o, n, out.tx_flit, ports.flit_bits);
  }
  if constexpr (kHasMemories<Top>) {
    for (int n = 0; n < ports.channels; ++n) {
      MemoryOutputs& out = ports.memory_out[n];
      sense(top.m_axi_arvalid_o, n, out.arvalid);
      sense(top.m_axi_araddr_o, n, out.araddr, 64);
      sense(top.m_axi_arlen_o, n, out.arlen, 8);
      sense(top.m_axi_rready_o, n, out.rready);
      sense(top.m_axi_awvalid_o, n, out.awvalid);
      sense(top.m_axi_awaddr_o, n, out.awaddr, 64);
      sense(top.m_axi_awlen_o, n, out.awlen, 8);
      sense(top.m_axi_wvalid_o, n, out.wvalid);
      sense(top.m_axi_wlast_o, n, out.wlast);
      sense(top.m_axi_wdata_o, n, out.wdata, ports.flit_bits);
      sense(top.m_axi_bready_o, n, out.bready);
    }
  } else {
    host.tready = top.s_axis_tready_o;
    host.tvalid = top.m_axis_tvalid_o;
    host.tlast = top.m_axis_tlast_o;
    std::memcpy(host.tdata.data(), top.m_axis_tdata_o.data(), sizeof top.m_axis_tdata_o);
  }
}

}  // namespace

void* lbm_create() { return new Model; }

void lbm_destroy(void* model) {
  auto* whole = static_cast<Model*>(model);
  Verilated::threadContextp(&whole->context);
  whole->top.final();
  delete whole;
}

void lbm_cycle(void* model, const InputPins* in, OutputPins* out, const PortPins* ports) {
  auto& [context, top] = *static_cast<Model*>(model);
  Verilated::threadContextp(&context);
  top.rst_ni = in->rst_n;
  top.s_axil_awvalid_i = in->awvalid;
  top.s_axil_awaddr_i = in->awaddr;
  top.s_axil_wvalid_i = in->wvalid;
  top.s_axil_wdata_i = in->wdata;
  top.s_axil_wstrb_i = in->wstrb;
  top.s_axil_bready_i = in->bready;
  top.s_axil_arvalid_i = in->arvalid;
  top.s_axil_araddr_i = in->araddr;
  top.s_axil_rready_i = in->rready;
  drive_ports(top, *in, *ports);
  top.clk_i = 0;
  top.eval();

  out->awready = top.s_axil_awready_o;
  out->wready = top.s_axil_wready_o;
  out->bvalid = top.s_axil_bvalid_o;
  out->bresp = top.s_axil_bresp_o;
  out->arready = top.s_axil_arready_o;
  out->rvalid = top.s_axil_rvalid_o;
  out->rdata = top.s_axil_rdata_o;
  out->rresp = top.s_axil_rresp_o;
  sense_ports(top, *out, *ports);
  top.clk_i = 1;
  top.eval();
}

}  // namespace eddyline::hardware
