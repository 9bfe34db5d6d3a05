// CSV as spreadsheets read and write it.
#pragma once

#include <istream>
#include <span>
#include <string>
#include <vector>

#include "core/result.hpp"
#include "core/types.hpp"

namespace sunbook {

// Reads one row at a time. A line may end in LF, CRLF or CR.
class CsvReader {
 public:
  static constexpr size_t max_row_size = 65'536;

  explicit CsvReader(std::istream& input) : input_(*input.rdbuf()) {}

  // False at the end of the input. A quoted cell may span lines.
  Result<bool> next_row(std::string_view separators);

  // The last row's cells, without quotes or outer spaces.
  [[nodiscard]] std::span<const std::string_view> cells() const { return cells_; }
  // Where that row began.
  [[nodiscard]] u64 line() const { return line_; }
  // Splits that row again, at another separator.
  void split(char separator);

 private:
  std::streambuf& input_;
  std::string row_;
  std::string text_;
  std::vector<std::string_view> cells_;
  u64 line_ = 0;
  u64 next_line_ = 1;
};

// A user's text as a cell that no spreadsheet runs as a formula.
std::string csv_text(std::string_view text);

}  // namespace sunbook
