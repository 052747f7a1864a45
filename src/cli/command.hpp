#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "io/json.hpp"
#include "mpi/world.hpp"

namespace eddyline::cli {

enum class ExitStatus : std::uint8_t {
  done = 0,
  validation_missed = 1,
  bad_input = 2,
  diverged = 3,
  machine_cannot = 4
};

/// An argument, and the variable that receives it. That variable's value beforehand is the default.
struct Option {
  /// "--size", or "CASE" for a required argument without a flag.
  std::string name;
  std::string help;
  /// A bool is a switch, and a vector takes one value each time that the option is given.
  std::variant<bool*, std::int64_t*, double*, std::string*, std::optional<std::string>*,
               std::optional<double>*, std::vector<std::string>*>
      target;
  bool takes_several = false;  ///< Whether a vector takes all the values up to the next option instead.
};

/// What a command has to say. Standard output gets `json` with --json, and else `text`.
struct Outcome {
  Json json;
  std::string text;
  ExitStatus status = ExitStatus::done;
};

/// A subcommand. Adding one takes a file in this folder with a subclass, and in it the line
/// `const Registration<MyCommand> kMine("name");`.
class Command {
 public:
  virtual ~Command() = default;

  [[nodiscard]] virtual std::string help() const = 0;

  /// Every command gets --json as well.
  virtual std::vector<Option> options() = 0;

  /// Prints only to standard error. May throw InputError or MachineError.
  virtual Outcome execute() = 0;

  /// Called first. Returns whether this rank has a part in the command, which is otherwise the first's alone.
  virtual bool join(mpi::World& world) { return world.everyone().leads(); }
};

/// One in which all ranks take part.
class ParallelCommand : public Command {
 public:
  bool join(mpi::World& world) override {
    world_ = &world;
    return true;
  }

 protected:
  [[nodiscard]] mpi::World& world() const { return *world_; }

 private:
  mpi::World* world_ = nullptr;
};

using Commands = std::map<std::string, std::unique_ptr<Command>>;

inline Commands& commands() {
  static Commands all;
  return all;
}

template <class Kind>
struct Registration {
  explicit Registration(const std::string& name) { commands()[name] = std::make_unique<Kind>(); }
};

inline Option backend_option(std::string& backend) {
  return {"--backend", "auto, or a back end that `eddyline devices` lists", &backend};
}

/// The arguments of the commands that take a case.
struct CaseArguments {
  std::string file;
  std::vector<std::string> overrides;
  std::string backend = "auto";

  std::vector<Option> options() {
    return {{"CASE", "The case file", &file},
            backend_option(backend),
            {"--set", "Overrides a key of the case, as in --set run.steps=200; may be repeated", &overrides}};
  }
};

}  // namespace eddyline::cli
