// The module eddyline._core. The classes that users see wrap it, and check their arguments first.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <chrono>
#include <exception>

#include "case/arrays.hpp"
#include "case/draft.hpp"
#include "case/plan.hpp"
#include "eddyline/simulation.hpp"
#include "report/report.hpp"
#include "results/summary_json.hpp"
#include "sampling/composite.hpp"

namespace eddyline {
namespace {

namespace fs = std::filesystem;
namespace nb = nanobind;
using Clock = std::chrono::steady_clock;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;

/// Of float64 or uint8.
using GivenArray = nb::ndarray<nb::ro, nb::f_contig, nb::device::cpu>;
template <class Number>
using Output = nb::ndarray<Number, nb::f_contig, nb::device::cpu>;

void raise_as(const char* kind, const std::string& message) {
  // A message may quote a path that is not UTF-8.
  const auto text = nb::steal(PyUnicode_DecodeUTF8(message.data(), std::ssize(message), "backslashreplace"));
  const nb::object type = nb::module_::import_("eddyline._errors").attr(kind);
  PyErr_SetObject(type.ptr(), text.ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    raise_as("InputError", error.what());
  } catch (const MachineError& error) {
    raise_as("MachineError", error.what());
  } catch (const fs::filesystem_error& error) {
    raise_as("MachineError", error.what());
  } catch (const std::bad_alloc&) {
    raise_as("MachineError", "the host ran out of memory. Use a larger domain.cell_size.");
  }
}

Array view_of(const GivenArray& given) {
  Array array{
      {given.shape_ptr(), given.shape_ptr() + given.ndim()}, {}, {}, std::make_shared<GivenArray>(given)};
  if (given.dtype() == nb::dtype<double>()) {
    array.reals = {static_cast<const double*>(given.data()), given.size()};
  } else {
    array.bytes = {static_cast<const std::uint8_t*>(given.data()), given.size()};
  }
  return array;
}

/// Speaks to Python from a time loop that runs without the GIL. An exception there interrupts the loop, so
/// that its checkpoint and results are written, and is raised after that.
class Listener {
 public:
  explicit Listener(nb::handle callback = nb::none(), Index every = 0) : callback_(callback), every_(every) {}

  bool operator()(const Progress& progress) {
    if (raised_) return false;
    const bool calls =
        is_due(progress.step, every_) && progress.status != Status::diverged && !progress.twin_done;
    if (!calls && Clock::now() < next_look_) return true;
    const nb::gil_scoped_acquire locked;
    next_look_ = Clock::now() + kBetweenLooks;
    try {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      return !calls || nb::cast<bool>(callback_());
    } catch (const nb::python_error&) {
      raised_ = std::current_exception();
      return false;
    }
  }

  void raise_any() const {
    if (raised_) std::rethrow_exception(raised_);
  }

 private:
  /// A busy thread keeps the GIL for 5 ms after it is asked for, which is then 2% of the time.
  static constexpr std::chrono::milliseconds kBetweenLooks{250};

  nb::handle callback_;
  Index every_;
  Clock::time_point next_look_ = Clock::now() + kBetweenLooks;
  std::exception_ptr raised_;
};

void step(Simulation& simulation, Index steps) {
  Listener listener;
  simulation.step(steps, std::ref(listener));
  listener.raise_any();
}

std::string run(Simulation& simulation, const std::optional<fs::path>& folder, bool overwrite,
                nb::handle callback, Index every) {
  Listener listener(callback, every);
  const Summary summary = simulation.run({.folder = folder,
                                          .overwrite = overwrite,
                                          .keep_going = std::ref(listener),
                                          .call_every = every,
                                          .report = report_so_far});
  if (folder) write_report(simulation.flow_case(), summary, *folder);
  listener.raise_any();
  return to_json(summary).dump();
}

Sampler sampler_of(const Simulation& simulation, bool is_mean) {
  if (!is_mean) return simulation.fields();
  if (const auto mean = simulation.mean_fields()) return *mean;
  throw InputError(
      "there are no mean fields yet; set output.mean_fields = true, and run past run.average_from");
}

/// Each field's name, and its numbers a cell.
std::map<std::string, int> field_widths(const Simulation& simulation, bool is_mean) {
  std::map<std::string, int> widths;
  for (const FieldPart& field : sampler_of(simulation, is_mean).fields())
    widths.emplace(field.name, field.width);
  return widths;
}

/// The least box of a level's cells round all its grids.
Box box_of_level(const Plan& plan, int level) {
  std::optional<Box> box;
  for (const Nest& nest : plan.nests()) {
    if (nest.level == level) box = hull(box.value_or(nest.box), nest.box);
  }
  return *box;
}

/// Fills in as many of the field's components as `output` has room for.
template <class Number>
void read_array(const Simulation& simulation, const std::string& name, bool is_mean, int level,
                const Output<Number>& output) {
  const Box box = box_of_level(simulation.flow_case().plan(), level);
  const Box points{{}, StridedBox{box}.points()};
  const Index components = static_cast<Index>(output.size()) / box.size();
  const Sampler sampler = sampler_of(simulation, is_mean);
  const Composite composite(sampler, {name}, level, box);
  composite.gather({box}, [&](const Box& part, std::span<const double> rows) {
    Number* const first = output.data() + index_in(points, part.begin);
#pragma omp parallel for
    for (Index point = 0; point < part.size(); ++point) {
      for (Index i = 0; i < components; ++i)
        first[i * box.size() + point] = static_cast<Number>(rows[point * composite.width() + i]);
    }
  });
}

Json describe_levels(const Plan& plan) {
  const int dimensions = plan.units.dimensions;
  Json::Array levels;
  for (int level = 0; level <= plan.depth(); ++level) {
    const Box box = box_of_level(plan, level);
    const Units units = rescaled(plan.units, Rescaling::to_level(level, box.begin, dimensions));
    const Index3 shape = StridedBox{box}.points();
    levels.emplace_back(Json::Object{{"shape", Json::array(std::span(shape).first(dimensions))},
                                     {"origin", Json::array(std::span(units.origin).first(dimensions))},
                                     {"cell_size", units.length}});
  }
  return levels;
}

void bind_cases(nb::module_& module) {
  nb::class_<Draft>(module, "Draft")
      .def_static("load", &Draft::load)
      .def_static("parse",
                  [](const std::string& text, const fs::path& folder) {
                    Draft draft = Draft::parse(text, folder);
                    draft.hide_places();
                    return draft;
                  })
      .def("changed", [](const Draft& original, const std::vector<std::string>& overrides,
                         const std::map<std::string, GivenArray>& arrays) {
        Draft draft = original;
        draft.set(overrides);
        for (const auto& [label, array] : arrays) draft.attach(label, view_of(array));
        return draft;
      });

  nb::class_<Case>(module, "Case")
      .def_static(
          "of", [](const Draft& draft) { return Case(draft.plan()); }, Unlocked())
      .def("describe", [](const Case& flow_case) {
        const Plan& plan = flow_case.plan();
        const int dimensions = plan.flow.grid.dimensions;
        Json::Array bodies;
        for (const Body& body : plan.bodies) bodies.emplace_back(body.name);
        return Json(Json::Object{{"shape", Json::array(std::span(plan.flow.grid.cells).first(dimensions))},
                                 {"origin", Json::array(std::span(plan.units.origin).first(dimensions))},
                                 {"cell_size", plan.units.length},
                                 {"time_step", plan.units.time},
                                 {"steps", plan.schedule.steps},
                                 {"history_every", plan.schedule.history_every},
                                 {"levels", describe_levels(plan)},
                                 {"bodies", std::move(bodies)}})
            .dump();
      });
}

void bind_simulations(nb::module_& module) {
  nb::class_<Progress>(module, "Progress")
      .def_ro("step", &Progress::step)
      .def_ro("time", &Progress::time)
      .def_prop_ro("status", [](const Progress& progress) { return std::string(name_of(progress.status)); });

  nb::class_<BodyLoad>(module, "Load")
      .def_ro("force", &BodyLoad::force)
      .def_ro("torque", &BodyLoad::torque)
      .def_ro("cd", &BodyLoad::cd)
      .def_ro("cl", &BodyLoad::cl)
      .def_ro("power", &BodyLoad::power);

  nb::class_<BodyMovement>(module, "Movement")
      .def_ro("displacement", &BodyMovement::displacement)
      .def_ro("velocity", &BodyMovement::velocity)
      .def_ro("angle", &BodyMovement::angle)
      .def_ro("rate", &BodyMovement::rate)
      .def_ro("angular_velocity", &BodyMovement::angular_velocity)
      .def_ro("orientation", &BodyMovement::orientation);

  nb::class_<Simulation>(module, "Simulation")
      .def_static(
          "of",
          [](const Case& flow_case, const std::string& backend) { return Simulation(flow_case, backend); },
          Unlocked())
      .def("resume", &Simulation::resume, Unlocked())
      .def("save", &Simulation::save, Unlocked())
      .def("step", &step, Unlocked())
      .def("run", &run, nb::arg().none(), nb::arg(), nb::arg().none(), nb::arg(), Unlocked())
      .def("case", [](const Simulation& simulation) { return simulation.flow_case(); })
      .def("progress", &Simulation::progress)
      .def(
          "summary", [](const Simulation& simulation) { return to_json(simulation.summary()).dump(); },
          Unlocked())
      .def(
          "loads", [](const Simulation& simulation) { return simulation.loads(); }, Unlocked())
      .def("movements", &Simulation::movements)
      .def(
          "set_motion",
          [](Simulation& simulation, const std::string& body, const std::optional<Vector>& velocity,
             std::optional<double> rate) { simulation.set_motion(body, {velocity, rate}); },
          nb::arg(), nb::arg().none(), nb::arg().none())
      .def("field_widths", &field_widths, Unlocked())
      .def("read_field", &read_array<double>, Unlocked())
      .def("read_mask", &read_array<bool>, Unlocked());
}

}  // namespace
}  // namespace eddyline

NB_MODULE(_core, module) {
  // A simulation that a daemon thread or a traceback still holds at exit is no fault of the user's.
  nanobind::set_leak_warnings(false);
  nanobind::register_exception_translator(eddyline::translate);
  module.attr("version") = EDDYLINE_VERSION;
  eddyline::bind_cases(module);
  eddyline::bind_simulations(module);
}
