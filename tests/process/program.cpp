#include "process/program.hpp"

#include <csignal>

#include "crypto/keys.hpp"
#include "runtime/clock.hpp"
#include "runtime/http_io.hpp"

namespace sunbook::test {
namespace {

Command with_program(const std::string& program, Command arguments) {
  arguments.insert(arguments.begin(), program);
  return arguments;
}

}  // namespace

Child::Child(const std::filesystem::path& directory, Command arguments, const std::string& program)
    : out_(directory / std::to_string(random_u64())),
      errors_(out_.string() + ".errors"),
      process_(with_program(program, std::move(arguments)), out_, errors_) {}

int Child::finish() {
  const auto status = process_.wait(seconds(120));
  if (!status) throw std::runtime_error("the program did not end: " + errors());
  return *status;
}

void eventually(const std::function<bool()>& condition, std::string_view what) {
  for (const Time end = clock_now() + seconds(60); !condition(); sleep_for(millis(5))) {
    if (clock_now() > end) throw std::runtime_error("waited in vain for " + std::string(what));
  }
}

u64 metric(const Address& node, const std::string& name) {
  const std::string text =
      http_call(Url::parse(node.text()).value(), {.method = "GET", .target = "/metrics"}, seconds(30))
          .value()
          .body;
  const size_t line = text.find("\n" + name + " ");
  if (line == std::string::npos) throw std::runtime_error("there is no metric " + name);
  return static_cast<u64>(std::stod(text.substr(line + name.size() + 2)));
}

std::map<std::string, std::string> by_account(const std::string& events) {
  std::map<std::string, std::string> lines;
  std::istringstream input(events);
  for (std::string line; std::getline(input, line);) {
    const size_t start = line.find(',') + 1;
    lines[line.substr(start, line.find(',', start) - start)] += line + "\n";
  }
  return lines;
}

std::string Program::succeed(const Command& arguments) {
  Child child(scratch.path(), arguments);
  EXPECT_EQ(child.finish(), 0) << testing::PrintToString(arguments) << child.errors();
  return child.out();
}

void Program::fail(int status, const std::string& text, const Command& arguments) {
  Child child(scratch.path(), arguments);
  EXPECT_EQ(child.finish(), status) << testing::PrintToString(arguments);
  EXPECT_TRUE(child.errors().contains(text)) << child.errors();
}

std::string Program::file(const std::string& name, std::string_view content) {
  write_file(scratch.path() / name, content);
  return scratch.path() / name;
}

void Program::start_devnet(const Command& options) {
  Command command{"devnet", "--dir", dir};
  command.append_range(options);
  devnet.emplace(scratch.path(), command);
  // A devnet that was killed leaves its old file behind, and removes it before it prints anything.
  eventually([&] {
    if (devnet->process().wait()) throw std::runtime_error(devnet->errors());
    return !devnet->out().empty() && std::filesystem::exists(dir + "/devnet.json");
  });
  manifest = nlohmann::json::parse(read_file(dir + "/devnet.json"));
}

void Program::stop_devnet() {
  devnet->process().signal(SIGINT);
  EXPECT_EQ(devnet->finish(), 0) << devnet->errors();
}

std::string Program::send(std::string_view rows) {
  const std::string events =
      succeed({"send", file("rows.csv", "op,account,id,side,price,qty\n" + std::string(rows)), "--dir", dir});
  return events.substr(events.find('\n') + 1);
}

}  // namespace sunbook::test
