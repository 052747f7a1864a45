#include "accelerator/rtl/arithmetic.hpp"

#include "accelerator/rtl/circuit.hpp"
#include "physics/bgk.hpp"
#include "physics/motion.hpp"
#include "physics/wall_rules.hpp"
#include "trace/record.hpp"

namespace eddyline::hardware {
namespace {

using physics::Array;
using physics::D3Q27;
using physics::ViscosityLaw;
using trace::Value;

using State = physics::State<Value, 3>;
using Populations = physics::Populations<Value, 3>;
using Vector = physics::Vector<Value>;
using LinkFlags = Array<Value, kDirections>;

constexpr int kFirstRelax = 0, kFirstLag = 64, kFirstCollide = 128, kFirstGather = 192;

template <class T>
struct SettingsOf {
  T one_minus_omega, tau, smagorinsky, lag;
  physics::Vector<T> acceleration;

  [[nodiscard]] physics::Relaxation<T> rate() const { return {one_minus_omega, tau, smagorinsky}; }
};
using Settings = SettingsOf<Value>;

template <class Function>
Stage floating(const Design& design, const Function& function) {
  return {trace::record(design.width() == 64 ? trace::Type::fp64 : trace::Type::fp32, function), false};
}

template <class Function>
Stage fixed(const Function& function) {
  return {trace::record(trace::Type::fp64, function), true};
}

template <int Words>
Arithmetic sliding_walls(const Design& design) {
  struct Input {
    Array<Value, Words> words;
    Array<Value, kDiagonals.size()> gains;
  };
  const auto slide = [](Input input) {
    for (int n = 0; const int link : kDiagonals) input.words[link] = input.words[link] + input.gains[n++];
    return input.words;
  };
  return {
      "lbm_slide", "Adds what sliding walls give to the diagonal links.",
      lower({design.kind == PeKind::two_pass ? floating(design, slide) : fixed(slide)}, design.operators())};
}

std::vector<Arithmetic> two_pass(const Design& design) {
  struct Collided {
    Array<Value, 27> populations;
    physics::Motion<Value> motion;
  };
  const auto collide = [](const Array<Value, 27>& cell, const Settings& settings) {
    const physics::Fluid<Value> fluid{settings.rate(), settings.acceleration, ViscosityLaw::constant};
    return Collided{physics::collided<physics::Bgk, D3Q27, physics::Extras::force>(cell, fluid),
                    physics::motion_of_cell<D3Q27>(cell, settings.acceleration)};
  };
  return {{"lbm_collide", "The BGK collision under a body force, and the density and velocity before it.",
           lower({floating(design, collide)}, design.operators()), kFirstCollide},
          sliding_walls<trace::kNumbersIn<Collided>>(design)};
}

Stage back_to_state(const Design& design) {
  const bool is_forced = !design.streams() || design.has_body_force;
  return floating(design, [&](const physics::Moments<Value, 3>& moments, const Settings& settings) {
    return physics::to_state<3>(moments, is_forced ? settings.acceleration : Vector{});
  });
}

std::vector<Arithmetic> one_pass(const Design& design) {
  const Stage collide = floating(design, [](const State& state, const Settings& settings) {
    return physics::collide<3>(state, settings.rate(), ViscosityLaw::constant);
  });
  const Stage scatter = fixed([](const Populations& moments) { return physics::to_populations<3>(moments); });
  const Stage gather = fixed([](const Populations& cell) { return physics::to_moments<3>(cell); });
  return {{"lbm_collide", "The cumulant collision, from 9 moments to 27 populations.",
           lower({collide, scatter}, design.operators()), kFirstCollide},
          sliding_walls<27>(design),
          {"lbm_gather", "From 27 populations to 9 moments, with the body force.",
           lower({gather, back_to_state(design)}, design.operators()), kFirstGather}};
}

/// A stage's graph with only the first of its words and results, which the others must not reach.
Stage trimmed(Stage stage, int words, int results) {
  stage.graph.parameters.front().size = words;
  stage.graph.result.outputs.resize(results);
  return stage;
}

Arithmetic eddy_viscosity(const Design& design) {
  const auto relax = [](const Array<Value, 5>& stress, const Settings& settings) {
    State state{};
    std::ranges::copy(stress.item, state.item + physics::kFirstStress<3>);
    return physics::one_minus_omega_of_cell<3>(state, settings.rate(), ViscosityLaw::smagorinsky);
  };
  return {"lbm_relax", "From a cell's stress to the share of it that Smagorinsky's model keeps.",
          lower({floating(design, relax)}, design.operators()), kFirstRelax};
}

Arithmetic streaming_collision(const Design& design) {
  struct Input {
    State state;
    Value one_minus_omega;  ///< With Smagorinsky's model.
  };
  struct Output {
    Populations numbers;  ///< Moments at first.
    Value excess_density;
    Vector force;  ///< For a wall that lags.
  };
  const Stage collide = floating(design, [&](const Input& cell, const Settings& settings) {
    const Value kept = design.has_smagorinsky ? cell.one_minus_omega : settings.one_minus_omega;
    return Output{physics::raw_moments<3>(cell.state, kept), cell.state[0],
                  physics::plus_scaled(Vector{}, Value(1) + cell.state[0], settings.acceleration)};
  });
  const Stage scatter = fixed([](Output cell) {
    cell.numbers = physics::to_populations<3>(cell.numbers);
    return cell;
  });
  const int results = design.has_smagorinsky && design.has_body_force ? 31 : 28;
  return {"lbm_collide",
          "The cumulant collision, from 9 moments to 27 populations and what their walls need.",
          lower({trimmed(collide, design.has_smagorinsky ? 10 : 9, 31), trimmed(scatter, 31, results)},
                design.operators()),
          kFirstCollide};
}

/// Both are numbered by the link along which they left.
struct AtWall {
  Populations returned;
  Populations sent;
};

/// As physics::reflect() does for links that are cut half way.
Arithmetic lagging_walls(const Design& design) {
  struct Input {
    Populations sent;
    Populations unrelaxed;
    Vector force;
  };
  const auto lag = [&](const Input& cell, const Settings& settings, const LinkFlags& lags) {
    AtWall wall{cell.sent, cell.sent};
    Populations lost{};
    for (int link = 0; link < kDirections; ++link) {
      if (link == kRestDirection) continue;
      const Value push = design.has_body_force ? physics::forcing<3>(link, cell.force) : Value(0);
      const Value earlier = cell.unrelaxed[physics::reverse<3>(link)] + push;
      wall.returned[link] =
          if_positive(lags[link], physics::lagged(cell.sent[link], earlier, settings.lag), cell.sent[link]);
      lost[link] = cell.sent[link] - wall.returned[link];
    }
    wall.returned[kRestDirection] = cell.sent[kRestDirection] + physics::to_moments<3>(lost)[0];
    return wall;
  };
  return {"lbm_lag", "What comes back from walls that lag, with the mass that they lose; and what left.",
          lower({trimmed(fixed(lag), design.has_body_force ? 57 : 54, 54)}, design.operators()), kFirstLag};
}

Arithmetic wall_momentum(const Design& design) {
  const auto momentum = [&](const AtWall& wall, const Settings& /*settings*/, const LinkFlags& is_cut) {
    // What comes back moves the other way, so its momentum counts as if it had left too.
    physics::Reflection<Value, 3> both{};
    for (int link = 0; link < kDirections; ++link) {
      const Value sent = design.has_smagorinsky ? wall.sent[link] : wall.returned[link];
      both.sent[link] = if_positive(is_cut[link], sent + wall.returned[link], Value(0));
    }
    return physics::wall_momentum<3>(both);
  };
  return {kMomentumModule, "The momentum that a cell's links give to a body.",
          lower({trimmed(fixed(momentum), design.has_smagorinsky ? 54 : 27, 3)}, design.operators())};
}

Arithmetic streaming_gather(const Design& design) {
  struct Input {
    Populations arrived;
    Value excess_density;  ///< Before the step.
    physics::BoundaryCorrection<Value, 3> correction;
  };
  const Stage gather = fixed([](Input cell, const Settings& /*settings*/, const LinkFlags& is_at_pressure) {
    for (int link = 0; link < kDirections; ++link) {
      if (link == kRestDirection) continue;
      const Value gain = physics::pressure_face_gain(physics::weight<3>(link)) * physics::doubling<3>(link);
      Value& back = cell.arrived[physics::reverse<3>(link)];
      back = if_positive(is_at_pressure[link], back - gain * cell.excess_density, back);
    }
    physics::Moments<Value, 3> moments = physics::to_moments<3>(cell.arrived);
    physics::add_correction<3>(moments, cell.correction);
    return moments;
  });
  return {"lbm_gather", "From 27 populations to 9 moments, with what faces add.",
          lower({gather, back_to_state(design)}, design.operators()), kFirstGather};
}

std::vector<Arithmetic> streaming(const Design& design) {
  std::vector<Arithmetic> all;
  if (design.has_smagorinsky) all.push_back(eddy_viscosity(design));
  all.push_back(streaming_collision(design));
  if (design.has_smagorinsky) all.push_back(lagging_walls(design));
  all.push_back(wall_momentum(design));
  all.push_back(streaming_gather(design));
  return all;
}

}  // namespace

std::vector<Arithmetic> arithmetic_of(const Design& design) {
  return design.kind == PeKind::two_pass ? two_pass(design)
         : design.streams()              ? streaming(design)
                                         : one_pass(design);
}

std::map<int, std::uint64_t> coefficient_settings(const Design& design, const FluidSettings& fluid) {
  const auto rate = physics::make_relaxation<double>(fluid.viscosity, fluid.smagorinsky);
  const SettingsOf<double> settings{rate.one_minus_omega,
                                    rate.tau,
                                    rate.smagorinsky,
                                    physics::wall_lag(rate.tau),
                                    {fluid.acceleration[0], fluid.acceleration[1], fluid.acceleration[2]}};
  const auto numbers = std::bit_cast<std::array<double, trace::kNumbersIn<Settings>>>(settings);
  std::map<int, std::uint64_t> words;
  for (const Arithmetic& arithmetic : arithmetic_of(design)) {
    for (int n = 0; const std::uint64_t word : coefficient_words(arithmetic.netlist, numbers))
      words[arithmetic.first_setting.value() + n++] = word;
  }
  return words;
}

double population_scale(const Design& design, int link) {
  return design.kind == PeKind::two_pass ? 1 : physics::doubling<3>(link);
}

std::vector<DatapathCost> datapath_costs(const Design& design) {
  std::vector<DatapathCost> costs;
  for (const Arithmetic& arithmetic : arithmetic_of(design))
    costs.push_back(make_circuit(arithmetic, design.fold).cost);
  return costs;
}

std::vector<Memories> bypasses_of(const Design& design, const std::vector<DatapathCost>& costs) {
  if (!design.streams()) return {};
  constexpr int kTag = kStreamFlagBits + 6;  // With the marks.
  std::vector<Memories> all{
      {"queue", 1, queue_depth(design, total_latency(costs)), 9 * design.width() + kTag - 2}};
  for (const DatapathCost& cost : costs) {
    const int more = cost.module == "lbm_relax" ? 9 * design.width() + 2
                     : cost.module == "lbm_lag" ? kDirections + design.population_bits()
                                                : 0;
    if (cost.module != kMomentumModule) all.push_back({"bypass", 1, cost.latency - 1, kTag + more});
  }
  return all;
}

int total_latency(const std::vector<DatapathCost>& costs) {
  int sum = 0;
  for (const DatapathCost& cost : costs) sum += cost.module == kMomentumModule ? 0 : cost.latency;
  return sum;
}

}  // namespace eddyline::hardware
