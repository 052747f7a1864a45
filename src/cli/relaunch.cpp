#include "cli/relaunch.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <sstream>
#include <thread>

#include "cli/stop_signals.hpp"
#include "eddyline/error.hpp"
#include "mpi/launcher_command.hpp"
#include "system/file_contents.hpp"

namespace eddyline::cli {
namespace {

/// With the program's whole path in place of the name that it was called by.
std::vector<std::string> own_command_line() {
  std::vector<std::string> words;
  std::istringstream text(contents_of("/proc/self/cmdline"));
  for (std::string word; std::getline(text, word, '\0');) words.push_back(word);
  words.at(0) = std::filesystem::read_symlink("/proc/self/exe");
  return words;
}

/// A launcher that got the terminal's Ctrl-C would kill its ranks before they had a checkpoint. So it is
/// given a process group of its own, which cannot read the terminal, and it is told when this process dies.
pid_t start_launcher(std::vector<std::string> words) {
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  std::array<int, 2>
      failure{};  // A pipe that a successful exec closes, and a failed one sends its errno through.
  const pid_t child = pipe2(failure.data(), O_CLOEXEC) == 0 ? fork() : -1;
  int error = child < 0 ? errno : 0;
  if (child == 0) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    execvp(arguments[0], arguments.data());
    error = errno;
    _exit(write(failure[1], &error, sizeof error) > 0 ? 0 : EXIT_FAILURE);
  }
  if (child > 0) {
    close(failure[1]);
    if (read(failure[0], &error, sizeof error) <= 0) error = 0;
    close(failure[0]);
  }
  if (error == 0) return child;
  throw MachineError(
      fmt::format("cannot start {} for the GPUs' ranks: {}. Install it (openmpi-bin on Debian), or name your "
                  "MPI's launcher in EDDYLINE_MPIEXEC.",
                  words[0], std::strerror(error)));
}

/// Gives its exit status, as a shell would. A request to stop goes on as SIGUSR1, which launchers pass to
/// ranks.
int wait_for(pid_t launcher) {
  constexpr int kKilledBySignal = 128;
  int status = 0;
  pid_t ended = 0;
  for (bool has_told = false; (ended = waitpid(launcher, &status, WNOHANG)) == 0;) {
    if (is_asked_to_stop() && !has_told) has_told = kill(launcher, SIGUSR1) == 0;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  if (ended < 0) throw MachineError(fmt::format("cannot wait for the GPUs' ranks: {}", std::strerror(errno)));
  return WIFEXITED(status) ? WEXITSTATUS(status) : kKilledBySignal + WTERMSIG(status);
}

}  // namespace

void relaunch_as_ranks(int ranks) {
  std::vector<std::string> words = mpi::launcher_command(ranks);
  std::ranges::move(own_command_line(), std::back_inserter(words));
  // The launcher's survey of the hardware would otherwise hide all OpenCL drivers but the first.
  setenv("HWLOC_COMPONENTS", "-opencl", 0);
  std::signal(SIGCHLD, SIG_DFL);  // If it were ignored, the launcher's status would be lost.
  const pid_t launcher = start_launcher(std::move(words));
  catch_stop_signals();
  std::exit(wait_for(launcher));
}

}  // namespace eddyline::cli
