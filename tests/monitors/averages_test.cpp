#include <gmock/gmock.h>

#include <cmath>
#include <functional>
#include <numbers>
#include <random>

#include "monitors/averages/frequency.hpp"
#include "monitors/averages/load_averages.hpp"

namespace eddyline {
namespace {

using std::numbers::pi;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Signal = std::vector<std::complex<double>>;

// A step is 0.05 s, samples are 20 steps apart, and Cd is 80 times the lattice's force.
constexpr const char* kTunnel = R"toml(
fluid = { viscosity = 0.1 }
domain = { size = [40, 40, 40], cell_size = 1 }
boundary = { x = "periodic", y = "periodic", z = "periodic" }
reference = { velocity = 1, length = 10, area = 10 }
run = { steps = 10, lattice_velocity = 0.05 }
body = [{ name = "ball", shape = "sphere", center = [20, 20, 20], radius = 5 }]
)toml";
constexpr double kCdOfUnitForce = 80;

Readings reading(const Load& load) {
  Readings readings;
  readings.lattice_loads = {load};
  return readings;
}

class Averages : public testing::Test {
 protected:
  double normal() { return std::normal_distribution<double>()(random); }
  double uniform() { return std::uniform_real_distribution<double>()(random); }

  /// A first-order autoregressive process of unit variance, whose memory is in samples.
  std::function<double()> red_noise(double memory) {
    return [this, kept = std::exp(-1 / memory), value = normal()]() mutable {
      return value = kept * value + std::sqrt(1 - kept * kept) * normal();
    };
  }

  /// From coefficients of force as a function of the sample's number.
  [[nodiscard]] LoadRecord record_of(Index samples, const std::function<Vec3(double)>& coefficients) const {
    LoadRecord record;
    for (Index i = 0; i < samples; ++i)
      record.add(plan, 20 * i, reading({coefficients(static_cast<double>(i)) / kCdOfUnitForce, {}}));
    return record;
  }

  [[nodiscard]] Summary summary_of(const LoadRecord& record) const {
    Summary summary;
    summary.status = Status::finished;
    summary.bodies.emplace_back().name = "ball";
    describe_averages(plan, record, summary);
    return summary;
  }
  [[nodiscard]] Summary summary_of(Index samples, const std::function<Vec3(double)>& coefficients) const {
    return summary_of(record_of(samples, coefficients));
  }

  Plan plan = parse_plan(kTunnel);
  std::mt19937_64 random{7};
};

TEST_F(Averages, WeighSamplesByTime) {
  LoadRecord record;
  for (const Index step : {10, 11, 20})
    record.add(plan, step, reading({{static_cast<double>(step), 0, 0}, {0, 0, 2}}));
  EXPECT_DOUBLE_EQ(record.means.mean(record.means.signals[0]).force[0], 15);
  EXPECT_DOUBLE_EQ(record.means.mean(record.means.signals[0]).torque[2], 2);
  EXPECT_FALSE(summary_of(record).bodies[0].mean_error);
  EXPECT_THAT(summary_of(record).warnings, ElementsAre(HasSubstr("over 10 steps, too few")));
}

TEST_F(Averages, TheErrorCoversTheTrueMeanOfCorrelatedNoiseAndNoMore) {
  constexpr int kTrials = 300;
  constexpr Index kSamples = 1500;
  for (const double memory : {0.2, 4.0, 25.0}) {
    int covered = 0;
    int warned = 0;
    double width = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      const auto noise = red_noise(memory);
      const Summary summary = summary_of(kSamples, [&](double) { return Vec3(1 + 0.1 * noise(), 0, 0); });
      const BodyResult& body = summary.bodies[0];
      covered += std::abs(body.mean->cd - 1) <= body.mean_error->cd ? 1 : 0;
      warned += summary.warnings.empty() ? 0 : 1;
      width += body.mean_error->cd / kTrials;
    }
    const double exact = 1.96 * 0.1 * std::sqrt(1 / std::tanh(0.5 / memory) / kSamples);
    EXPECT_GE(covered, 0.92 * kTrials) << memory;
    EXPECT_LT(width, 1.4 * exact) << memory;
    EXPECT_LE(warned, 0.05 * kTrials) << memory;
  }
}

TEST_F(Averages, AnOscillationLeavesOnlyTheErrorOfItsUnfinishedPeriod) {
  for (int trial = 0; trial < 50; ++trial) {
    const double cycles = 3 + 30 * uniform();
    const double phase = 2 * pi * uniform();
    const Summary summary = summary_of(std::llround(47.3 * cycles), [&](double i) {
      const double angle = 2 * pi * i / 47.3 + phase;
      return Vec3(1 + 0.1 * std::sin(2 * angle), 0, std::sin(angle));
    });
    const BodyResult& body = summary.bodies[0];
    EXPECT_LE(std::abs(body.mean->cl), body.mean_error->cl) << cycles;
    EXPECT_LT(body.mean_error->cl, 4 / (pi * cycles)) << cycles;
    EXPECT_THAT(summary.warnings, IsEmpty()) << cycles;
  }
}

TEST_F(Averages, WarnOfADriftOrAShortWindowThatMatters) {
  const auto settling = [&](double size) {
    return summary_of(500, [&](double i) { return Vec3(1 + size * std::exp(-i / 200), 0, 0); });
  };
  EXPECT_THAT(settling(0.1).warnings,
              ElementsAre(HasSubstr("\"ball\" still drifts: its mean Cd changes by -")));
  EXPECT_LE(settling(0.1).bodies[0].mean->cd - 1, settling(0.1).bodies[0].mean_error->cd);
  EXPECT_THAT(settling(1e-4).warnings, IsEmpty());
  EXPECT_EQ(settling(0).bodies[0].mean_error->force[1], 0);

  int warned = 0;
  for (int trial = 0; trial < 100; ++trial) {
    const auto noise = red_noise(100);
    warned += summary_of(300, [&](double) { return Vec3(1, 0, 0.2 * noise()); }).warnings.empty() ? 0 : 1;
  }
  EXPECT_GE(warned, 85);
}

TEST_F(Averages, StrouhalIsExactFromAFewPeriodsInAnyPlane) {
  for (int trial = 0; trial < 60; ++trial) {
    const double period = 15 + 150 * uniform();
    const double cycles = 3 + 5 * uniform();
    const double plane = pi * uniform();
    const double loop = trial % 2;
    const std::array phases{7 * uniform(), 7 * uniform(), 7 * uniform()};
    const Summary summary = summary_of(std::llround(period * cycles), [&](double i) {
      const double angle = 2 * pi * i / period + phases[0];
      const double along = 0.5 + std::sin(angle) + 0.4 * std::sin(2 * angle + phases[1]) +
                           0.2 * std::sin(3 * angle + phases[2]) + 0.01 * normal() + 0.1 * i / period;
      const std::complex side = 0.02 * std::complex(along, loop * std::cos(angle)) * std::polar(1.0, plane);
      return Vec3(1 + 0.5 * std::sin(2 * angle), side.real(), side.imag());
    });
    // A sample is one second, and the reference is 10 m at 1 m/s.
    EXPECT_NEAR(summary.bodies[0].strouhal.value_or(0) * period / 10, 1, 1e-3) << period << " " << cycles;
  }
}

TEST_F(Averages, ThereIsNoStrouhalNumberWithoutALastingOscillation) {
  const auto strouhal = [&](const std::function<double(double)>& lift) {
    return summary_of(600, [&](double i) { return Vec3(1, 0, lift(i)); }).bodies[0].strouhal;
  };
  EXPECT_TRUE(strouhal([](double i) { return 0.01 * std::sin(i / 9); }));
  EXPECT_FALSE(strouhal([](double) { return 0.3; }));
  EXPECT_FALSE(strouhal([](double i) { return 1e-4 * std::sin(i / 9); }));
  EXPECT_FALSE(strouhal([](double i) { return std::exp(-i / 100); }));
  EXPECT_FALSE(strouhal([](double i) { return std::exp(-i / 100) * std::sin(i / 9); }));
  EXPECT_FALSE(strouhal([](double i) { return std::sin(i / 60); }));
  for (int trial = 0; trial < 100; ++trial) {
    const auto noise = red_noise(std::pow(300, uniform()) / 3);
    EXPECT_FALSE(strouhal([&](double) { return noise(); })) << trial;
  }
}

TEST_F(Averages, AWanderingOscillationIsFoundAboveSlowerNoise) {
  for (int trial = 0; trial < 10; ++trial) {
    const auto slow = red_noise(200);
    const auto wander = red_noise(40);
    double angle = 0;
    Signal signal(2000);
    for (auto& value : signal) value = slow() + std::sin(angle += 2 * pi / 20 * (1 + 0.05 * wander()));
    EXPECT_NEAR(dominant_frequency(signal, 0).value_or(0) * 20, 1, 0.04);
  }
}

TEST_F(Averages, AVeryLongRunTakesBoundedMemoryAndLosesNothing) {
  const LoadRecord record = record_of(
      1'000'000, [&](double i) { return Vec3(1 + 0.1 * normal(), std::sin(2 * pi * i / 12.5), 0); });
  EXPECT_LT(record.means.signals[0].batches.size(), 256U);
  EXPECT_LE(record.side_forces[0].size(), 32768U);
  const BodyResult body = summary_of(record).bodies[0];
  EXPECT_NEAR(body.strouhal.value_or(0), 0.8, 1e-5);
  EXPECT_NEAR(body.mean_error->cd, 1.96e-4, 0.8e-4);
}

}  // namespace
}  // namespace eddyline
