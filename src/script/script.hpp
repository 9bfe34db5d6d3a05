#pragma once

#include <array>

#include "protocol/genesis.hpp"
#include "protocol/message.hpp"
#include "script/csv.hpp"

namespace sunbook {

enum class Step : u8 { message, auction, uncross, roll };

struct ScriptRow {
  Step step{};
  std::string_view account;  // valid until the next row is read
  Message message;           // without a book; for an auction, the price is the reference
};

// Streams an order script. Throws InputError, with the file, line and column, for what it cannot read.
class ScriptReader {
 public:
  // `name` is for messages.
  ScriptReader(std::istream& input, std::string name);

  std::optional<ScriptRow> next();

  // Columns of the header that mean nothing to a script.
  [[nodiscard]] const std::vector<std::string>& ignored_columns() const { return ignored_; }

  enum Column : u8 { op, account, id, side, price, qty, tif, post_only, stp, columns };

  // Blames the row that was read last.
  [[noreturn]] void fail(Column column, std::string_view why) const;

 private:
  template <class T>
  T checked(const Result<T>& read) const;
  [[noreturn]] void fail_at(size_t place, std::string_view why) const;
  void read_header();
  void check_width() const;
  [[nodiscard]] std::string_view cell(Column column) const;
  [[nodiscard]] std::string_view required(Column column) const;
  [[nodiscard]] u32 number(Column column) const;
  [[nodiscard]] size_t choice(Column column, std::span<const std::string_view> words) const;
  [[nodiscard]] OrderFlags flags() const;

  CsvReader csv_;
  std::string name_;
  char separator_ = ',';
  size_t width_ = 0;
  std::array<std::optional<size_t>, columns> places_;
  std::vector<size_t> unnamed_;  // but for those before the first name, where row numbers often go
  std::vector<std::string> ignored_;
};

}  // namespace sunbook
