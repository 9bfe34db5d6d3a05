#include "cli/terminal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <iostream>
#include <nlohmann/json.hpp>

#include "node/views.hpp"
#include "runtime/clock.hpp"

namespace sunbook {
namespace {

std::string plain(const Json& value) { return value.is_string() ? value.get<std::string>() : value.dump(); }

std::ifstream open_file(const std::string& path) {
  if (std::filesystem::is_directory(path)) throw InputError(path + ": this is a directory");
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError(fmt::format("{}: {}", path, std::system_category().message(errno)));
  return file;
}

std::ifstream open_script(const std::string& path) {
  if (path != "-") return open_file(path);
  std::ios::sync_with_stdio(false);  // or each byte would be a call into C's stdio
  return {};
}

}  // namespace

void print_report(const Json& report, bool json) {
  if (json) {
    fmt::println("{}", report.dump(2, ' ', false, Json::error_handler_t::replace));
    return;
  }
  size_t width = 0;
  for (const auto& item : report.items()) width = std::max(width, item.key().size());
  for (const auto& item : report.items()) fmt::println("{:{}}  {}", item.key(), width, plain(item.value()));
}

void print_table(const Json& rows, const std::vector<std::string>& columns) {
  std::vector<std::string> lines(rows.size() + 1);
  for (const std::string& column : columns) {
    std::vector<std::string> cells{column};
    for (const Json& row : rows) cells.push_back(row.contains(column) ? plain(row.at(column)) : "-");
    const size_t width = std::ranges::max(cells, {}, &std::string::size).size() + 2;
    for (size_t i = 0; i < lines.size(); ++i)
      lines[i] += fmt::format("{:{}}", cells[i], &column == &columns.back() ? 0 : width);
  }
  for (const std::string& line : lines) fmt::println("{}", line);
}

void print_section(std::string_view title, const Json& rows, const std::vector<std::string>& columns) {
  if (rows.empty()) return;
  fmt::println("\n{}", title);
  print_table(rows, columns);
}

std::string read_argument_file(const std::string& path, size_t most) {
  std::ifstream file = open_file(path);
  std::string text;
  text.resize_and_overwrite(most + 1, [&](char* room, size_t size) {
    return static_cast<size_t>(file.read(room, static_cast<std::streamsize>(size)).gcount());
  });
  if (text.size() > most) throw InputError(fmt::format("{}: this is larger than {} bytes", path, most));
  return text;
}

Url url_argument(const std::string& text) {
  const auto url = Url::parse(text);
  if (!url) throw InputError("--url must look like http://127.0.0.1:8000");
  return *url;
}

ProgressLine::ProgressLine(std::string what, bool printing)
    : what_(std::move(what)),
      next_(isatty(STDERR_FILENO) != 0 && (!printing || isatty(STDOUT_FILENO) == 0)
                ? clock_now() + millis(500)
                : never) {}

ProgressLine::~ProgressLine() {
  if (shown_) std::fputs("\r\x1b[K", stderr);
}

void ProgressLine::show(u64 done, u64 total) {
  if (next_ == never || clock_now() < next_) return;
  next_ = clock_now() + millis(100);
  shown_ = true;
  fmt::print(stderr, "\r{} {}{}\x1b[K", what_, done, total == 0 ? "" : fmt::format(" of {}", total));
}

ScriptFile::ScriptFile(const std::string& path)
    : file_(open_script(path)),
      reader_(path == "-" ? std::cin : file_, path == "-" ? "standard input" : path) {
  for (const std::string& column : reader_.ignored_columns()) {
    fmt::println(stderr, "sunbook: {}: ignoring the column {:?}", path == "-" ? "standard input" : path,
                 column);
  }
}

}  // namespace sunbook
