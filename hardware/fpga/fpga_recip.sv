// 1 / a in FP32 with the bits of fp_recip, after 27 cycles. It divides without restoring, so a stage is one adder.
module fpga_recip (
  input  logic        clk_i,
  input  logic [31:0] a_i,
  output logic [31:0] result_o
);

  localparam int Stages = 24;

  // For a significand m above 1, 2 / m has a leading one and leaves 2 - m. A negative rest means a bit of 0, and that
  // the next stage adds the divisor back.
  for (genvar s = 0; s <= Stages; s++) begin : gen_stage
    /* verilator lint_off UNUSEDSIGNAL */
    logic [24:0]       rest_q;  // Of the last only the sign is needed.
    logic [Stages-1:0] quotient;
    /* verilator lint_on UNUSEDSIGNAL */
    logic [31:0]       a_q;

    if (s == 0) begin : gen_first
      always_ff @(posedge clk_i) begin
        a_q    <= a_i;
        rest_q <= {1'b0, -{1'b1, a_i[22:0]}};
      end
      assign quotient = '0;
    end else begin : gen_later
      logic              adds;
      logic [24:0]       divisor;
      logic [Stages-2:0] earlier_q;

      assign adds    = gen_stage[s-1].rest_q[24];
      assign divisor = {2'b01, gen_stage[s-1].a_q[22:0]} ^ {25{adds}};

      always_ff @(posedge clk_i) begin
        a_q       <= gen_stage[s-1].a_q;
        rest_q    <= 25'(({gen_stage[s-1].rest_q[23:0], 2'b0} - {divisor, adds}) >> 1);
        earlier_q <= gen_stage[s-1].quotient[Stages-2:0];
      end
      assign quotient = {earlier_q, ~rest_q[24]};
    end
  end

  logic [31:0] a;
  assign a = gen_stage[Stages].a_q;

  fpga_round u_round (
    .clk_i,
    .sign_i  (a[31]),
    .exp_i   (10'd253 - {2'b0, a[30:23]}),
    .frac_i  (gen_stage[Stages].quotient[Stages-1:1]),
    .guard_i (gen_stage[Stages].quotient[0]),
    .sticky_i(1'b1),
    .zero_i  (&a[30:23]),
    .inf_i   (a[30:23] == '0),
    .nan_i   ((&a[30:23]) & (|a[22:0])),
    .result_o
  );

endmodule
