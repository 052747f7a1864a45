// A value shifted left by 0 to 15 places. It takes one cycle in logic, or two as a product with a power of two, which
// an FPGA finds in a DSP block.
module shift_left #(
  parameter int Width = 24,
  parameter bit InDsp = 0
) (
  input  logic              clk_i,
  input  logic [Width-1:0]  value_i,
  input  logic [3:0]        amount_i,
  output logic [Width+14:0] shifted_o
);

  if (InDsp) begin : gen_product
    logic [Width-1:0]  value_q;
    logic [15:0]       power_q;
    logic [Width+15:0] product;
    logic              unused_top;

    always_ff @(posedge clk_i) begin
      value_q <= value_i;
      power_q <= 16'b1 << amount_i;
    end
    dsp_product #(.AW(Width), .BW(16), .Carries(0)) u_product (
      .clk_i, .a_i(value_q), .b_i(power_q), .product_o(product)
    );
    assign {unused_top, shifted_o} = product;
  end else begin : gen_shifter
    always_ff @(posedge clk_i) shifted_o <= {15'b0, value_i} << amount_i;
  end

endmodule
