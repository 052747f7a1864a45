#include <fmt/format.h>
#include <gmock/gmock.h>

#include <numbers>
#include <random>
#include <set>

#include "case/text.hpp"
#include "validation/meshes.hpp"
#include "validation/report.hpp"

namespace eddyline::validation {
namespace {

namespace fs = std::filesystem;
using std::numbers::pi;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

std::string refusal(auto action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

/// Sampled unevenly, as the last row of a history is.
Signal sampled(double end, auto function) {
  Signal signal;
  for (int i = 0; i < 50 * end; ++i) {
    signal.times.push_back((i + 0.3 * std::sin(2 * i)) / 50);
    signal.values.push_back(function(signal.times.back()));
  }
  return signal;
}

TEST(Signal, FindsTheCrestsOfWholeSwingsBetweenSamples) {
  const Signal wave = sampled(3.1, [](double t) { return 5 + std::cos(2 * pi * t); });
  const auto crests = wave.crests();
  ASSERT_EQ(crests.size(), 2);
  for (std::size_t i = 0; i < crests.size(); ++i) {
    EXPECT_NEAR(crests[i], static_cast<double>(i + 1), 1e-4);
    EXPECT_NEAR(wave.at(crests[i]), 6, 1e-4);
  }
}

TEST(Signal, GivesTheMeanAndTheRateOfALine) {
  const Signal line = sampled(2, [](double t) { return 1 + 3 * t; }).from(1);
  EXPECT_NEAR(line.mean(), 1 + 1.5 * (line.times.front() + line.times.back()), 1e-12);
  const Signal rate = line.rate(0.1);
  ASSERT_GT(rate.values.size(), 30);
  EXPECT_GE(rate.times.front(), 1.1);
  EXPECT_THAT(rate.values, testing::Each(testing::DoubleNear(3, 1e-12)));
}

TEST(Signal, DoesNotInventWhatItCannotTell) {
  const Signal line = sampled(2, [](double t) { return t; });
  EXPECT_THAT(line.crests(), IsEmpty());
  EXPECT_TRUE(std::isnan(line.at(3)));
  EXPECT_TRUE(std::isnan(line.from(9).mean()));
  EXPECT_THAT(line.from(9).crests(), IsEmpty());
}

constexpr std::string_view kRuns = R"(
title = "Title"
source = "Source"
run = [{ name = "coarse", quick = true }, { name = "fine" }]
)";

Benchmark benchmark_with(std::string_view check, std::string_view case_text = "") {
  return parse_benchmark("flow", fmt::format("{}[[check]]\nquantity = 'Q'\n{}", kRuns, check), case_text);
}

TEST(Benchmarks, RefuseWhatTheirMeasureWouldIgnoreOrLack) {
  const auto error_of = [](const std::string& check) {
    return refusal([&] { benchmark_with("within = 1\n" + check); });
  };
  EXPECT_THAT(error_of("measure = 'maen'"), HasSubstr("did you mean mean?"));
  EXPECT_THAT(error_of("measure = 'mean'\nreference = 1"), HasSubstr("column is missing"));
  EXPECT_THAT(error_of("measure = 'dean_friction'\nreference = 1"), HasSubstr("flow.benchmark:9:1"));
  EXPECT_THAT(error_of("measure = 'strouhal'\nreference = [1, 2]"), HasSubstr("one for each setting"));
  EXPECT_THAT(error_of("measure = 'strouhal'\nreference = []"), HasSubstr("one for each setting"));
}

TEST(Benchmarks, AreChosenByNameAndTier) {
  std::vector all(2, benchmark_with("measure = 'dean_friction'\nwithin = 1"));
  all[1].name = "large";
  all[1].runs[0].is_quick = false;
  const auto chosen = [&](const std::vector<std::string>& names, bool full) {
    std::vector<std::string> found;
    for (const Job& job : select_jobs(all, names, full)) found.push_back(job.name());
    return found;
  };
  EXPECT_THAT(chosen({}, false), ElementsAre("flow/coarse"));
  EXPECT_EQ(chosen({}, true).size(), 4);
  EXPECT_THAT(chosen({"flow/fine", "flow", "flow"}, false), ElementsAre("flow/fine", "flow/coarse"));
  EXPECT_THAT(chosen({"large"}, false), ElementsAre("large/coarse", "large/fine"));
  EXPECT_THAT(refusal([&] { chosen({"flwo/fine"}, false); }), HasSubstr("did you mean flow?"));
  EXPECT_THAT(refusal([&] { chosen({"flow/fien"}, false); }), HasSubstr("did you mean flow/fine?"));
}

Result result_of(const Benchmark& benchmark, std::size_t run, double measured) {
  Result result;
  result.job = {&benchmark, &benchmark.runs[run]};
  result.backend = "cpu";
  result.grids = {{4, 5, 6}};
  result.findings = {{measured, 2}};
  return result;
}

TEST(Verdicts, FollowTheGaugeAndNeverPassWhatIsNotANumber) {
  const Benchmark ratio = benchmark_with("measure = 'strouhal'\nreference = 2\nwithin = 0.1");
  const Benchmark aim = benchmark_with("measure = 'strouhal'\nreference = 2\nwithin = 0.1\naim = true");
  const Benchmark order = benchmark_with("measure = 'order'\nexact = 0\nreference = 2\nwithin = 0.1");
  const auto verdict = [](const Benchmark& benchmark, double value) {
    return result_of(benchmark, 0, value).verdict(0);
  };
  EXPECT_EQ(verdict(ratio, 1.81), Verdict::passed);
  EXPECT_EQ(verdict(ratio, 1.79), Verdict::missed);
  EXPECT_EQ(verdict(ratio, 2.21), Verdict::missed);
  EXPECT_EQ(verdict(aim, 2.21), Verdict::outside_aim);
  EXPECT_EQ(verdict(order, 3), Verdict::passed);
  EXPECT_EQ(verdict(order, 1.89), Verdict::missed);
  for (const Benchmark* benchmark : {&ratio, &aim, &order}) {
    EXPECT_EQ(verdict(*benchmark, NAN), Verdict::missed);
    EXPECT_EQ(verdict(*benchmark, INFINITY), Verdict::missed);
  }
}

TEST(Page, AddsUpPartialRunsAndKeepsItsOwnText) {
  const std::vector all{benchmark_with("measure = 'strouhal'\nreference = 2\nwithin = 0.1")};
  const auto enter = [&](const std::string& page, std::size_t run, double value) {
    return updated_page(page, all, std::vector{result_of(all[0], run, value)}, "charts").value();
  };
  std::string page = enter(casefile::read_bytes("docs/validation.md") + "Last words", 0, 2.125);
  EXPECT_THAT(page, HasSubstr("| `flow/fine` | Q | - | 2 | - | - | 10% | not yet measured |"));
  page = enter(enter(page, 1, 2.0625), 1, 2.5);
  EXPECT_THAT(page, HasSubstr("| `flow/coarse` | Q | 2.125 | 2 | +6.25% | - | 10% | passed | 4x5x6"));
  EXPECT_THAT(page, HasSubstr("| `flow/fine` | Q | 2.5 | 2 | +25.00% | - | 10% | missed |"));
  EXPECT_THAT(page, Not(HasSubstr("2.0625")));
  EXPECT_THAT(page, testing::EndsWith("Last words"));
  EXPECT_FALSE(updated_page("# Another page", all, {}, "charts"));
}

TEST(Page, ListsEveryRunThatIsBuiltIn) {
  const std::string page = casefile::read_bytes("docs/validation.md");
  EXPECT_TRUE(updated_page(page, benchmarks(), {}, "validation") == page)
      << "run: eddyline validate couette --record docs/validation.md";
}

class Running : public testing::Test {
 protected:
  void TearDown() override { fs::remove_all(folder); }

  fs::path folder =
      fs::path(testing::TempDir()) / fmt::format("eddyline-validation-{}", std::random_device()());
};

// Most of the full tier never runs in CI, so this is what keeps it from rotting.
TEST_F(Running, EveryRunIsAValidCase) {
  fs::create_directories(folder / "meshes");
  for (const auto& [file, make] : mesh_recipes()) write_stl(make(), folder / "meshes" / file);
  std::set<std::string> names;
  for (const Job& job : select_jobs(benchmarks(), {}, true)) {
    EXPECT_TRUE(names.insert(job.name()).second) << job.name();
    for (const auto& settings : job.run->simulations())
      EXPECT_EQ(refusal([&] { Case::parse(job.benchmark->case_text, folder, settings); }), "no error")
          << job.name();
  }
}

// Long before it is steady, a laminar channel's walls hold back only part of the force.
TEST_F(Running, AChannelsFrictionIsThatOfItsWalls) {
  const Benchmark benchmark =
      benchmark_with("measure = 'bulk_velocity'\nreference = 1\nat = 1\npublished = 1\nwithin = 1", R"(
      fluid = { viscosity = 1, acceleration = [1, 0] }
      domain = { size = [0.25, 2], cell_size = 0.0625 }
      boundary = { x = "periodic", y = "wall" }
      reference = { velocity = 1 }
      run = { time = 0.6, average_from = 0.5 }
      output = { images = false, mean_fields = true })");
  const Result result = run_job({&benchmark, benchmark.runs.data()}, {"cpu", folder});
  const double transient = std::exp(-pi * pi / 4 * 0.55);
  const double bulk = 1.0 / 3 - 32 / std::pow(pi, 4) * transient;
  const double stress = 1 - 8 / (pi * pi) * transient;
  EXPECT_NEAR(result.findings[0].measured, bulk / std::sqrt(stress), 2e-3);
}

TEST_F(Running, AWakesStrouhalNumberIsThatAtWhichItsProbesSway) {
  const Benchmark benchmark = benchmark_with("measure = 'wake_strouhal'\nreference = 1\nwithin = 1", R"case(
      fluid = { viscosity = 0.5 }
      domain = { size = [8, 2, 2], cell_size = 0.5 }
      probe = [{ position = [2, 1, 1] }, { position = [3, 1, 1] }]
      reference = { velocity = 2, length = 3 }
      run = { time = 60, average_from = 10, grid_error = false }
      output = { images = false }
      [boundary]
      x_min = { type = "velocity", velocity = [2, 0, "0.2*sin(2*pi*0.2*t)"] }
      x_max = "outflow"
      y = "periodic"
      z = "periodic")case");
  const Result result = run_job({&benchmark, benchmark.runs.data()}, {"cpu", folder});
  EXPECT_NEAR(result.findings[0].measured, 0.2 * 3 / 2, 0.003);
}

}  // namespace
}  // namespace eddyline::validation
