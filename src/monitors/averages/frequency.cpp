#include "monitors/averages/frequency.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "sampling/least_squares.hpp"

// Frequencies here are in cycles over the whole signal.

namespace eddyline {
namespace {

using Complex = std::complex<double>;
using Signal = std::vector<Complex>;
using std::numbers::pi;

constexpr std::size_t kFewestSamples = 12;
constexpr double kFewestCycles = 2.5;
/// A peak needs room for a flank below it.
constexpr double kFewestCyclesForPeak = 6;
constexpr int kHarmonics = 5;

double length_of(const Signal& signal) { return static_cast<double>(signal.size()); }

/// From -1/2 to 1/2.
double time_of(const Signal& signal, std::size_t sample) {
  return (static_cast<double>(sample) + 0.5) / length_of(signal) - 0.5;
}

double hann(double time) { return (1 + std::cos(2 * pi * time)) / 2; }

double mean_square(std::span<const Complex> signal) {
  double sum = 0;
  for (const Complex& value : signal) sum += std::norm(value);
  return sum / static_cast<double>(signal.size());
}

/// A constant, a trend, and the harmonics of one frequency, fitted to a signal.
class HarmonicFit {
 public:
  /// Tapering keeps what the fit cannot follow, such as a changing amplitude, from shifting the frequency.
  HarmonicFit(const Signal& signal, double cycles, int harmonics, bool tapered)
      : signal_(signal), cycles_(cycles) {
    Fit fit;
    Fit::Terms real_sums{};
    Fit::Terms imaginary_sums{};
    for (std::size_t i = 0; i < signal.size(); ++i) {
      const double weight = tapered ? hann(time_of(signal, i)) : 1;
      const Fit::Terms terms = terms_at(i);
      fit.add(terms, weight);
      for (std::size_t term = 0; term < terms.size(); ++term) {
        real_sums[term] += weight * terms[term] * signal[i].real();
        imaginary_sums[term] += weight * terms[term] * signal[i].imag();
      }
    }
    fit.factorize();
    fit.keep_only(2 + 2 * harmonics);
    real_ = fit.solve(real_sums);
    imaginary_ = fit.solve(imaginary_sums);
    explained_ = Fit::dot(real_, real_sums) + Fit::dot(imaginary_, imaginary_sums);
  }

  /// The weighted sum of squares that the fit accounts for.
  [[nodiscard]] double explained() const { return explained_; }

  [[nodiscard]] Signal rest() const {
    Signal rest = signal_;
    for (std::size_t i = 0; i < rest.size(); ++i) {
      const Fit::Terms terms = terms_at(i);
      rest[i] -= Complex(Fit::dot(real_, terms), Fit::dot(imaginary_, terms));
    }
    return rest;
  }

 private:
  using Fit = LeastSquares<2 + 2 * kHarmonics>;

  [[nodiscard]] Fit::Terms terms_at(std::size_t sample) const {
    const double time = time_of(signal_, sample);
    const Complex turn = std::polar(1.0, 2 * pi * cycles_ * time);
    Fit::Terms terms{1, time};
    Complex wave = turn;
    for (std::size_t term = 2; term < terms.size(); term += 2, wave *= turn) {
      terms[term] = wave.real();
      terms[term + 1] = wave.imag();
    }
    return terms;
  }

  const Signal& signal_;
  double cycles_;
  Fit::Terms real_{};
  Fit::Terms imaginary_{};
  double explained_ = 0;
};

/// The size is a power of two.
Signal fourier_transform(Signal values) {
  const std::size_t half = values.size() / 2;
  Signal next(values.size());
  // Stockham's order, which needs no reversal of bits.
  for (std::size_t run = 1; run <= half; run *= 2, values.swap(next)) {
    for (std::size_t start = 0; start < half; start += run) {
      const Complex turn = std::polar(1.0, -pi * static_cast<double>(start) / static_cast<double>(half));
      for (std::size_t i = start; i < start + run; ++i) {
        next[start + i] = values[i] + values[i + half];
        next[start + i + run] = (values[i] - values[i + half]) * turn;
      }
    }
  }
  return values;
}

/// The power of the tapered signal, summed over both senses of rotation, at steps of 1/4 cycle or less.
class Spectrum {
 public:
  explicit Spectrum(const Signal& signal) {
    Signal padded(std::bit_ceil(4 * signal.size()));
    for (std::size_t i = 0; i < signal.size(); ++i) padded[i] = hann(time_of(signal, i)) * signal[i];
    step_ = length_of(signal) / length_of(padded);
    const Signal waves = fourier_transform(std::move(padded));
    for (std::size_t i = 0; i <= waves.size() / 2; ++i)
      power_.push_back(std::norm(waves[i]) + std::norm(waves[(waves.size() - i) % waves.size()]));
    std::partial_sum(power_.begin(), power_.end(), std::back_inserter(running_sum_));
  }

  [[nodiscard]] double strongest() const {
    return cycles_at(std::ranges::max_element(power_) - power_.begin());
  }

  /// The centre of the strongest band that stands well above the spectrum on both sides of it.
  [[nodiscard]] std::optional<double> clear_peak() const {
    std::optional<double> best;
    double most = 0.1 * running_sum_.back();
    for (std::size_t i = place_of(kFewestCyclesForPeak); 3 * i < 2 * power_.size(); ++i) {
      const double cycles = cycles_at(i);
      const double width = half_width(cycles);
      const double power = sum(cycles - width, cycles + width);
      const double flank =
          std::max(mean(0.3 * cycles, cycles - 1.5 * width), mean(cycles + 1.5 * width, 1.9 * cycles));
      // Bands with few cycles hold few independent values, and stand out by chance more often.
      if (power <= most || mean(cycles - width, cycles + width) < (2.5 + 100 / cycles) * flank) continue;
      most = power;
      best = cycles;
    }
    return best ? std::optional(centre(centre(*best))) : std::nullopt;
  }

 private:
  static double half_width(double cycles) { return std::max(0.15 * cycles, 1.5); }

  [[nodiscard]] double cycles_at(std::size_t place) const { return step_ * static_cast<double>(place); }
  [[nodiscard]] std::size_t place_of(double cycles) const {
    return std::min<std::size_t>(std::lround(cycles / step_), power_.size() - 1);
  }
  [[nodiscard]] double sum(double from, double to) const {
    return running_sum_[place_of(to)] - running_sum_[place_of(from)] + power_[place_of(from)];
  }
  [[nodiscard]] double mean(double from, double to) const {
    return sum(from, to) / static_cast<double>(place_of(to) - place_of(from) + 1);
  }

  /// Weighting by the power squared keeps the background from pulling at a sharp line.
  [[nodiscard]] double centre(double cycles) const {
    double total = 0;
    double moment = 0;
    for (auto i = place_of(cycles - half_width(cycles)); i <= place_of(cycles + half_width(cycles)); ++i) {
      const double weight = std::pow(power_[i] / running_sum_.back(), 2);
      total += weight;
      moment += weight * cycles_at(i);
    }
    return moment / total;
  }

  double step_ = 1;
  std::vector<double> power_;
  std::vector<double> running_sum_;
};

/// Where a function with one maximum between `low` and `high` has it, by golden sections.
template <class Function>
double place_of_maximum(const Function& function, double low, double high) {
  constexpr double kShare = std::numbers::phi - 1;
  double best = std::lerp(low, high, kShare);
  double most = function(best);
  // `best` is always nearer to `high`, so the two ends may change places.
  while (std::abs(high - low) > 1e-5) {
    const double trial = std::lerp(high, low, kShare);
    const double value = function(trial);
    if (value > most) {
      high = best;
      best = trial;
      most = value;
    } else {
      low = high;
      high = trial;
    }
  }
  return best;
}

/// The frequency near `guess` at which the signal repeats itself, if it does. Fitting the harmonics too
/// keeps them from biasing it when there are only a few cycles.
std::optional<double> repeat_rate(const Signal& signal, double guess) {
  if (guess < kFewestCycles - 0.5) return std::nullopt;
  const int harmonics = std::clamp(static_cast<int>(length_of(signal) / (3 * guess)), 1, kHarmonics);
  const auto quality = [&](double cycles) {
    return HarmonicFit(signal, cycles, harmonics, true).explained();
  };
  const double cycles = place_of_maximum(quality, guess - 0.3, guess + 0.3);
  const double unexplained = mean_square(HarmonicFit(signal, cycles, harmonics, false).rest());
  if (cycles < kFewestCycles || unexplained > 0.1 * mean_square(signal)) return std::nullopt;
  return cycles;
}

}  // namespace

std::optional<double> dominant_frequency(std::span<const Complex> signal, double least_size) {
  if (signal.size() < kFewestSamples) return std::nullopt;
  const Signal whole(signal.begin(), signal.end());
  const Signal fluctuation = HarmonicFit(whole, 0, 0, true).rest();
  const double early = mean_square(std::span(fluctuation).first(signal.size() / 2));
  const double late = mean_square(std::span(fluctuation).last(signal.size() / 2));
  if (!(late > least_size * least_size) || late < early / 10) return std::nullopt;

  const Spectrum spectrum(fluctuation);
  auto cycles = repeat_rate(fluctuation, spectrum.strongest());
  if (!cycles) cycles = spectrum.clear_peak();
  return cycles ? std::optional(*cycles / length_of(whole)) : std::nullopt;
}

std::optional<double> strongest_frequency(std::span<const Complex> signal) {
  if (signal.size() < kFewestSamples) return std::nullopt;
  const Signal whole(signal.begin(), signal.end());
  const double cycles = Spectrum(HarmonicFit(whole, 0, 0, true).rest()).strongest();
  return cycles >= kFewestCycles ? std::optional(cycles / length_of(whole)) : std::nullopt;
}

}  // namespace eddyline
