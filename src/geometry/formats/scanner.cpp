#include "geometry/formats/scanner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "eddyline/error.hpp"
#include "geometry/formats/formats.hpp"

namespace eddyline::formats {
namespace {

constexpr bool is_line_end(char c) { return c == '\n' || c == '\r'; }
constexpr bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

template <class T>
std::optional<T> parse(std::string_view word) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  T value{};
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (error != std::errc() || end != word.data() + word.size()) return std::nullopt;
  return value;
}

std::string replaced(std::string_view word, std::string_view any_of, char with) {
  std::string result(word);
  std::ranges::replace_if(result, [&](char c) { return any_of.find(c) != std::string_view::npos; }, with);
  return result;
}

}  // namespace

bool is_keyword(std::string_view word, std::string_view keyword) {
  return std::ranges::equal(word, keyword,
                            [](char a, char b) { return (a >= 'A' && a <= 'Z' ? a - 'A' + 'a' : a) == b; });
}

std::string quoted(std::string_view word) {
  constexpr std::size_t kLongest = 32;
  std::string shown;
  for (const unsigned char c : word.substr(0, kLongest)) {
    shown += c >= ' ' && c <= '~' ? std::string(1, static_cast<char>(c)) : fmt::format("\\x{:02X}", c);
  }
  return fmt::format("\"{}{}\"", shown, word.size() > kLongest ? "..." : "");
}

std::optional<double> parse_number(std::string_view word) {
  if (const auto value = parse<double>(word)) return value;
  return parse<double>(replaced(word, "dD", 'e'));  // Fortran writes 1.0D+00.
}

std::string_view without_comment(std::string_view line) {
  const bool is_error =
      line.starts_with("#N/A") ||
      (line.starts_with('#') && line.substr(0, 8).find_first_of("!?") != std::string_view::npos);
  return is_error ? line : line.substr(0, line.find('#'));
}

std::string as_typed(std::string_view text) {
  std::string typed(text);
  for (const auto& [from, to] : {std::array<std::string_view, 2>{"\u00A0", " "},
                                 {"\u202F", " "},
                                 {"\u2019", "'"},
                                 {"\u2212", "-"},
                                 {"\u2013", "-"}}) {
    for (std::size_t at = typed.find(from); at != std::string::npos; at = typed.find(from, at))
      typed.replace(at, from.size(), to);
  }
  return typed;
}

void fail_at_line(std::size_t line, std::string_view problem) {
  throw InputError(fmt::format("line {}: {}", line, problem));
}

std::string_view Scanner::word() {
  while (position_ < text_.size() && is_blank(text_[position_])) ++position_;
  return word_on_line();
}

std::string_view Scanner::word_on_line() {
  while (position_ < text_.size() && is_blank(text_[position_]) && !is_line_end(text_[position_]))
    ++position_;
  const std::size_t start = position_;
  while (position_ < text_.size() && !is_blank(text_[position_])) ++position_;
  return text_.substr(start, position_ - start);
}

void Scanner::skip_line() {
  while (position_ < text_.size() && !is_line_end(text_[position_])) ++position_;
  if (rest().starts_with("\r\n")) ++position_;
  if (position_ < text_.size()) ++position_;
}

double Scanner::number(std::string_view word) const {
  if (const auto value = parse_number(word)) return *value;
  if (!word.ends_with(',') && parse<double>(replaced(word, ",", '.'))) {
    fail(fmt::format("{} has a decimal comma. Export the mesh with decimal points, or as binary STL.",
                     quoted(word)));
  }
  fail_expected("a number", word);
}

double Scanner::coordinate(std::string_view word) const {
  const double value = number(word);
  if (!(std::abs(value) <= kMaxCoordinate)) fail_expected("a finite coordinate", word);
  return value;
}

std::int64_t Scanner::integer(std::string_view word) const {
  if (const auto value = parse<std::int64_t>(word)) return *value;
  fail_expected("a whole number", word);
}

Vec3 Scanner::point() {
  Vec3 result;
  for (double& x : result) x = coordinate(word_on_line());
  return result;
}

void Scanner::fail(std::string_view problem) const {
  std::size_t line = 1;
  for (std::size_t i = 0; i < position_; ++i) {
    if (is_line_end(text_[i]) && text_.substr(i, 2) != "\r\n") ++line;
  }
  fail_at_line(line, problem);
}

void Scanner::fail_expected(std::string_view expected, std::string_view found) const {
  if (found.empty() && std::ranges::all_of(rest(), is_blank)) {
    fail(fmt::format("the file is cut off where {} should be. Copy or export it again.", expected));
  }
  fail(fmt::format("expected {} but found {}. Mend the line or export the mesh again.", expected,
                   found.empty() ? "the end of the line" : quoted(found)));
}

}  // namespace eddyline::formats
