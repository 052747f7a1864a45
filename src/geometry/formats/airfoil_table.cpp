#include "geometry/formats/airfoil_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "geometry/formats/formats.hpp"
#include "geometry/formats/scanner.hpp"
#include "system/spelling.hpp"

// The rows are the lines that have the commonest pattern of numbers and words. Other lines part them into
// tables, of which one is the outline.

namespace eddyline::formats {
namespace {

using Points = std::vector<AirfoilPoint>;

constexpr std::string_view kSeparators = " \t;|\"";

struct Line {
  std::size_t number = 0;
  std::string_view text;
  std::vector<std::string> fields;
  std::string pattern;          ///< For each field, n for a number or w for a word.
  std::vector<double> numbers;  ///< Of the fields that are.
};

/// Rows that follow one another, and the words above them.
struct Table {
  std::span<const Line> heading;
  std::span<const Line> rows;
};

[[noreturn]] void refuse(const Line& line) {
  fail_at_line(line.number,
               fmt::format("expected a point's x and y but found {}. Mend the line.", quoted(line.text)));
}

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> fields;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find_first_of(separators, start), text.size());
    std::string_view field = text.substr(start, end - start);
    field = field.substr(0, field.find_last_not_of(',') + 1);
    if (!field.empty()) fields.emplace_back(field.substr(field.find_first_not_of(',')));
    start = end + 1;
  }
  return fields;
}

/// A comma parts the numbers unless something else does, and then it is a decimal one.
std::vector<std::string> fields_of(std::string_view line) {
  const std::string text = as_typed(without_comment(line));
  std::vector<std::string> fields = split(text, kSeparators);
  if (fields.size() == 1) return split(fields[0], ",");
  // Where only some fields are in quotes, or a label has blanks, the commas outside quotes still part them.
  const bool has_points = text.find('.') != std::string::npos;
  const bool is_csv = text.find("\",") != std::string::npos || text.find(",\"") != std::string::npos ||
                      (has_points && text.find_first_of(";\t") == std::string::npos);
  std::string parted = text;
  for (bool is_quoted = false; char& c : parted) {
    is_quoted ^= c == '"';
    if (c == ',' && is_csv && !is_quoted) c = ' ';
  }
  fields = split(parted, kSeparators);
  for (std::string& field : fields) std::ranges::replace(field, ',', '.');
  return fields;
}

std::vector<Line> lines_of(std::string_view text) {
  std::vector<Line> lines;
  Scanner scanner(text);
  for (std::size_t number = 1; !scanner.rest().empty(); ++number, scanner.skip_line()) {
    Line line{number, scanner.rest().substr(0, scanner.rest().find_first_of("\r\n")), {}, {}, {}};
    line.fields = fields_of(line.text);
    for (const std::string& field : line.fields) {
      const auto value = parse_number(field);
      line.pattern += value ? 'n' : 'w';
      if (value) line.numbers.push_back(*value);
    }
    if (!line.fields.empty()) lines.push_back(std::move(line));
  }
  return lines;
}

/// Makes rows of x, y and a z of zero like those of x and y, unless the third number matters elsewhere.
void drop_zero_depths(std::vector<Line>& lines) {
  const auto is_triple = [](const Line& line) { return line.pattern == "nnn"; };
  const auto is_deep = [&](const Line& line) { return is_triple(line) && line.numbers[2] != 0; };
  const auto deep = std::ranges::count_if(lines, is_deep);
  if (deep > 1 && deep > std::ranges::count(lines, "nn", &Line::pattern)) return;
  for (Line& line : lines) {
    if (!is_triple(line) || is_deep(line)) continue;
    line.pattern.pop_back();
    line.numbers.pop_back();
  }
}

std::vector<Table> tables_in(std::span<const Line> lines) {
  std::map<std::string_view, int> counts;
  for (const Line& line : lines) {
    if (line.numbers.size() >= 2) ++counts[line.pattern];
  }
  if (counts.empty()) return {};
  const std::string_view pattern =
      std::ranges::max_element(counts, {}, [](const auto& one) { return one.second; })->first;
  const auto is_row = [&](const Line& line) { return line.pattern == pattern; };
  std::vector<Table> tables;
  for (auto from = lines.begin();;) {
    const auto first = std::find_if(from, lines.end(), is_row);
    if (first == lines.end()) return tables;
    const auto end = std::find_if_not(first, lines.end(), is_row);
    tables.push_back({{from, first}, {first, end}});
    from = end;
  }
}

/// Passing over a mistyped first or last point as a remark would blunt the trailing edge unnoticed.
bool may_be_meant_as_point(const Line& line, const Line& row) {
  const std::size_t leading = std::min(line.pattern.find('w'), line.pattern.size());
  if (leading > 0)
    return leading > 1 || line.fields.size() <= row.fields.size();  // Or it is a date, or the like.
  if (line.numbers.size() >= row.numbers.size() && line.fields.size() <= row.fields.size() + 1 &&
      row.numbers.size() > 2)
    return true;
  const std::vector<std::string> words = split(without_comment(line.text), std::string(kSeparators) + ",");
  const auto last = parse_number(words.back());
  // A label and its value, such as "Radius(mm),0", is no point. One mistyped has a digit, or stands for a
  // gap.
  const auto letters =
      std::ranges::count_if(words.front(), [](unsigned char c) { return std::isalpha(c) != 0; });
  const bool is_label = letters > 2 && !words.front().starts_with('#') &&
                        lower_case(words.front()) != "null" && std::ranges::count(line.pattern, 'n') <= 1 &&
                        words.size() == 2;
  return line.fields.size() <= row.fields.size() + 1 && last && std::abs(*last) < 1 && !is_label;
}

bool mentions(std::span<const Line> heading, std::initializer_list<std::string_view> words) {
  return !heading.empty() &&
         std::ranges::any_of(heading.last(std::min<std::size_t>(heading.size(), 2)), [&](const Line& line) {
           const std::string text = lower_case(line.text);
           return std::ranges::any_of(
               words, [&](std::string_view word) { return text.find(word) != std::string::npos; });
         });
}

bool names_upper(std::span<const Line> heading) {
  return mentions(heading, {"upper", "top", "suction", "yu", "y_u"});
}
bool names_lower(std::span<const Line> heading) {
  return mentions(heading, {"lower", "bottom", "pressure", "yl", "y_l"});
}

/// Which of a row's numbers are x and y.
class Columns {
 public:
  explicit Columns(std::span<const Table> tables) : first_(tables.front()) {
    for (const Table& table : tables) {
      for (const Line& row : table.rows) rows_.push_back(&row);
    }
    for (std::size_t column = 0; column < rows_.front()->numbers.size(); ++column) kept_.push_back(column);
    drop([&](std::size_t column) { return is_constant(column); });
    drop([&](std::size_t column) { return is_index(column); });
    const bool has_sides = kept_.size() <= 4 && names_upper(first_.heading) && names_lower(first_.heading);
    if (kept_.size() > 2 && has_sides && runs_one_way(kept_[0])) return;
    const std::vector<std::size_t> named = named_in_header();
    if (named.size() == 2 && (kept_.size() > 2 || std::ranges::is_permutation(named, kept_))) kept_ = named;
    if (kept_.size() == 2) return;
    fail_at_line(
        rows_.front()->number,
        fmt::format("{} of the table's columns may be coordinates. Keep x and y alone, or name every "
                    "column in a line above it, with x and y for those two.",
                    kept_.size()));
  }

  /// Two sides that stand side by side come as one outline.
  [[nodiscard]] Points points_of(const Table& table) const {
    Points first = pairs(table, kept_[0], kept_[1]);
    if (kept_.size() == 2) return first;
    return joined(std::move(first), pairs(table, kept_[kept_.size() == 4 ? 2 : 0], kept_.back()));
  }

  static Points joined(Points upper, Points lower) {
    const auto starts_at_nose = [](const Points& side) { return side.front().at[0] < side.back().at[0]; };
    if (starts_at_nose(upper)) std::ranges::reverse(upper);
    if (!starts_at_nose(lower)) std::ranges::reverse(lower);
    upper.insert(upper.end(), lower.begin(), lower.end());
    return upper;
  }

 private:
  static Points pairs(const Table& table, std::size_t x, std::size_t y) {
    Points points;
    for (const Line& row : table.rows) {
      if (!(std::abs(row.numbers[x]) <= kMaxCoordinate && std::abs(row.numbers[y]) <= kMaxCoordinate))
        refuse(row);
      points.push_back({{row.numbers[x], row.numbers[y], 0}, row.number});
    }
    return points;
  }

  void drop(const auto& is_idle) {
    for (std::size_t i = kept_.size(); i-- > 0 && kept_.size() > 2;) {
      if (is_idle(kept_[i])) kept_.erase(kept_.begin() + static_cast<std::ptrdiff_t>(i));
    }
  }

  [[nodiscard]] bool is_constant(std::size_t column) const {
    return std::ranges::all_of(
        rows_, [&](const Line* row) { return row->numbers[column] == rows_[0]->numbers[column]; });
  }

  [[nodiscard]] bool runs_one_way(std::size_t column) const {
    const auto value = [&](const Line* row) { return row->numbers[column]; };
    return std::ranges::is_sorted(rows_, {}, value) || std::ranges::is_sorted(rows_, std::greater(), value);
  }

  /// It counts up in ones, but where it starts again or rows were deleted.
  [[nodiscard]] bool is_index(std::size_t column) const {
    std::size_t steps = 0;
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      const double value = rows_[i]->numbers[column];
      if (value != std::floor(value)) return false;
      if (i > 0 && value == rows_[i - 1]->numbers[column] + 1) ++steps;
    }
    return 3 * steps > 2 * rows_.size();
  }

  /// The header's last name is the last column's, and words in brackets are units.
  [[nodiscard]] std::vector<std::size_t> named_in_header() const {
    std::vector<std::string> names;
    if (!first_.heading.empty())
      names = split(lower_case(first_.heading.back().text), std::string(kSeparators) + ",");
    std::erase_if(names, [](const std::string& name) { return name.find_first_of("([") == 0; });
    for (std::string& name : names) name.resize(std::min(name.find_first_of("([/_"), name.size()));
    const std::string& pattern = rows_.front()->pattern;
    std::vector<std::size_t> named;
    for (const std::string_view axis : {"x", "y"}) {
      const auto from_end = static_cast<std::size_t>(names.end() - std::ranges::find(names, axis));
      if (std::ranges::count(names, axis) != 1 || names.size() > pattern.size()) break;
      const auto field = pattern.end() - static_cast<std::ptrdiff_t>(from_end);
      if (*field == 'n') named.push_back(std::count(pattern.begin(), field, 'n'));
    }
    return named;
  }

  Table first_;
  std::vector<const Line*> rows_;
  std::vector<std::size_t> kept_;
};

std::pair<double, double> x_range(const Points& points) {
  const auto [least, most] =
      std::ranges::minmax(points, {}, [](const AirfoilPoint& point) { return point.at[0]; });
  return {least.at[0], most.at[0]};
}

/// Whether the points go once along most of a chord, as one side, a camber line or a chord line does.
bool is_one_pass(const Points& points, double chord) {
  const auto x_of = [](const AirfoilPoint& point) { return point.at[0]; };
  const auto [least, most] = x_range(points);
  return most - least >= 0.9 * chord &&
         (std::ranges::is_sorted(points, {}, x_of) || std::ranges::is_sorted(points, std::greater(), x_of));
}

bool is_whole_outline(const Points& points) {
  const Vec3& first = points.front().at;
  if (may_be_counts(points.front()) && first[0] + first[1] + 1 == static_cast<double>(points.size()))
    return true;
  const auto [least, most] = x_range(points);
  return most - std::min(first[0], points.back().at[0]) <= kTrailingSlack * (most - least);
}

/// A line of words within the outline would be a mistyped point. So several tables must be its two sides,
/// headed as such, or else one outline among lines along the chord.
std::vector<std::size_t> outline_among(std::span<const Table> tables, std::span<const Points> points) {
  if (tables.size() == 1) return {0};
  double chord = 0;
  for (const Points& table : points) chord = std::max(chord, x_range(table).second - x_range(table).first);
  std::vector<std::size_t> outlines;
  std::vector<std::size_t> uppers;
  std::vector<std::size_t> lowers;
  for (std::size_t i = 0; i < tables.size(); ++i) {
    if (!is_one_pass(points[i], chord)) {
      outlines.push_back(i);
    } else if (names_upper(tables[i].heading) != names_lower(tables[i].heading)) {
      (names_upper(tables[i].heading) ? uppers : lowers).push_back(i);
    }
  }
  if (outlines.size() == 1 && is_whole_outline(points[outlines[0]])) return outlines;
  if (outlines.empty() && uppers.size() == 1 && lowers.size() == 1) return {uppers[0], lowers[0]};
  refuse(tables[outlines.size() > 1 ? outlines[1] : 1].heading.front());
}

/// Lednicer's counts, where the rows below them have more columns.
std::optional<AirfoilPoint> counts_above(const Table& table) {
  if (table.heading.empty() || table.heading.back().pattern != "nn") return std::nullopt;
  const Line& line = table.heading.back();
  const AirfoilPoint counts{{line.numbers[0], line.numbers[1], 0}, line.number};
  return may_be_counts(counts) ? std::optional(counts) : std::nullopt;
}

void check_neighbours(const Table& table, std::span<const Line> lines) {
  const Line& first = table.rows.front();
  const Line& last = table.rows.back();
  if (&last != &lines.back() && may_be_meant_as_point(*(&last + 1), last)) refuse(*(&last + 1));
  if (table.heading.empty() || counts_above(table)) return;
  const Line& above = table.heading.back();
  const bool is_numbers = above.numbers.size() == above.fields.size();
  const bool is_title = &above == &lines.front();
  const bool is_mses_domain = is_numbers && above.numbers.size() >= 4 && first.numbers.size() == 2;
  const bool is_count = above.pattern == "n" && above.numbers[0] == static_cast<double>(table.rows.size());
  if (!is_title && !is_mses_domain && !is_count && may_be_meant_as_point(above, first)) refuse(above);
}

}  // namespace

bool may_be_counts(const AirfoilPoint& point) {
  const auto is_count = [](double value) { return value >= 2 && value == std::floor(value); };
  return is_count(point.at[0]) && is_count(point.at[1]);
}

std::vector<AirfoilPoint> airfoil_points_in(std::string_view text) {
  std::vector<Line> lines = lines_of(text);
  drop_zero_depths(lines);
  const std::vector<Table> tables = tables_in(lines);
  if (tables.empty()) return {};
  const Columns columns(tables);
  std::vector<Points> points;
  for (const Table& table : tables) {
    Points& own = points.emplace_back(columns.points_of(table));
    if (const auto counts = counts_above(table)) own.insert(own.begin(), *counts);
  }
  const std::vector<std::size_t> chosen = outline_among(tables, points);
  for (const std::size_t i : chosen) check_neighbours(tables[i], lines);
  return chosen.size() == 1 ? points[chosen[0]] : Columns::joined(points[chosen[0]], points[chosen[1]]);
}

}  // namespace eddyline::formats
