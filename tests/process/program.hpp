// Runs the sunbook program as its users do.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <nlohmann/json.hpp>

#include "core/address.hpp"
#include "runtime/files.hpp"
#include "runtime/process.hpp"
#include "support/files.hpp"

namespace sunbook::test {

using Command = std::vector<std::string>;

class Child {
 public:
  Child(const std::filesystem::path& directory, Command arguments,
        const std::string& program = SUNBOOK_PROGRAM);

  Process& process() { return process_; }
  // Its exit status. Throws if it does not end within two minutes.
  int finish();
  [[nodiscard]] std::string out() const { return read_file(out_); }
  [[nodiscard]] std::string errors() const { return read_file(errors_); }

 private:
  std::filesystem::path out_;
  std::filesystem::path errors_;
  Process process_;
};

// Throws if it does not come true within a minute.
void eventually(const std::function<bool()>& condition, std::string_view what = "a condition");

// From the /metrics of the node with that HTTP address.
u64 metric(const Address& node, const std::string& name);

// The lines of an events file, by account.
std::map<std::string, std::string> by_account(const std::string& events);

class Program : public testing::Test {
 protected:
  // So that a wallet remembers nothing in the home directory.
  Program() { setenv("XDG_STATE_HOME", scratch.path().c_str(), 1); }

  // Expects success, and returns what it printed.
  std::string succeed(const Command& arguments);
  // Expects that exit status, and a message with that text.
  void fail(int status, const std::string& text, const Command& arguments);
  std::string file(const std::string& name, std::string_view content);

  void start_devnet(const Command& options = {"--no-bots", "--no-gateway"});
  void stop_devnet();
  std::string send(std::string_view rows);

  ScratchDirectory scratch;
  std::string dir = scratch.path() / "devnet";
  std::optional<Child> devnet;
  nlohmann::json manifest;
};

}  // namespace sunbook::test
