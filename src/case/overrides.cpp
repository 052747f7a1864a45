#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "case/document.hpp"
#include "case/text.hpp"
#include "eddyline/error.hpp"
#include "system/spelling.hpp"
#include "system/text_encoding.hpp"

namespace eddyline::casefile {
namespace {

using Kind = Value::Kind;

/// Splits at each separator that is outside brackets and quotes.
Words split(std::string_view text, char separator) {
  Words parts;
  int depth = 0;
  bool quoted = false;
  std::size_t start = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    quoted ^= text[i] == '"';
    if (quoted) continue;
    if (text[i] == '(' || text[i] == '[') ++depth;
    if (text[i] == ')' || text[i] == ']') --depth;
    if (text[i] != separator || depth != 0) continue;
    parts.push_back(trimmed(text.substr(start, i - start)));
    start = i + 1;
  }
  parts.push_back(trimmed(text.substr(start)));
  return parts;
}

std::optional<Value> toml_value(std::string_view text) {
  try {
    Value document = parse_document(fmt::format("value = {}", text), {});
    if (document.items.size() == 1) return std::move(document.items[0]);
    return std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

/// A shell strips quotes, so what is not TOML is taken as text.
Value word_value(std::string_view text, const Value& target) {
  if (auto value = toml_value(text)) return *value;
  if (text.empty()) target.fail("a value is missing; write key=value");
  if (text.find_first_of("[{\"'") == 0) {
    target.fail(
        "cannot read the value; check its brackets and quotes, and put the whole setting in single quotes");
  }
  Value value;
  value.kind = Kind::text;
  value.text = text;
  return value;
}

Value setting_value(std::string_view text, const Value& target) {
  if (toml_value(text) || !text.starts_with('[') || !text.ends_with(']')) return word_value(text, target);
  Value list;
  list.kind = Kind::list;
  list.has_tight_comma = has_decimal_comma(text);
  for (const auto item : split(text.substr(1, text.size() - 2), ','))
    list.items.push_back(word_value(item, target));
  return list;
}

void mark_as_override(Value& value, const std::string& place) {
  value.place = place;
  value.is_override = true;
  for (std::size_t i = 0; i < value.items.size(); ++i) {
    Value& item = value.items[i];
    item.path = item_path(value, value.kind == Kind::list ? std::to_string(i) : item.key);
    mark_as_override(item, place);
  }
}

/// An item of a list goes by its name, or else by its index.
Value& list_item(Value& list, std::string_view name, const std::string& place) {
  Words names;
  for (Value& item : list.items) {
    const Value* given = item.find("name");
    if (given == nullptr) continue;
    if (given->text == name) return item;
    names.push_back(given->text);
  }
  std::size_t index = 0;
  const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), index);
  if (error == std::errc() && end == name.data() + name.size() && index < list.items.size())
    return list.items[index];
  throw InputError(fmt::format(
      "{}: {} has no item {}; {}", place, list.path, in_quotes(name),
      names.empty() ? fmt::format("it has {}, numbered from 0", list.items.size()) : suggest(name, names)));
}

/// y = "wall" is short for y = { type = "wall" }, which can take further keys.
void expand_face(Value& face) {
  Value type = face;
  type.key = "type";
  type.path = item_path(face, type.key);
  face.kind = Kind::table;
  face.items = {type};
}

Value& step_into(Value& parent, std::string_view name, const std::string& place) {
  if (parent.kind == Kind::list) return list_item(parent, name, place);
  if (parent.kind == Kind::text && parent.path == "boundary." + parent.key) expand_face(parent);
  if (parent.kind != Kind::table) {
    throw InputError(fmt::format("{0}: {1} has no keys; set it whole, as {1}=VALUE", place, parent.path));
  }
  if (Value* item = parent.find(name)) return *item;
  Value& item = parent.items.emplace_back();
  item.key = name;
  item.path = item_path(parent, name);
  item.place = place;
  return item;
}

/// The keys beside a new value that it stands in for. Left in, they would make it an error or idle.
std::vector<std::string> displaced_by(const Value& value, const Value& table) {
  if (value.path == "run.lattice_velocity") return {"relaxation_time"};
  if (value.path == "run.relaxation_time") return {"lattice_velocity"};
  if (value.path == "solver.turbulence" && value.text == "none") return {"smagorinsky_constant"};
  if (value.path == "fluid.viscosity") return {"rheology"};
  if (value.path == "fluid.rheology") return {"viscosity"};
  if (table.path.starts_with("opening.")) {
    std::vector<std::string> drives{"velocity",   "flow_rate",  "mass_flow_rate", "pressure",
                                    "flow_split", "windkessel", "resistance"};
    const auto place = std::ranges::find(drives, value.key) - drives.begin();
    if (std::erase(drives, value.key) == 0) return {};
    if (place >= 3) drives.emplace_back("profile");
    if (place < 5) drives.emplace_back("distal_pressure");
    return drives;
  }
  if (table.path != "boundary") return {};
  const std::string axis = value.key.substr(0, 1);
  if (value.key == axis) return {axis + "_min", axis + "_max"};
  if (table.find(axis + "_min") != nullptr && table.find(axis + "_max") != nullptr) return {axis};
  return {};
}

std::string_view unquoted(std::string_view name) {
  return name.size() >= 2 && name.front() == '"' && name.back() == '"' ? name.substr(1, name.size() - 2)
                                                                       : name;
}

}  // namespace

void apply_override(Value& document, std::string_view setting) {
  if (valid_utf8_length(setting) < setting.size())
    throw InputError("--set: not UTF-8 text; retype the setting");
  const std::string escaped = in_quotes(setting);
  const bool is_plain = escaped.size() < 80 && escaped.find("\\u00") == std::string::npos;
  const std::string place = fmt::format("--set {}", is_plain ? setting : escaped);
  const std::size_t equals = setting.find('=');
  const Words names = split(setting.substr(0, equals), '.');
  if (equals == std::string_view::npos || names.size() > kMaxNesting || std::ranges::count(names, "") > 0) {
    throw InputError(fmt::format("{}: write section.key=value, as in run.steps=200", place));
  }

  Value* parent = nullptr;
  Value* target = &document;
  for (const auto name : names) parent = std::exchange(target, &step_into(*target, unquoted(name), place));
  const bool is_written = !target->is_override && target->kind != Kind::table;
  const auto written = is_written ? std::make_shared<const Value>(*target) : target->written;
  target->place = place;
  Value value = setting_value(trimmed(setting.substr(equals + 1)), *target);
  value.key = target->key;
  value.path = target->path;
  value.written = written;
  mark_as_override(value, place);
  *target = value;

  for (const std::string& key : displaced_by(value, *parent)) {
    std::erase_if(parent->items, [&](const Value& item) { return item.key == key && !item.is_override; });
  }
}

}  // namespace eddyline::casefile
