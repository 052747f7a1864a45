#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "backends/backend.hpp"
#include "case/draft.hpp"
#include "cli/command.hpp"
#include "eddyline/error.hpp"
#include "flow/scheme.hpp"
#include "system/spelling.hpp"

namespace eddyline::cli {
namespace {

using Words = std::vector<std::string>;

constexpr std::array<std::string_view, 3> kShells{"bash", "zsh", "fish"};

/// An option, or an argument without a flag, as a shell needs to know it.
struct Entry {
  std::string name;
  std::string help;
  bool takes_value = false;
  Words values{};  ///< If there are none, the shell offers files, or nothing for a number.
  bool is_number = false;

  [[nodiscard]] bool is_flag() const { return name.starts_with('-'); }
};

struct Subcommand {
  std::string name;
  std::string help;
  std::vector<Entry> entries;
};

Words words_of(const auto& range) { return {range.begin(), range.end()}; }

Words values_of(std::string_view option) {
  Words values;
  if (option == "--backend") {
    values.emplace_back("auto");
    for (const Backend* backend : backends()) values.emplace_back(backend->name());
  }
  if (option == "--set") {
    for (const std::string& key : plain_keys()) values.push_back(key + "=");
  }
  if (option == "--ground") return {"fixed", "moving"};
  if (option == "--lattice") return words_of(kLatticeNames);
  if (option == "--collision") return words_of(kCollisionNames);
  if (option == "--precision") return words_of(kPrecisionNames);
  if (option == "--memory") return words_of(kMemoryNames);
  return option == "SHELL" ? words_of(kShells) : values;
}

std::vector<Subcommand> subcommands() {
  std::vector<Subcommand> all;
  for (const auto& [name, command] : commands()) {
    std::vector<Entry> entries{{"--help", "Lists the options"}, {"--json", "Prints one JSON object"}};
    for (const auto& [flag, help, target, takes_several] : command->options()) {
      entries.push_back({flag, help, !std::holds_alternative<bool*>(target), values_of(flag),
                         std::holds_alternative<double*>(target) ||
                             std::holds_alternative<std::optional<double>*>(target) ||
                             std::holds_alternative<std::int64_t*>(target)});
    }
    all.push_back({name, command->help(), std::move(entries)});
  }
  return all;
}

std::string escaped(std::string_view text, std::string_view special) {
  std::string result;
  for (const char c : text) (result += special.find(c) != std::string_view::npos ? "\\" : "") += c;
  return result;
}

/// As one word of any of the shells, if it has no backslash that fish would read.
std::string one_word(std::string_view text) {
  std::string result = "'";
  for (const char c : text) result += c == '\'' ? "'\\''" : std::string(1, c);
  return result + "'";
}

std::string bash_script(const std::vector<Subcommand>& all) {
  std::string names;
  std::string of_values;
  std::string of_commands;
  for (const auto& [name, help, entries] : all) {
    names += name + " ";
    std::string flags;
    std::string values;
    for (const Entry& entry : entries) {
      const std::string words = fmt::format("{}", fmt::join(entry.values, " "));
      if (entry.is_flag()) flags += " " + entry.name;
      if (!entry.is_flag()) values += words;
      if (!entry.is_flag() || !entry.takes_value) continue;
      of_values += fmt::format("    {}:{}) {} ;;\n", name, entry.name,
                               words.empty() && !entry.is_number ? "return" : "words=" + one_word(words));
    }
    of_commands +=
        fmt::format("    {}:*) if [[ $word == -* ]]; then words={}; else {}; fi ;;\n", name,
                    one_word(flags.substr(1)), values.empty() ? "return" : "words=" + one_word(values));
  }
  return fmt::format(R"sh(_eddyline() {{
  local word=$2 before=$3 command=${{COMP_WORDS[1]}} words
  COMPREPLY=()
  ((COMP_CWORD > 1)) || command=
  case $command:$before in
{}{}    *) words='{}--help --version' ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
  compopt +o default 2>/dev/null
  if [[ ${{COMPREPLY[0]-}} == *= ]]; then compopt -o nospace 2>/dev/null; fi
  return 0
}}
complete -o default -F _eddyline eddyline
)sh",
                     of_values, of_commands, names);
}

std::string zsh_specification(const Entry& entry) {
  const std::string words = fmt::format("{}", fmt::join(entry.values, " "));
  const std::string action = words.ends_with('=') ? "compadd -S \"\" " + words
                             : !words.empty()     ? "(" + words + ")"
                             : entry.is_number    ? " "
                                                  : "_files";
  if (!entry.is_flag()) return fmt::format("*:{}:{}", entry.name, action);
  return fmt::format("*{}[{}]{}", entry.name, escaped(entry.help, "[]\\"),
                     entry.takes_value ? ":value:" + action : "");
}

std::string zsh_script(const std::vector<Subcommand>& all) {
  std::string names;
  std::string cases;
  for (const auto& [name, help, entries] : all) {
    names += fmt::format("\n      {}", one_word(fmt::format("{}:{}", name, help)));
    cases += fmt::format("    {}) _arguments", name);
    for (const Entry& entry : entries) cases += " \\\n      " + one_word(zsh_specification(entry));
    cases += " ;;\n";
  }
  return fmt::format(R"sh(#compdef eddyline
_eddyline() {{
  if ((CURRENT == 2)); then
    local -a known=({})
    _describe command known
    compadd -- --help --version
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
{}  esac
}}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then _eddyline "$@"; else compdef _eddyline eddyline; fi
)sh",
                     names, cases);
}

std::string fish_script(const std::vector<Subcommand>& all) {
  std::string text = "complete -c eddyline -n __fish_use_subcommand -l help -l version\n";
  for (const auto& [name, help, entries] : all) {
    text +=
        fmt::format("complete -c eddyline -n __fish_use_subcommand -f -a {} -d {}\n", name, one_word(help));
    for (const Entry& entry : entries) {
      if (!entry.is_flag() && entry.values.empty()) continue;
      text += fmt::format("complete -c eddyline -n '__fish_seen_subcommand_from {}'", name);
      if (entry.is_flag()) text += " -l " + entry.name.substr(2) + (entry.takes_value ? " -r" : "");
      if (entry.is_number || !entry.values.empty()) text += " -f";
      if (!entry.values.empty()) text += fmt::format(" -a '{}'", fmt::join(entry.values, " "));
      text += " -d " + one_word(entry.help) + "\n";
    }
  }
  return text;
}

class CompletionCommand : public Command {
 public:
  [[nodiscard]] std::string help() const override {
    return "Prints a script that makes a shell complete commands";
  }

  std::vector<Option> options() override { return {{"SHELL", "bash, zsh or fish", &shell_}}; }

  Outcome execute() override {
    if (std::ranges::count(kShells, shell_) == 0)
      throw InputError(
          fmt::format("there is no completion for the shell \"{}\"; {}", shell_, suggest(shell_, kShells)));
    const auto write = shell_ == "bash" ? bash_script : shell_ == "zsh" ? zsh_script : fish_script;
    const std::string text = write(subcommands());
    return {Json::Object{{"script", text}}, text};
  }

 private:
  std::string shell_;
};

const Registration<CompletionCommand> kCompletion("completion");

}  // namespace
}  // namespace eddyline::cli
