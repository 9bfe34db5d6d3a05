#include "cli/arguments.hpp"

#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <charconv>

#include "core/result.hpp"

namespace sunbook {

Arguments Arguments::command(const std::string& name, const std::string& about, const std::string& example) {
  return Arguments(*app_->add_subcommand(name, about)->footer("Example:\n  " + example));
}

void Arguments::needs_a_command() { app_->require_subcommand(1); }

void Arguments::required(const std::string& name, std::string& value, const std::string& about) {
  app_->add_option(name, value, about)->required();
}

void Arguments::text(const std::string& name, std::string& value, const std::string& about) {
  app_->add_option(name, value, about)->capture_default_str();
}

void Arguments::list(const std::string& name, std::vector<std::string>& values, const std::string& about) {
  app_->add_option(name, values, about);
}

void Arguments::choice(const std::string& name, std::string& value, const std::vector<std::string>& choices,
                       const std::string& about) {
  app_->add_option(name, value, about)
      ->check(CLI::IsMember(choices))
      ->required(value.empty() && !name.starts_with("--"))
      ->capture_default_str();
}

// Read here, because CLI11 would take "010" for octal.
void Arguments::number(const std::string& name, u64& value, u64 least, u64 most, const std::string& about) {
  const auto read = [=, &value](const std::string& text) {
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, value);
    if (error == std::errc{} && stop == end && value >= least && value <= most) return;
    throw CLI::ValidationError(name, least == most
                                         ? fmt::format("only {} is supported", least)
                                         : fmt::format("must be a whole number from {} to {}", least, most));
  };
  const bool has_default = value >= least && value <= most && value != 0;
  app_->add_option_function<std::string>(name, read, about)
      ->type_name("N")
      ->default_str(has_default ? std::to_string(value) : "");
}

void Arguments::flag(const std::string& name, bool& value, const std::string& about) {
  app_->add_flag(name, value, about);
}

void Arguments::on_run(std::function<void()> run) { app_->callback(std::move(run)); }

int run_command_line(int argc, char** argv, const std::function<void(Arguments)>& declare) {
  CLI::App app("Sunbook, an exchange", "sunbook");
  app.footer("Example:\n  sunbook devnet --dir demo");
  app.get_formatter()->enable_footer_formatting(false);
  app.set_version_flag("--version", "sunbook " SUNBOOK_VERSION);
  declare(Arguments(app));
  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) {
      fmt::print(stderr, "{}", app.help());
      return 2;
    }
    if (std::fflush(stdout) != 0) throw Failure("cannot write the output");
    return 0;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  } catch (const InputError& error) {
    fmt::println(stderr, "sunbook: {}", error.what());
    return 2;
  } catch (const std::exception& error) {
    fmt::println(stderr, "sunbook: {}", error.what());
    return 1;
  }
}

}  // namespace sunbook
