#pragma once

#include <ostream>
#include <string>

#include "protocol/message.hpp"

namespace sunbook {

// Prints events as CSV, under a header.
class EventWriter {
 public:
  explicit EventWriter(std::ostream& out) : out_(out) {}

  // `account` is a cell from `csv_text`. Records that are not a book's events are left out.
  void write(std::string_view account, const Record& record);
  // Throws Failure if the output cannot be written.
  void flush();

 private:
  std::ostream& out_;
  std::string buffer_ = "event,account,id,price,qty,detail\n";
};

}  // namespace sunbook
