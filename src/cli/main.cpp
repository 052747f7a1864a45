#include <fmt/format.h>
#include <fmt/ranges.h>
#include <malloc.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <new>
#include <span>

#include "backends/backend.hpp"
#include "cli/agreement.hpp"
#include "cli/arguments.hpp"
#include "cli/console.hpp"
#include "device/device.hpp"
#include "eddyline/error.hpp"
#include "mpi/cores.hpp"
#include "mpi/task.hpp"
#include "parallel/threads.hpp"

namespace eddyline::cli {
namespace {

/// Looks for no device.
Outcome version() {
  std::vector<std::string_view> built;
  for (const Backend* backend : backends()) {
    if (!backend->features().empty()) built.push_back(backend->name());
  }
  constexpr bool kHasMpi = EDDYLINE_HAS_MPI != 0;
  return {Json::Object{{"version", EDDYLINE_VERSION}, {"backends", Json::array(built)}, {"mpi", kHasMpi}},
          fmt::format("eddyline {}\nBack ends: {}\nMPI: {}\n", EDDYLINE_VERSION, fmt::join(built, ", "),
                      kHasMpi ? "yes" : "no")};
}

/// Known before the arguments are parsed, as a rank with a mistake in them must still meet the others.
mpi::NeedForRanks need_for_ranks(std::span<char* const> words) {
  using enum mpi::NeedForRanks;
  const auto asks_for_text = [](std::string_view word) {
    return word == "--version" || word == "--help" || word == "-h";
  };
  if (std::ranges::any_of(words, asks_for_text)) return none;
  const auto named = std::ranges::find_if(words, [](const char* word) { return commands().contains(word); });
  if (named == words.end()) return to_speak_once;
  const std::string name = *named;
  if (name == "new" || name == "devices" || name == "completion") return to_speak_once;
  const bool is_parallel = dynamic_cast<const ParallelCommand*>(commands().at(name).get()) != nullptr;
  return is_parallel && name != "check" ? always : if_launched;
}

Outcome execute(std::span<char* const> words, mpi::World& world) {
  Communicator& comm = world.everyone();
  require_same_build(comm, EDDYLINE_VERSION);
  const Request request = parse_arguments(static_cast<int>(words.size()), words.data(), commands());
  if (request.command == nullptr)
    return request.help.empty() ? version() : Outcome{Json::Object{{"help", request.help}}, request.help};
  require_same_command(comm, request.name, *request.command);
  share_cpu_quota(comm);
  return request.command->join(world) ? request.command->execute() : Outcome{};
}

/// Leaves a World in `world` whatever happens.
Outcome serve(std::span<char* const> words, const std::optional<mpi::Launch>& launch,
              std::unique_ptr<mpi::World>& world) {
  Outcome outcome;
  std::optional<mpi::Failure> failure;
  const auto fail = [&](ExitStatus status, const char* message) {
    failure = {static_cast<int>(status), message};
  };
  try {
    world = std::make_unique<mpi::World>();
    world = mpi::join_world(launch, need_for_ranks(words.subspan(1)));
    if (!world->speaks()) fall_silent();
    use_card(world->rank_on_node());
    outcome = execute(words, *world);
  } catch (const PeerFailed&) {
    failure.reset();  // That rank has the message.
  } catch (const InputError& error) {
    fail(ExitStatus::bad_input, error.what());
  } catch (const std::bad_alloc&) {
    fail(ExitStatus::machine_cannot, "the host ran out of memory. Use a larger domain.cell_size.");
  } catch (const std::exception& error) {
    fail(ExitStatus::machine_cannot, error.what());
  }
  failure = world->conclude(failure);
  if (!failure) return outcome;
  report_error(failure->message);
  return {Json::Object{{"status", "error"}, {"error", failure->message}}, "",
          static_cast<ExitStatus>(failure->status)};
}

ExitStatus print(const Outcome& outcome, bool as_json) {
  const std::string text = as_json ? outcome.json.dump() : outcome.text;
  const bool printed =
      std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
  if (printed || errno == EPIPE) return outcome.status;
  report_error(std::string("cannot write to standard output: ") + std::strerror(errno));
  return ExitStatus::machine_cannot;
}

}  // namespace
}  // namespace eddyline::cli

int main(int count, char** arguments) {
  const std::span words(arguments, count);
  const auto launch = eddyline::mpi::find_launch();
  if (launch) eddyline::mpi::keep_bound_threads_apart(*launch, arguments);
  // A closed pipe must not end a long run, and a limit on file size should be reported like a full disk.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
#ifdef __GLIBC__
  // Fields pass through buffers of some megabytes, slab after slab. If each went back to the system, its
  // pages would be faulted in again, which takes longer than writing the files.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
#endif
  // Found apart from the other arguments, so that a mistake in them is reported as JSON too.
  const bool as_json = std::ranges::any_of(words, [](std::string_view word) { return word == "--json"; });
  std::unique_ptr<eddyline::mpi::World> world;
  const eddyline::cli::Outcome outcome = eddyline::cli::serve(words, launch, world);
  if (world->speaks()) return static_cast<int>(eddyline::cli::print(outcome, as_json));
  // A launcher needs the status only once, but each task's script must know whether to go on.
  return eddyline::mpi::Task(*launch).is_this_process() ? 0 : static_cast<int>(outcome.status);
}
