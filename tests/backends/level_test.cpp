#include "solver/level.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "backends/block.hpp"
#include "backends/cpu.hpp"
#include "backends/problem.hpp"
#include "backends/rtl.hpp"
#include "backends/schedule.hpp"
#include "device/cpu/device.hpp"
#include "eddyline/error.hpp"
#include "sweeps/sweeps.hpp"

// The schedule, with a sweep and stages that only keep a diary; and what the real stages declare.

namespace eddyline::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct Diary {
  std::vector<std::string> entries;
  bool ghosts_are_valid = false;
  int exchanges = 0;
  Index most_steps = 0;
};

class MockSweep final : public Sweep {
 public:
  MockSweep(const LevelContext& level, Diary& diary, Overlap overlap)
      : level_(level), diary_(diary), overlap_(overlap), layout_(level.flow.grid, 1) {}

  [[nodiscard]] const Layout& layout() const override { return layout_; }
  CellLoops& cells() override { throw std::logic_error("it has no cells"); }
  [[nodiscard]] Overlap overlap() const override { return overlap_; }

  void advance(Index steps, bool exchanges) override {
    if (exchanges && overlap_ == Overlap::at_start) exchange_halo();
    EXPECT_EQ(diary_.ghosts_are_valid, level_.flow.grid.subdomain.has_value());
    for (Index step = 0; step < steps; ++step)
      diary_.entries.push_back(fmt::format("step {}", level_.clock.time + step));
    diary_.most_steps = std::max(diary_.most_steps, steps);
    diary_.ghosts_are_valid = false;
    if (exchanges && overlap_ == Overlap::at_end) exchange_halo();
  }

  void exchange_halo() override {
    EXPECT_FALSE(std::exchange(diary_.ghosts_are_valid, true));
    ++diary_.exchanges;
  }

 private:
  const LevelContext& level_;
  Diary& diary_;
  Overlap overlap_;
  Layout layout_;
};

class CallingStage final : public Stage {
 public:
  explicit CallingStage(std::function<void(bool is_after)> call) : call_(std::move(call)) {}

  void before_step() override { call_(false); }
  void after_step() override { call_(true); }

 private:
  std::function<void(bool)> call_;
};

class Schedule : public testing::Test {
 protected:
  /// Adds a stage that is as good as its word.
  void add(StageSpec spec) {
    spec.make = [this, spec](Level& level) {
      return std::make_unique<CallingStage>([this, spec, &level](bool is_after) {
        diary.entries.push_back(
            fmt::format("{} {} {}", spec.name, is_after ? "after" : "before", level.time()));
        const bool is_around = spec.when == When::around_step;
        EXPECT_TRUE(spec.reads.empty() || (is_around && is_after) || diary.ghosts_are_valid ||
                    !flow.grid.subdomain);
        if (!spec.writes.empty() && (is_after || !is_around)) diary.ghosts_are_valid = false;
      });
    };
    stages.push_back(spec);
  }

  void cut() {
    flow.tuning = {.steps_a_sweep = 2, .cut_axes = 0b111};
    flow = block_of(flow, Partition(flow.grid), cpu_backend());
    geometry = block_of(problem.geometry, flow);
  }

  std::unique_ptr<Level> make_level(Overlap overlap = Overlap::none) {
    diary = {};
    const auto make_sweep = [&](const LevelContext& level) {
      return std::make_unique<MockSweep>(level, diary, overlap);
    };
    return std::make_unique<Level>(flow, geometry, std::make_unique<cpu::CpuDevice>(), make_sweep, stages);
  }

  Problem problem{2, {12, 8, 1}};
  Flow flow = problem.flow;
  Geometry geometry = problem.geometry;
  std::vector<StageSpec> stages;
  Diary diary;
};

TEST_F(Schedule, RunsTheStagesThatAreDueRoundEachStep) {
  add({.name = "steer", .period = 2, .first = 2});
  add({.name = "wall", .when = When::around_step});
  add({.name = "damp", .when = When::after_step, .period = 3});
  make_level()->advance(3);
  EXPECT_THAT(diary.entries, ElementsAre("wall before 0", "step 0", "wall after 1", "wall before 1", "step 1",
                                         "wall after 2", "steer before 2", "wall before 2", "step 2",
                                         "wall after 3", "damp after 3"));
}

TEST_F(Schedule, ASweepTakesAllTheStepsBetweenTwoStages) {
  add({.name = "damp", .when = When::after_step, .period = 40});
  make_level()->advance(100);
  EXPECT_EQ(diary.most_steps, 40);
}

TEST_F(Schedule, ExchangesOnceForEachSweepThoughAStageChangesTheState) {
  cut();
  add({.name = "damp", .when = When::after_step, .period = 4, .writes = {kStateField}});
  for (const Overlap overlap : {Overlap::none, Overlap::at_start, Overlap::at_end}) {
    make_level(overlap)->advance(8);
    EXPECT_EQ(diary.most_steps, 2);
    EXPECT_EQ(diary.exchanges, 4);
  }
}

/// The mocks check that whatever reads ghosts finds them valid, and that valid ones are not exchanged.
TEST_F(Schedule, RandomStagesActAlikeHoweverTheStepsAreAskedFor) {
  cut();
  Random random(15);
  const auto pick = [&](int count) { return static_cast<int>(random.between(0, count)); };
  for (int trial = 0; trial < 200; ++trial) {
    stages.clear();
    for (const char* name : {"a", "b", "c"}) {
      StageSpec spec{.name = name, .when = static_cast<When>(pick(3))};
      if (spec.when != When::around_step) std::tie(spec.period, spec.first) = std::pair(1 + pick(7), pick(9));
      if (random.chance(0.5)) spec.reads = {{kStateField, 1}};
      if (random.chance(0.5)) spec.writes = {kStateField};
      add(spec);
    }
    make_level()->advance(30);
    const std::vector<std::string> expected = diary.entries;
    const auto level = make_level(static_cast<Overlap>(pick(3)));
    while (level->time() < 30) level->advance(std::min<Index>(pick(9), 30 - level->time()));
    ASSERT_EQ(diary.entries, expected) << trial;
  }
}

TEST_F(Schedule, AStageFindsTheGhostsOfItsOwnFieldValid) {
  cut();
  const Box own = flow.grid.owned();
  const Box ghost{{own.begin[0] - 1, own.begin[1], 0}, {own.begin[0], own.begin[1] + 1, 1}};
  std::vector<double> seen;
  const auto make = [&](Level& level) {
    return std::make_unique<CallingStage>([&](bool /*is_after*/) {
      level.field("dye").read(ghost, {&seen.emplace_back(), 1});
      level.field("dye").write(own, std::vector(own.size(), static_cast<double>(level.time() + 1)));
    });
  };
  stages = {{.name = "dye",
             .reads = {{"dye", 1}},
             .writes = {"dye"},
             .fields = {{"dye", {{"dye"}}}},
             .make = make}};
  make_level()->advance(3);
  EXPECT_THAT(seen, ElementsAre(0, 1, 2));
}

/// Looks on whenever it is due.
class Witness final : public Stage {
 public:
  explicit Witness(std::function<void()> look) : look_(std::move(look)) {}

  void before_step() override { look_(); }
  void after_step() override { look_(); }
  void sample() override { look_(); }
  void add_loads(std::span<LoadSum> /*bodies*/) override { look_(); }

 private:
  std::function<void()> look_;
};

/// A stage that is due when the other is.
StageSpec witness_of(const StageSpec& other, const std::function<void(std::uint64_t hash)>& note) {
  return {.name = "witness",
          .when = other.when,
          .period = other.period,
          .first = other.first,
          .make = [note](Level& level) -> std::unique_ptr<Stage> {
            return std::make_unique<Witness>([note, &level] { note(level.state_hash()); });
          }};
}

Problem tunnel_with_stages() {
  Problem problem(2, {40, 24, 1});
  problem.set_faces(0, FaceKind::velocity, FaceKind::outflow);
  problem.set_faces(1, FaceKind::wall, FaceKind::wall);
  problem.face(0, false).velocity[0] = 0.05;
  problem.face(0, true).sponge = 4;
  problem.flow.viscosity = 1e-5;
  problem.flow.scheme.lattice = Lattice::d2q9;
  problem.flow.wall_model = problem.flow.average_fields = true;
  problem.place({Sphere{problem.middle(), 4}});
  return problem;
}

TEST(Stages, ChangeTheStateOnlyIfTheySaySo) {
  const Problem problem = tunnel_with_stages();
  const std::vector<StageSpec> stages = stages_of(problem.flow);
  std::map<std::string_view, bool> has_changed;
  std::uint64_t before = 0;
  std::vector<StageSpec> watched;
  for (const StageSpec& spec : stages) {
    watched.push_back(witness_of(spec, [&](std::uint64_t hash) { before = hash; }));
    watched.push_back(spec);
    watched.push_back(
        witness_of(spec, [&](std::uint64_t hash) { has_changed[spec.name] |= hash != before; }));
  }
  Level level(
      problem.flow, problem.geometry, std::make_unique<cpu::CpuDevice>(),
      [](const LevelContext& context) { return cpu::make_moment_sweep(context, false); }, watched);
  level.advance(60);
  level.sample();
  level.loads();
  for (const StageSpec& spec : stages)
    EXPECT_EQ(has_changed[spec.name], std::ranges::count(spec.writes, kStateField) > 0) << spec.name;
}

TEST(Stages, AreDescribedInTheOrderOfAStep) {
  EXPECT_THAT(
      describe_schedule(cpu_backend(), tunnel_with_stages().flow),
      ElementsAre("outflow: before a step, every 8 steps; reads state (reach 1)",
                  "sweep: cumulant on D2Q9, 1 step at once; writes state (5 numbers a cell)",
                  HasSubstr("wall model: after every step"),
                  "sponge: after a step, every 4 steps; reads state; writes state",
                  HasSubstr("wall balance: after a step, every 15 steps"), HasSubstr("writes statistics"),
                  HasSubstr("writes speed statistics"), HasSubstr("loads: at each reading")));
}

TEST(Stages, ThatABackEndDoesNotListAreRefusedByName) {
  const Problem problem = tunnel_with_stages();
  EXPECT_NO_THROW(cpu_backend().require_features(problem.flow, &problem.geometry));
  EXPECT_THAT([&] { rtl_backend().require_features(problem.flow, nullptr); },
              testing::ThrowsMessage<InputError>(
                  HasSubstr("nor the wall model (remove solver.wall_model); nor the sponge (")));
}

}  // namespace
}  // namespace eddyline::test
