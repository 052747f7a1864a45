#include "run/head_start.hpp"

#include <gmock/gmock.h>

#include <future>
#include <utility>

#include "eddyline/error.hpp"
#include "io/scratch_folder.hpp"
#include "run/grid_error.hpp"

namespace eddyline {
namespace {

constexpr const char* kDiscInStream = R"toml(
fluid = { viscosity = 0.1 }
domain = { size = [16, 8], cell_size = 0.25 }
boundary = { x_min = { type = "velocity", velocity = [1, 0] }, x_max = "outflow", y = "slip" }
run = { steps = 400, average_from = 1 }
body = [{ name = "disc", shape = "circle", center = [5, 4.1], radius = 1.5 }]
)toml";

Case disc_case(const std::vector<std::string>& overrides = {}) {
  return Case::parse(kDiscInStream, ".", overrides);
}

TEST(HeadStart, GoesNoFurtherThanItMayAndChangesNoBit) {
  HeadStart begun([] { return Simulation(disc_case(), "cpu"); },
                  [](const Simulation& /*made*/) { return 3; });
  Simulation taken = begun.take();
  EXPECT_THAT(taken.progress().step, testing::AllOf(testing::Ge(1), testing::Le(3)));
  const Summary in_parts = taken.run();
  const Summary whole = Simulation(disc_case(), "cpu").run();
  EXPECT_EQ(in_parts.state_hash, whole.state_hash);
  EXPECT_EQ(in_parts.bodies[0].mean->cd, whole.bodies[0].mean->cd);
}

TEST(HeadStart, StopsAnEndlessSimulationWhenItIsTakenOrDropped) {
  std::promise<void> made;
  const auto make = [] { return Simulation(disc_case({"run.steps=2000000000"}), "cpu"); };
  const auto endless = [&](const Simulation& simulation) {
    made.set_value();
    return simulation.progress().last_step;
  };
  {
    const HeadStart dropped(make, endless);
    made.get_future().wait();  // It is made without being asked for.
  }
  made = {};
  EXPECT_EQ(HeadStart(make, endless).take().progress().status, Status::interrupted);
}

TEST(HeadStart, PassesOnWhatItThrew) {
  HeadStart begun([]() -> Simulation { throw MachineError("the GPU failed"); },
                  [](const Simulation& /*made*/) { return 1; });
  EXPECT_THAT([&] { begun.take(); }, testing::ThrowsMessage<MachineError>(testing::HasSubstr("GPU")));
}

TEST(HeadStart, ATwinThatHadOneGivesTheSameFiguresAndCheckpoints) {
  const Case flow_case = disc_case({"run.grid_error=false", "output.checkpoint_every=1.25"});
  const Summary ended = Simulation(flow_case, "cpu").run();
  const eddyline::Setup setup(flow_case, "cpu", solo());
  const ScratchFolder folder;
  int checkpoints = 0;
  TwinOptions options;
  options.checkpoint = [&] {
    ++checkpoints;
    return folder.path() / "twin.eddy";
  };
  const Summary plain = run_twin(setup, ended, options, nullptr).value().summary;
  EXPECT_EQ(std::exchange(checkpoints, 0), 4);
  const Summary early = run_twin(setup, ended, options, begin_twin(setup, ended, options)).value().summary;
  EXPECT_EQ(checkpoints, 4);
  EXPECT_EQ(early.status, Status::finished);
  EXPECT_EQ(early.state_hash, plain.state_hash);
  EXPECT_EQ(early.bodies[0].mean->cd, plain.bodies[0].mean->cd);
}

}  // namespace
}  // namespace eddyline
