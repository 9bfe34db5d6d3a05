#include "script/csv.hpp"

#include <array>

namespace sunbook {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

std::string_view trim(std::string_view text) {
  const auto visible = [](char c) { return c > ' ' && c <= '~'; };
  if (text.empty() || (visible(text.front()) && visible(text.back()))) return text;
  constexpr std::array<std::string_view, 3> spaces{" ", "\t", "\xC2\xA0"};
  for (size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : spaces) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

// A quote opens only at the start of a cell. Elsewhere it is an ordinary character.
class Quoting {
 public:
  enum class Meaning : u8 { text, syntax, boundary };

  Meaning step(char c, bool separator) {
    if (c == '"' && state_ != State::plain) {
      const bool doubled = state_ == State::closed;
      state_ = state_ == State::quoted ? State::closed : State::quoted;
      return doubled ? Meaning::text : Meaning::syntax;
    }
    if (state_ == State::quoted) return Meaning::text;
    state_ = separator || (state_ == State::start && c == ' ') ? State::start : State::plain;
    return separator ? Meaning::boundary : Meaning::text;
  }

  [[nodiscard]] bool inside() const { return state_ == State::quoted; }

 private:
  enum class State : u8 { start, plain, quoted, closed };
  State state_ = State::start;
};

}  // namespace

Result<bool> CsvReader::next_line() {
  row_.clear();
  line_ = next_line_;
  if (input_.sgetc() == EOF) return false;
  if (const Result<> added = add_line(); !added) return refuse(added.error());
  if (line_ == 1 && row_.starts_with(byte_order_mark)) row_.erase(0, byte_order_mark.size());
  return true;
}

Result<> CsvReader::add_line() {
  int next = input_.sbumpc();
  for (; next != EOF && next != '\r' && next != '\n'; next = input_.sbumpc()) {
    if (next == 0) return refuse("this is not UTF-8 text; save the file as \"CSV UTF-8\"");
    if (row_.size() >= max_row_size) return refuse("the row is longer than 65536 bytes");
    row_ += static_cast<char>(next);
  }
  if (next == '\r' && input_.sgetc() == '\n') input_.sbumpc();
  ++next_line_;
  return {};
}

Result<> CsvReader::finish_row(char separator) {
  Quoting quoting;
  for (size_t seen = 0;;) {
    for (; seen < row_.size(); ++seen) quoting.step(row_[seen], row_[seen] == separator);
    if (!quoting.inside()) break;
    row_ += '\n';
    if (input_.sgetc() == EOF || row_.size() > max_row_size || !add_line())
      return refuse("a quote is never closed");
  }
  split(separator);
  return {};
}

void CsvReader::split(char separator) {
  cells_.clear();
  text_.resize(row_.size());
  char* start = text_.data();
  char* end = start;
  Quoting quoting;
  for (const char c : row_) {
    const auto meaning = quoting.step(c, c == separator);
    if (meaning == Quoting::Meaning::text) *end++ = c;
    if (meaning == Quoting::Meaning::boundary) {
      cells_.push_back(trim({start, end}));
      start = end;
    }
  }
  cells_.push_back(trim({start, end}));
}

std::string csv_text(std::string_view text) {
  std::string cell;
  bool at_start = true;
  for (const char c : text) {
    if (at_start && std::string_view("=+-@").contains(c)) cell += '\'';
    cell.append(c == '"' ? 2 : 1, c);
    // Where the list separator is a semicolon, a spreadsheet starts a new cell after one.
    at_start = c == ';' || (at_start && (c == ' ' || c == '"'));
  }
  return text.find_first_of(",;\"") == std::string_view::npos ? cell : '"' + cell + '"';
}

}  // namespace sunbook
