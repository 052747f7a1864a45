// Bodies that move (method.md, "Moving bodies"). The host keeps their poses, and the device does all that is
// done for a cell: loops/moving_walls.hpp has those passes.

#include "motion/exchange_book.hpp"
#include "motion/rigid_bodies.hpp"
#include "physics/moving_wall.hpp"
#include "solver/level.hpp"
#include "stages/registry.hpp"

namespace eddyline {
namespace {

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
        counts_(device_.allocate<ListCounts>(std::ssize(surfaces_))),
        exchanges_(device_.allocate<Exchange>(ExchangeBook::kLeakPeriod * std::ssize(surfaces_))),
        book_(whole_, *level.geometry().moving) {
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
      view.counts = counts_ + i;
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
    enter_exchanges();
    std::vector<Exchange> first_step;
    if (!book_.next_load(0)) {
      before_step();
      sum_into(exchanges_);
      first_step = download_exchanges(1);
    }
    for (std::size_t i = 0; i < views_.size() && comm_.leads(); ++i) {
      const auto [force, torque] =
          first_step.empty() ? *book_.next_load(i) : load_of(first_step[i], arm_of(i));
      // A LoadSum is about the origin, from which the level moves it to the moment centre as drawn.
      const std::size_t number = bodies_.body(i).number;
      const Vec3 about_origin = torque + cross(level_.geometry().bodies[number].moment_center, force);
      sums[number].add({as_array<double>(force), as_array<double>(about_origin)});
    }
  }

  void save(Memories& memories) const override {
    enter_exchanges();
    memories[std::string(kMovingBodies)] = bodies_.memory();
    book_.save(memories);
  }

  void restore(const Memories& memories) override {
    bodies_.restore(level_.time(), memories.of(kMovingBodies));
    book_.restore(memories);
    pending_arms_.clear();
    is_listed_ = false;
  }

 private:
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
      view.mass_source = static_cast<Real>(book_.mass_source(i));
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
    device_.clear(counts_, std::ssize(views_) * Index{sizeof(ListCounts)});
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
    sum_into(exchanges_ + pending_arms_.size());
    for (std::size_t i = 0; i < views_.size(); ++i) pending_arms_.push_back(arm_of(i));
    // Only a free body makes the host wait for the device at every step.
    const bool is_due = level_.time() % ExchangeBook::kLeakPeriod == 0;
    std::vector<Wrench> loads =
        bodies_.has_free_body() || is_due ? enter_exchanges() : std::vector<Wrench>(views_.size());
    for (std::size_t i = 0; Wrench & load : loads) {
      const Body& body = bodies_.body(i).body;
      load.torque +=
          cross(bodies_.pose(i++).orientation.turned(body.moment_center - body.motion->pivot), load.force);
    }
    bodies_.step(loads);
    if (is_due) check_lists();
  }

  void sum_into(Exchange* exchanges) {
    for (MovingWallView<Real>& view : views_) {
      view.exchange = exchanges + view.number;
      run(MovingPass::sum, view);
    }
  }

  /// Summed over all ranks.
  [[nodiscard]] std::vector<Exchange> download_exchanges(std::size_t steps) const {
    std::vector<Exchange> exchanges(steps * views_.size());
    device_.download<Exchange>(exchanges_, exchanges);
    return comm_.sum_each(exchanges);
  }

  /// Brings the book up to the present step. Gives the bodies' loads in the last step that it enters.
  std::vector<Wrench> enter_exchanges() const {
    std::vector<Wrench> latest(views_.size());
    const std::size_t steps = pending_arms_.size() / views_.size();
    for (std::size_t k = 0; const Exchange& exchange : download_exchanges(steps)) {
      const std::size_t body = k % views_.size();
      const Index time = level_.time() - static_cast<Index>(steps - 1 - k / views_.size());
      latest[body] = load_of(exchange, pending_arms_[k++]);
      book_.add(body, time, {latest[body], exchange.leak.value(), exchange.weight.value()});
    }
    pending_arms_.clear();
    return latest;
  }

  void check_lists() const {
    std::vector<ListCounts> counts(views_.size());
    device_.download<ListCounts>(counts_, counts);
    for (const MovingWallView<Real>& view : views_) {
      if (counts[view.number].outside + counts[view.number].inside > view.capacity)
        throw std::logic_error("a moving body has more cells at its surface than its list holds");
    }
  }

  /// From a body's moment centre to the centre of its field.
  [[nodiscard]] Vec3 arm_of(std::size_t i) const {
    return bodies_.pose(i).orientation.turned(bodies_.body(i).field.center() -
                                              bodies_.body(i).body.moment_center);
  }

  [[nodiscard]] static Wrench load_of(const Exchange& exchange, const Vec3& arm) {
    const auto values = [](const std::array<ExactSum, 3>& v) {
      return Vec3(v[0].value(), v[1].value(), v[2].value());
    };
    return {values(exchange.force), values(exchange.torque) + cross(arm, values(exchange.force))};
  }

  Level& level_;
  Device& device_;
  const Flow& whole_;
  Communicator& comm_;
  RigidBodies bodies_;
  std::vector<MovingSurface<Real>> surfaces_;
  MovingSurface<Real>* surfaces_on_device_;
  ListCounts* counts_;
  Exchange* exchanges_;                     ///< Of each body, for each step that is not yet in the book.
  mutable std::vector<Vec3> pending_arms_;  ///< The arm_of() each of those.
  mutable ExchangeBook book_;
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
  const auto reach = static_cast<Index>(flow.wall_model ? physics::kMovingMatchHeight : 1);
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
