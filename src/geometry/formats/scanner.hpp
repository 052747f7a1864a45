#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "numerics/vec3.hpp"

namespace eddyline::formats {

/// Compares without regard to case. `keyword` is in lower case.
bool is_keyword(std::string_view word, std::string_view keyword);

/// A word as a message shows it: quoted, short and printable.
std::string quoted(std::string_view word);

/// Any real number, nan and inf included.
std::optional<double> parse_number(std::string_view word);

/// What stands before a #. A spreadsheet's #VALUE! or #N/A starts no comment.
std::string_view without_comment(std::string_view line);

/// Puts ASCII in place of the blanks, the apostrophe and the minus sign of a spreadsheet, a web page or a
/// PDF.
std::string as_typed(std::string_view text);

/// Throws InputError.
[[noreturn]] void fail_at_line(std::size_t line, std::string_view problem);

/// Splits text into words and lines, which may end in LF, CRLF or CR.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  /// The next word on any line. It is empty at the end of the text.
  std::string_view word();
  /// The next word on this line. It is empty at the end of the line.
  std::string_view word_on_line();
  /// Moves to the start of the next line.
  void skip_line();

  [[nodiscard]] std::string_view rest() const { return text_.substr(position_); }

  [[nodiscard]] double number(std::string_view word) const;
  [[nodiscard]] double coordinate(std::string_view word) const;
  [[nodiscard]] std::int64_t integer(std::string_view word) const;
  /// Reads three coordinates from this line.
  Vec3 point();

  /// Throws InputError, placed at the word that was read last.
  [[noreturn]] void fail(std::string_view problem) const;
  [[noreturn]] void fail_expected(std::string_view expected, std::string_view found) const;

 private:
  std::string_view text_;
  std::size_t position_ = 0;
};

}  // namespace eddyline::formats
