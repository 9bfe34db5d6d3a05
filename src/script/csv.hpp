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

  // Reads a row's first line. False at the end of the input.
  Result<bool> next_line();
  // Splits what has been read of the row, even if a quote is still open.
  void split(char separator);
  // Reads on while a quoted cell spans lines, and splits the whole row.
  Result<> finish_row(char separator);

  // The last row's cells, without quotes or outer spaces.
  [[nodiscard]] std::span<const std::string_view> cells() const { return cells_; }
  // Where that row began.
  [[nodiscard]] u64 line() const { return line_; }

 private:
  Result<> add_line();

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
