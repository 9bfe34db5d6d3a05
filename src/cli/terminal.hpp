// What the commands share in reading input and showing results.
#pragma once

#include <fstream>
#include <nlohmann/json_fwd.hpp>

#include "core/time.hpp"
#include "runtime/http_io.hpp"
#include "script/script.hpp"

namespace sunbook {

// A flat object, as JSON or as a line for each key.
void print_report(const nlohmann::ordered_json& report, bool json);
// Objects with the same keys, as columns.
void print_table(const nlohmann::ordered_json& rows, const std::vector<std::string>& columns);

// The same under a title, after other output. Nothing without rows.
void print_section(std::string_view title, const nlohmann::ordered_json& rows,
                   const std::vector<std::string>& columns);

Url url_argument(const std::string& text);
// Throws InputError if it cannot be read, or is larger.
std::string read_argument_file(const std::string& path, size_t most);

// A line on standard error that is rewritten as work goes on, if that is a terminal and the work takes a
// while.
class ProgressLine {
 public:
  // Pass true if results are being printed meanwhile. On a terminal they are then progress enough.
  explicit ProgressLine(std::string what, bool printing = false);
  ~ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  // A total of zero means that it is not known.
  void show(u64 done, u64 total);

 private:
  std::string what_;
  Time next_;
  bool shown_ = false;
};

// An order script from a file, or from standard input for "-".
class ScriptFile {
 public:
  explicit ScriptFile(const std::string& path);
  ScriptReader& reader() { return reader_; }

 private:
  std::ifstream file_;
  ScriptReader reader_;
};

}  // namespace sunbook
