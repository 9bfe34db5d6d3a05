#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/types.hpp"

namespace CLI {
class App;
}

namespace sunbook {

inline constexpr u64 most_u32 = ~u32{0};

// A command's arguments. It wraps CLI11, whose header takes many seconds to compile, so that one file
// includes it. A name that begins with "--" is an option, and any other is positional.
class Arguments {
 public:
  explicit Arguments(CLI::App& app) : app_(&app) {}

  Arguments command(const std::string& name, const std::string& about, const std::string& example);
  void needs_a_command();

  void required(const std::string& name, std::string& value, const std::string& about);
  void text(const std::string& name, std::string& value, const std::string& about);
  void list(const std::string& name, std::vector<std::string>& values, const std::string& about);
  void choice(const std::string& name, std::string& value, const std::vector<std::string>& choices,
              const std::string& about);
  void number(const std::string& name, u64& value, u64 least, u64 most, const std::string& about);
  void flag(const std::string& name, bool& value, const std::string& about);

  // Runs after parsing, if this command was the one given. It reports failure by throwing.
  void on_run(std::function<void()> run);

 private:
  CLI::App* app_;
};

// Returns the exit status.
int run_command_line(int argc, char** argv, const std::function<void(Arguments)>& declare);

}  // namespace sunbook
