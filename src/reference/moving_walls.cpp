#include "reference/moving_walls.hpp"

#include "reference/faces.hpp"
#include "reference/wall_model.hpp"

namespace eddyline::reference {
namespace {

constexpr double kMatchedHeight = 2;
constexpr double kViscousLength = 0.05;
constexpr double kMostExcessDensity = 0.2;

Vec3 tangential(const Vec3& v, const Vec3& normal) { return v - dot(v, normal) * normal; }

double share_at(double speed, double viscosity) {
  return std::clamp((speed / viscosity - 50) / 100, 0.0, 1.0);
}

/// Delta of equation 48.
double pumped(int c, const Vec3& velocity, int dimensions) {
  const Populations stream = with_cumulants({1, velocity, {}}, dimensions);
  return stream[opposite(c)] - stream[c];
}

}  // namespace

Vec3 MovingWalls::Placed::normal(const Vec3& offset) const {
  physics::Vector<double> gradient{};
  std::ignore = field.distance(as_array<double>(offset), &gradient);
  return as_vec3(gradient);
}

double MovingWalls::Placed::fraction(const Index3& cell, const Vec3& way) const {
  return field.cut_fraction(field.offset_of(cell), distance(offset(cell)), as_array<double>(way));
}

MovingWalls::MovingWalls(const Flow& flow, const Geometry& geometry, IsWalled is_walled,
                         std::vector<Populations>& f)
    : flow_(flow),
      geometry_(geometry),
      is_walled_(std::move(is_walled)),
      f_(f),
      bodies_(flow, *geometry.moving),
      book_(flow, *geometry.moving) {}

void MovingWalls::place() {
  now_.clear();
  next_.clear();
  for (std::size_t i = 0; i < bodies_.size(); ++i) {
    const MovingBody& body = bodies_.body(i);
    const Twist twist = bodies_.wall_twist(i);
    const Vec3 velocity =
        twist.at(bodies_.pose(i).orientation.turned(body.field.center() - body.motion().pivot));
    now_.push_back({body.field.placed<double>(bodies_.pose(i)), velocity, twist.angular_velocity});
    next_.push_back({body.field.placed<double>(bodies_.next_pose(i)), {}, {}});
  }
}

std::vector<MovingWalls::Link> MovingWalls::links_of(const Index3& cell) const {
  std::vector<Link> links;
  for (int c = 0; c < kDirections; ++c) {
    if (c == kRestDirection || weight(c, flow_.scheme.lattice) == 0) continue;
    const FaceCrossing crossing(flow_, cell, c);
    if (is_walled_(cell, c) || crossing.bounces() || geometry_.solid(crossing.source().cell)) continue;
    Link link{c, crossing.source(), link_vector(c)};
    for (int axis = 0; axis < 3; ++axis) {
      if (!flow_.grid.wraps(axis)) link.way[axis] = static_cast<double>(link.source.cell[axis] - cell[axis]);
    }
    links.push_back(link);
  }
  return links;
}

std::optional<std::size_t> MovingWalls::first_covering(const std::vector<Placed>& poses,
                                                       const Index3& cell) const {
  for (std::size_t body = 0; body < poses.size(); ++body) {
    if (poses[body].distance(poses[body].offset(cell)) < 0) return body;
  }
  return std::nullopt;
}

std::optional<std::size_t> MovingWalls::first_cutting(const std::vector<Placed>& poses, const Index3& cell,
                                                      const Vec3& way) const {
  const auto nearest =
      std::ranges::min_element(poses, {}, [&](const Placed& body) { return body.fraction(cell, way); });
  return nearest->fraction(cell, way) <= 1 ? std::optional<std::size_t>(nearest - poses.begin())
                                           : std::nullopt;
}

Populations MovingWalls::state_of(double density, const Vec3& velocity, Cumulants rest) const {
  rest.density = density;
  rest.mean = velocity - flow_.acceleration / 2;
  return with_cumulants(rest, flow_.grid.dimensions);
}

Vec3 MovingWalls::velocity_in(const Index3& cell) const {
  return flow_of(f_[flow_.grid.index(cell)], flow_).velocity;
}

/// Equations 52 and 53.
Vec3 MovingWalls::slip_at(std::size_t body, const Index3& cell) const {
  if (!flow_.wall_model) return {};
  const Placed& wall = now_[body];
  const Vec3 offset = wall.offset(cell);
  const Vec3 normal = wall.normal(offset);
  Index3 matched = cell;
  Vec3 above = offset;
  for (int axis = 0; axis < flow_.grid.dimensions; ++axis) {
    const double step = std::rint((kMatchedHeight - wall.distance(offset)) * normal[axis]);
    above[axis] += step;
    matched[axis] += static_cast<Index>(step);
    if (flow_.grid.wraps(axis)) matched[axis] = wrapped(matched[axis], flow_.grid.cells[axis]);
  }
  double height = wall.distance(above);
  Vec3 outer;
  if (flow_.grid.box().contains(matched) && height >= 1 && !geometry_.solid(matched) &&
      !first_covering(now_, matched)) {
    outer = tangential(velocity_in(matched) - wall.wall_velocity(above), normal);
    if (norm(outer) == 0) return {};
    const Vec3 along = outer / norm(outer);
    const double curvature = wall.distance(above + along) - 2 * height + wall.distance(above - along);
    outer = outer / (1 - std::clamp(curvature * height, -0.25, 0.25)) +
            2 * height * cross(wall.angular_velocity, normal);
  } else {
    outer = tangential(velocity_in(cell) - wall.wall_velocity(offset), normal);
    height = std::max(wall.distance(offset), 0.5);
  }
  const double v = norm(outer);
  const double nu = flow_.viscosity;
  const double length = kViscousLength * share_at(v, nu);
  if (length == 0) return {};
  const double stress =
      std::max(std::pow(friction_velocity(v, height, nu, bodies_.body(body).body.roughness), 2),
               nu * v / (height + bodies_.body(body).body.roughness / 30));
  const double discriminant = std::pow(nu + length * v, 2) - 2 * length * stress * height;
  return std::max((std::sqrt(std::max(discriminant, 0.0)) - nu) / length, 0.0) / v * outer;
}

/// Equations 48 and 49.
void MovingWalls::reflect(std::size_t body, const Index3& cell) {
  const Placed& wall = now_[body];
  const int dimensions = flow_.grid.dimensions;
  const Index x = flow_.grid.index(cell);
  Cumulants own = cumulants_of(f_[x], flow_);
  const double density = own.density;
  own.mean += flow_.acceleration;
  const Populations unrelaxed = with_cumulants(own, dimensions);
  const Populations after = collide(f_[x], flow_);
  const double alpha = std::max(1 - flow_.viscosity / 0.01, 0.0) / 4;
  const Vec3 slip = slip_at(body, cell);
  const MovingBody& moving = bodies_.body(body);
  const Vec3 to_center =
      bodies_.pose(body).orientation.turned(moving.field.center() - moving.body.moment_center);

  Change change{x, {}, next_[body].distance(next_[body].offset(cell)) < 0};
  ExchangeBook::Entry own_part;
  bool has_way_out = false;
  for (const auto& [c, source, way] : links_of(cell)) {
    const std::optional<std::size_t> cutter = first_cutting(now_, cell, way);
    has_way_out = has_way_out || (!cutter && norm(link_vector(c)) == 1 && norm(way) == 1);
    if (cutter != body) continue;
    const double q = wall.fraction(cell, way);
    const double w = weight(c, flow_.scheme.lattice);
    const Vec3 middle = wall.offset(cell) + link_vector(c) / 2;
    const Vec3 velocity = wall.wall_velocity(middle);
    const double push = 3 * w * density * dot(link_vector(c), flow_.acceleration);
    const double delta = density * pumped(c, velocity + slip, dimensions);
    const double prompt =
        q < 0.5 ? 2 * q * after[c] + (1 - 2 * q) * unrelaxed[c] + delta
                : (after[c] + delta) / (2 * q) + (1 - 1 / (2 * q)) * (after[opposite(c)] + push);
    const double returned = (1 - alpha) * prompt + alpha * (unrelaxed[opposite(c)] + push);
    change.added[opposite(c)] =
        returned - collide(f_[flow_.grid.index(source.cell)], flow_)[source.direction];

    const double displaced = pumped(c, velocity, dimensions);
    const Vec3 force = (after[c] + returned - 2 * w) * link_vector(c) - (after[c] - returned) * velocity +
                       density * displaced * slip;
    own_part.load = own_part.load + Wrench{force, cross(to_center + middle, force)};
    own_part.leak += returned - after[c] - displaced;
    own_part.weight += w;
  }
  if (own_part.weight == 0 && !change.is_covered) return;
  change.added[kRestDirection] = book_.mass_source(body) * own_part.weight;
  own_part.leak += change.added[kRestDirection];
  if (!has_way_out) {
    change.replacement = state_of(change.is_covered ? 1 : density, wall.wall_velocity(wall.offset(cell)));
    own_part.leak = change.is_covered ? 1 - density : 0;
  }
  changes_[body].push_back(change);
  ExchangeBook::Entry& sum = exchanges_[body];
  sum = {sum.load + own_part.load, sum.leak + own_part.leak, sum.weight + own_part.weight};
}

/// Equation 50.
void MovingWalls::refill(std::size_t body, const Index3& cell) {
  const Placed& wall = now_[body];
  const Vec3 offset = wall.offset(cell);
  std::vector<Link> links = links_of(cell);
  std::erase_if(links, [&](const Link& link) {
    return norm(link.way) == 0 || first_covering(now_, link.source.cell) ||
           first_cutting(next_, cell, link.way);
  });
  double weights = 0;
  for (const Link& link : links) weights += weight(link.direction, flow_.scheme.lattice);
  Cumulants mean{links.empty() ? 1.0 : 0.0, {}, {}};
  Vec3 relative;
  double height = 0;
  for (const auto& [c, source, way] : links) {
    const double share = weight(c, flow_.scheme.lattice) / weights;
    const Cumulants there = cumulants_of(f_[flow_.grid.index(source.cell)], flow_);
    mean.density += share * there.density;
    for (int i = 0; i < 3; ++i) mean.stress[i] += share * there.stress[i];
    for (int i = 0; i < kDirections; ++i) mean.third[i] += share * there.third[i];
    relative += share * (velocity_in(source.cell) - wall.wall_velocity(offset + way));
    height += share * wall.distance(offset + way);
  }
  Vec3 slip = tangential(relative, wall.normal(offset));
  slip = (flow_.wall_model ? share_at(norm(slip), flow_.viscosity) : 0) * slip;
  const double reach = next_[body].distance(next_[body].offset(cell)) / std::max(height, 0.5);
  changes_[body].push_back(
      {flow_.grid.index(cell),
       {},
       false,
       state_of(mean.density, wall.wall_velocity(offset) + slip + reach * (relative - slip), mean)});
  exchanges_[body].leak += mean.density - 1;
}

void MovingWalls::plan_step() {
  place();
  changes_.assign(bodies_.size(), {});
  exchanges_.assign(bodies_.size(), {});
  for (Index x = 0; x < flow_.grid.size(); ++x) {
    const Index3 cell = flow_.grid.cell(x);
    if (geometry_.solid(cell)) continue;
    const std::optional<std::size_t> covering = first_covering(now_, cell);
    if (covering && !first_covering(next_, cell)) refill(*covering, cell);
    for (std::size_t body = 0; body < now_.size() && !covering; ++body) {
      if (now_[body].distance(now_[body].offset(cell)) < kNarrowBand) reflect(body, cell);
    }
  }
}

void MovingWalls::finish_step(Index time) {
  std::vector<Wrench> about_pivots;
  for (std::size_t body = 0; body < bodies_.size(); ++body) {
    for (const auto& [x, added, is_covered, replacement] : changes_[body]) {
      if (replacement) {
        f_[x] = *replacement;
        continue;
      }
      Populations f = with_cumulants(cumulants_of(f_[x], flow_), flow_.grid.dimensions);
      for (int c = 0; c < kDirections; ++c) f[c] += added[c];
      Cumulants own = cumulants_of(f, flow_);
      const double kept =
          is_covered ? 1 : std::clamp(own.density, 1 - kMostExcessDensity, 1 + kMostExcessDensity);
      exchanges_[body].leak += kept - own.density;
      own.density = kept;
      f_[x] = with_cumulants(own, flow_.grid.dimensions);
    }
    book_.add(body, time, exchanges_[body]);
    const Body& drawn = bodies_.body(body).body;
    const auto& [force, torque] = exchanges_[body].load;
    about_pivots.push_back({force, torque + cross(bodies_.pose(body).orientation.turned(drawn.moment_center -
                                                                                        drawn.motion->pivot),
                                                  force)});
  }
  bodies_.step(about_pivots);
  cover();
}

/// With the eddy viscosity of equation 54.
void MovingWalls::cover() {
  place();
  for (const Placed& wall : now_) {
    for (Index x = 0; x < flow_.grid.size(); ++x) {
      const Index3 cell = flow_.grid.cell(x);
      const Vec3 offset = wall.offset(cell);
      const double height = wall.distance(offset);
      if (geometry_.solid(cell)) continue;
      if (height < 0) f_[x] = state_of(1, wall.wall_velocity(offset));
      if (height < 0 || !flow_.wall_model || height >= kMatchedHeight + 1) continue;
      const double speed =
          norm(tangential(velocity_in(cell) - wall.wall_velocity(offset), wall.normal(offset)));
      const double added = kViscousLength * share_at(speed, flow_.viscosity) *
                           std::min(kMatchedHeight + 1 - height, 1.0) * speed;
      Cumulants own = cumulants_of(f_[x], flow_);
      for (Vec3& row : own.stress) row = row / (1 + 12 * added);
      f_[x] = with_cumulants(own, flow_.grid.dimensions);
    }
  }
}

void MovingWalls::start(Index time) {
  if (!std::exchange(has_started_, true) && time == 0) cover();
}

void MovingWalls::add_loads(std::vector<Load>& loads) {
  if (!book_.next_load(0)) plan_step();
  for (std::size_t body = 0; body < bodies_.size(); ++body) {
    const auto [force, torque] = book_.next_load(body) ? *book_.next_load(body) : exchanges_[body].load;
    loads[bodies_.body(body).number] = {force, torque};
  }
}

void MovingWalls::save(Memories& memories) const {
  memories[std::string(kMovingBodies)] = bodies_.memory();
  book_.save(memories);
}

void MovingWalls::restore(Index time, const Memories& memories) {
  bodies_.restore(time, memories.of(kMovingBodies));
  book_.restore(memories);
  has_started_ = false;
}

}  // namespace eddyline::reference
