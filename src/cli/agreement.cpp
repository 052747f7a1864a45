#include "cli/agreement.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

#include "case/text.hpp"
#include "case/value.hpp"
#include "eddyline/error.hpp"
#include "system/checksum.hpp"

namespace eddyline::cli {
namespace {

namespace fs = std::filesystem;
using casefile::Value;

/// One thing that a rank was given.
struct Fact {
  std::string shown;  ///< For the message.
  std::uint64_t digest = 0;
};

/// By name.
using Facts = std::map<std::string, Fact>;

Fact fact_of(const std::string& shown) { return {shown, checksum(shown)}; }

std::uint64_t checksum_of_file(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string piece(1 << 20, '\0');
  std::uint64_t sum = 0;
  while (file.read(piece.data(), std::ssize(piece)) || file.gcount() > 0)
    sum = checksum(std::string_view(piece).substr(0, file.gcount()), sum);
  return sum;
}

std::string packed(const Facts& facts) {
  std::string text;
  for (const auto& [name, fact] : facts)
    text += fmt::format("{1}{0}{2}{0}{3}", '\0', name, fact.shown, fact.digest) + '\0';
  return text;
}

Facts unpacked(const std::string& text) {
  Facts facts;
  std::istringstream in(text);
  for (std::string name, shown, digest;
       std::getline(in, name, '\0') && std::getline(in, shown, '\0') && std::getline(in, digest, '\0');)
    facts[name] = {shown, std::stoull(digest)};
  return facts;
}

/// Empty if there are none.
std::string describe_differences(const Facts& first, const Facts& own, int rank) {
  constexpr std::size_t kMostShown = 3;
  std::map<std::string, std::array<Fact, 2>> both;
  for (const auto& [name, fact] : first) both[name][0] = fact;
  for (const auto& [name, fact] : own) both[name][1] = fact;
  const auto shown = [](const Fact& fact) { return fact.shown.empty() ? "not given" : fact.shown; };
  std::vector<std::string> differences;
  for (const auto& [name, facts] : both) {
    if (facts[0].digest == facts[1].digest) continue;
    differences.push_back(
        fmt::format("{} is {} on rank 0 and {} on rank {}", name, shown(facts[0]), shown(facts[1]), rank));
  }
  if (const std::size_t count = differences.size(); count > kMostShown + 1) {
    differences.resize(kMostShown);
    differences.push_back(fmt::format("and {} more", count - kMostShown));
  }
  return fmt::to_string(fmt::join(differences, "; "));
}

void require_same(Communicator& comm, std::string_view what, const Facts& own) {
  const Facts first = unpacked(comm.first_text(comm.leads() ? packed(own) : ""));
  const std::string differences = describe_differences(first, own, comm.rank());
  // Only one rank sends its message, as in a sweep all have one.
  const int odd_one = comm.least(differences.empty() ? comm.size() : comm.rank());
  if (odd_one == comm.size()) return;
  throw InputError(fmt::format(
      "the ranks were given different {}: {}. Ranks work on one job together, so give all the same. {}", what,
      comm.first_text(comm.rank() == odd_one ? differences : ""), mpi::kHowToKeepMpiOff));
}

/// An option's value as text, which is empty if it has none.
struct OptionText {
  std::string operator()(const bool* value) const { return *value ? "given" : ""; }
  std::string operator()(const std::string* value) const {
    return value->empty() ? "" : casefile::toml_string(*value);
  }
  std::string operator()(const std::optional<std::string>* value) const {
    return *value ? casefile::toml_string(**value) : "";
  }
  std::string operator()(const std::vector<std::string>* values) const {
    std::string text;
    for (const std::string& value : *values) text += (text.empty() ? "" : " ") + casefile::toml_string(value);
    return text;
  }
  std::string operator()(const std::optional<double>* number) const {
    return *number ? fmt::to_string(**number) : "";
  }
  std::string operator()(const auto* number) const { return fmt::to_string(*number); }
};

/// Ranks may have different working folders, and may spell one path differently.
std::string resolved(const fs::path& path) {
  std::error_code unused;
  const fs::path whole = fs::weakly_canonical(fs::absolute(path, unused), unused);
  return casefile::toml_string((whole.has_filename() ? whole : whole.parent_path()).string());
}

Facts facts_of(const std::vector<Option>& options) {
  Facts facts;
  for (const auto& [name, help, target, takes_several] : options) {
    const auto* file = std::get_if<std::string*>(&target);
    const auto* folder = std::get_if<std::optional<std::string>*>(&target);
    std::string text = std::visit(OptionText{}, target);
    if (name == "CASE" && file != nullptr) text = resolved(**file);
    if (name == "--out" && folder != nullptr && **folder) text = resolved(***folder);
    if (!text.empty()) facts[name] = fact_of(text);
  }
  // Each node may read its own copy of the case, unless the results go beside it.
  if (facts.contains("--out")) facts.erase("CASE");
  return facts;
}

/// The files that a case names have absolute paths by now, and count by their contents.
Fact fact_of_text(const std::string& text) {
  if (std::error_code unused; !text.starts_with('/') || !fs::is_regular_file(text, unused))
    return {casefile::in_quotes(text), checksum(text)};
  const std::uint64_t sum = checksum_of_file(text);
  return {fmt::format("{} (checksum {:016x})", casefile::toml_string(text), sum), sum};
}

void add_facts(const Value& value, const std::string& key, Facts& facts) {
  if (value.kind == Value::Kind::text) facts[key] = fact_of_text(value.text);
  if (value.kind == Value::Kind::number) facts[key] = fact_of(fmt::to_string(value.number));
  if (value.kind == Value::Kind::flag) facts[key] = fact_of(fmt::to_string(value.number != 0));
  for (std::size_t i = 0; i < value.items.size(); ++i) {
    const std::string name = value.kind == Value::Kind::list ? std::to_string(i) : value.items[i].key;
    add_facts(value.items[i], key.empty() ? name : fmt::format("{}.{}", key, name), facts);
  }
}

}  // namespace

void require_same_build(Communicator& comm, std::string_view version) {
  if (comm.size() == 1) return;
  const std::string own =
      fmt::format("eddyline {} (checksum {:016x})", version, checksum_of_file("/proc/self/exe"));
  std::vector<std::string> builds;
  for (const std::vector<char>& text : comm.gather_lists(std::vector(own.begin(), own.end()))) {
    const std::string build(text.begin(), text.end());
    builds.push_back(build.starts_with("eddyline ") ? build : "another version");
  }
  const auto other =
      std::ranges::find_if(builds, [&](const std::string& build) { return build != builds[0]; });
  if (other == builds.end()) return;
  throw InputError(fmt::format(
      "the ranks run different builds of the program: {} on rank 0 and {} on rank {}. Start the same "
      "file on every node, by its full path.",
      builds[0], *other, other - builds.begin()));
}

void require_same_command(Communicator& comm, const std::string& name, Command& command) {
  if (comm.size() == 1) return;
  require_same(comm, "commands", {{"the command", fact_of(name)}});
  require_same(comm, "arguments", facts_of(command.options()));
}

void require_same_case(Communicator& comm, const Plan& plan) {
  if (comm.size() == 1) return;
  Facts facts;
  add_facts(*plan.document, "", facts);
  require_same(comm, "cases", facts);
}

}  // namespace eddyline::cli
