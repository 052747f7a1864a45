// Bodies that move (method.md, "Moving bodies"). The host keeps their poses, and the device does all that is
// done for a cell: loops/moving_walls.hpp has those passes.

#include "motion/rigid_bodies.hpp"
#include "solver/level.hpp"
#include "stages/registry.hpp"

namespace eddyline {
namespace {

constexpr std::string_view kMovingBodies = "moving bodies";
const std::string kMassAccounts = "moving bodies' mass";

/// In cells. Nearer bodies may share a link, or a cell in which the wall model is matched.
constexpr double kNeighbourGap = 6;

/// The field, the list and their margins, for each cell of surface.
constexpr double kBytesASurfaceCell = 1300;

template <class Real>
class MovingWalls final : public Stage {
 public:
  explicit MovingWalls(Level& level)
      : level_(level),
        device_(level.device()),
        whole_(whole_of(level.flow())),
        comm_(comm_of(level.flow())),
        bodies_(whole_, *level.geometry().moving),
        surfaces_(bodies_.size()),
        surfaces_on_device_(device_.allocate<MovingSurface<Real>>(std::ssize(surfaces_))),
        counts_(device_.allocate<unsigned>(std::ssize(surfaces_))),
        exchanges_(device_.allocate<Exchange>((kLeakPeriod + 1) * std::ssize(surfaces_))),
        accounts_(bodies_.size()) {
    MovingWallView<Real> view = common_view();
    for (std::size_t i = 0; i < bodies_.size(); ++i) {
      const DistanceField& field = bodies_.body(i).field;
      view.number = static_cast<int>(i);
      view.own.now.bricks = device_.copy_of(field.bricks());
      view.own.now.quads = device_.copy_of(field.quads());
      view.roughness = static_cast<Real>(bodies_.body(i).body.roughness);
      view.capacity =
          static_cast<unsigned>(std::min(field.most_cells_at_surface(), level.flow().grid.owned().size()));
      view.list = device_.allocate<SurfaceCell<Real>>(view.capacity);
      view.count = counts_ + i;
      views_.push_back(view);
    }
  }

  [[nodiscard]] bool must_start() const override { return !is_listed_; }
  RigidBodies* rigid_bodies() override { return &bodies_; }

  void before_step() override {
    place_surfaces();
    for (MovingWallView<Real>& view : views_) run(MovingPass::reflect, view);
  }

  void after_step() override {
    if (is_listed_) finish_step();
    // A checkpoint's cells are covered already.
    locate(is_listed_ || level_.time() == 0 ? MovingPass::cover_and_list : MovingPass::list);
    if (!is_listed_) level_.invalidate_ghosts();
    is_listed_ = true;
  }

  void add_loads(std::span<LoadSum> sums) override {
    before_step();
    Exchange* const spare = exchanges_ + kLeakPeriod * views_.size();
    sum_into(spare);
    for (std::size_t i = 0; const Exchange& exchange : download(spare, 1)) {
      const MovingBody& moving = bodies_.body(i);
      const auto [force, torque] = wrench_about(moving.body.moment_center, i++, exchange);
      // A LoadSum is about the origin, from which the level moves it to the moment centre as drawn.
      const Vec3 about_origin = torque + cross(level_.geometry().bodies[moving.number].moment_center, force);
      sums[moving.number].add({as_array<double>(force), as_array<double>(about_origin)});
    }
  }

  void save(Memories& memories) const override {
    memories[std::string(kMovingBodies)] = bodies_.memory();
    std::vector<double>& numbers = memories[kMassAccounts];
    for (std::size_t i = 0; const Exchange& pending : pending_exchanges(level_.time() % kLeakPeriod)) {
      Account account = accounts_[i++];
      account.excess.add(pending.leak);
      numbers.insert(numbers.end(), {account.excess.coarse, account.excess.fine, account.source});
    }
  }

  void restore(const Memories& memories) override {
    bodies_.restore(level_.time(), memories.of(kMovingBodies));
    const std::span<const double> n = memories.of(kMassAccounts);
    for (std::size_t i = 0; i < accounts_.size(); ++i)
      accounts_[i] =
          n.size() == 3 * accounts_.size() ? Account{{n[3 * i], n[3 * i + 1]}, n[3 * i + 2]} : Account{};
    device_.clear(exchanges_, kLeakPeriod * std::ssize(views_) * Index{sizeof(Exchange)});
    is_listed_ = false;
  }

 private:
  /// The mass that a body has given the fluid, and the source that takes it back.
  struct Account {
    ExactSum excess;
    double source = 0;
  };

  [[nodiscard]] MovingWallView<Real> common_view() {
    const Flow& flow = level_.flow();
    std::vector<Index> cells;
    std::vector<std::uint32_t> links;
    for (const CutLink& link : level_.geometry().links) {
      const Index padded = level_.layout().padded_index(flow.grid.cell(link.cell));
      if (cells.empty() || cells.back() != padded) {
        cells.push_back(padded);
        links.push_back(0);
      }
      links.back() |=
          1U << (flow.grid.dimensions == 3 ? link.direction : physics::link_of<2>(link.direction));
    }
    MovingWallView<Real> view{};
    view.surfaces = surfaces_on_device_;
    view.viscosity = static_cast<Real>(flow.viscosity);
    view.has_wall_model = flow.wall_model;
    view.first = flow.grid.placement().first;
    view.cells = flow.grid.cells;
    for (int face = 0; face < kFaces; ++face) view.ghosts[face] = ghost_of(flow, face / 2, face % 2 == 1);
    view.walled_cells = device_.copy_of(cells);
    view.walled_links = device_.copy_of(links);
    view.walled_count = std::ssize(cells);
    return view;
  }

  void run(MovingPass pass, const MovingWallView<Real>& view) { level_.cells().run_moving_pass(pass, &view); }

  /// Brings the views up to the bodies' present poses and twists.
  void place_surfaces() {
    std::vector<Cuboid> boxes;
    for (std::size_t i = 0; i < views_.size(); ++i) {
      const MovingBody& moving = bodies_.body(i);
      const Pose& pose = bodies_.pose(i);
      const Twist twist = bodies_.wall_twist(i);
      const Vec3 arm = pose.orientation.turned(moving.field.center() - moving.motion().pivot);
      MovingSurface<Real> surface{moving.field.placed<Real>(pose),
                                  moving.field.placed<Real>(bodies_.next_pose(i)),
                                  as_array<Real>(twist.at(arm)), as_array<Real>(twist.angular_velocity)};
      MovingWallView<Real>& view = views_[i];
      surface.now.bricks = surface.next.bricks = view.own.now.bricks;
      surface.now.quads = surface.next.quads = view.own.now.quads;
      view.own = surfaces_[i] = surface;
      view.mass_source = static_cast<Real>(accounts_[i].source);
      view.dither_time = dither_time_of_moving_walls(level_.time());
      boxes.push_back(moving.body.is_duct ? Cuboid{{}, to_point(whole_.grid.cells)}
                                          : moving.envelope.at(pose));
    }
    for (std::size_t i = 0; i < views_.size(); ++i) {
      views_[i].neighbours = 0;
      for (std::size_t other = 0; other < views_.size(); ++other) {
        if (other != i && separation(whole_.grid, boxes[i], boxes[other]) <= kNeighbourGap)
          views_[i].neighbours |= std::uint64_t{1} << other;
      }
    }
    if (std::ranges::any_of(views_, [](const auto& view) { return view.neighbours != 0; }))
      device_.template upload<MovingSurface<Real>>(surfaces_, surfaces_on_device_);
  }

  void locate(MovingPass pass) {
    place_surfaces();
    device_.clear(counts_, std::ssize(views_) * Index{sizeof(unsigned)});
    const Subdomain part = level_.flow().grid.placement();
    for (std::size_t i = 0; MovingWallView<Real> & view : views_) {
      const Box near = bodies_.body(i).cells_at(whole_.grid, bodies_.pose(i), view.own.now.band);
      for (const Image& image : images_in(whole_.grid, near)) {
        view.box = overlap(shifted(image.cells, negated(part.first)), part.owned);
        if (view.box.size() > 0) run(pass, view);
      }
      ++i;
    }
  }

  void finish_step() {
    for (const MovingWallView<Real>& view : views_) run(MovingPass::apply, view);
    Exchange* const latest = exchanges_ + (level_.time() - 1) % kLeakPeriod * views_.size();
    sum_into(latest);
    std::vector<Wrench> loads(views_.size());
    if (bodies_.has_free_body()) {
      for (std::size_t i = 0; const Exchange& exchange : comm_.sum_each(download(latest, 1))) {
        loads[i] = wrench_about(bodies_.body(i).motion().pivot, i, exchange);
        ++i;
      }
    }
    bodies_.step(loads);
    if (level_.time() % kLeakPeriod == 0) balance_mass();
  }

  void sum_into(Exchange* exchanges) {
    for (MovingWallView<Real>& view : views_) {
      view.exchange = exchanges + view.number;
      run(MovingPass::sum, view);
    }
  }

  [[nodiscard]] std::vector<Exchange> download(const Exchange* first, Index steps) const {
    std::vector<Exchange> exchanges(steps * views_.size());
    device_.download<Exchange>(first, exchanges);
    return exchanges;
  }

  /// Of all ranks, over so many steps since the last balance. The weight is that of the latest.
  [[nodiscard]] std::vector<Exchange> pending_exchanges(Index steps) const {
    std::vector<Exchange> sums(views_.size());
    for (std::size_t i = 0; const Exchange& step : download(exchanges_, steps)) {
      Exchange& sum = sums[i++ % sums.size()];
      sum.leak.add(step.leak);
      sum.weight = step.weight;
    }
    return comm_.sum_each(sums);
  }

  void balance_mass() {
    for (std::size_t i = 0; const Exchange& pending : pending_exchanges(kLeakPeriod)) {
      if (device_.download(views_[i].count) > views_[i].capacity)
        throw std::logic_error("a moving body has more cells at its surface than its list holds");
      Account& account = accounts_[i++];
      account.excess.add(pending.leak);
      account.source = source_against(account.excess.value(), pending.weight.value());
    }
  }

  /// About a point of a body, given as drawn.
  [[nodiscard]] Wrench wrench_about(const Vec3& point, std::size_t i, const Exchange& exchange) const {
    const auto values = [](const std::array<ExactSum, 3>& v) {
      return Vec3(v[0].value(), v[1].value(), v[2].value());
    };
    const Vec3 arm = bodies_.pose(i).orientation.turned(bodies_.body(i).field.center() - point);
    return {values(exchange.force), values(exchange.torque) + cross(arm, values(exchange.force))};
  }

  Level& level_;
  Device& device_;
  const Flow& whole_;
  Communicator& comm_;
  RigidBodies bodies_;
  std::vector<MovingSurface<Real>> surfaces_;
  MovingSurface<Real>* surfaces_on_device_;
  unsigned* counts_;
  Exchange* exchanges_;  ///< Of each body, for each step of a period and then for a reading.
  std::vector<Account> accounts_;
  std::vector<MovingWallView<Real>> views_;
  bool is_listed_ = false;
};

/// For a level on which nothing moves.
struct NoMovingWalls final : Stage {
  [[nodiscard]] bool is_idle() const override { return true; }
};

std::unique_ptr<Stage> make_moving_walls(Level& level) {
  if (!level.geometry().moving) return std::make_unique<NoMovingWalls>();
  if (level.flow().scheme.precision == Precision::fp64) return std::make_unique<MovingWalls<double>>(level);
  return std::make_unique<MovingWalls<float>>(level);
}

}  // namespace

std::optional<StageSpec> moving_bodies_stage(const Flow& flow) {
  if (flow.moving_area == 0) return std::nullopt;
  const auto reach = static_cast<Index>(flow.wall_model ? std::ceil(kMovingMatchHeight) : 1);
  return StageSpec{.name = kMovingBodies,
                   .when = When::around_step,
                   .reads = {{kStateField, reach}},
                   .writes = {kStateField},
                   .table_bytes = kBytesASurfaceCell * flow.moving_area,
                   .needs_host = true,
                   .condition = "a body that moves",
                   .setting = "their motion",
                   .make = make_moving_walls};
}

}  // namespace eddyline
