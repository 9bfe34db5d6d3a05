#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace sunbook::test {

inline const std::filesystem::path source_directory = SUNBOOK_SOURCE_DIRECTORY;

// Other people's files, which are not part of the project. Tests that need them skip where they are absent.
inline std::filesystem::path outside_file(const std::filesystem::path& name) {
  const char* chosen = std::getenv("SUNBOOK_SHARED");
  return (chosen != nullptr ? chosen : source_directory / ".." / "shared") / name;
}

// The number in that environment variable, if it is set.
inline unsigned wanted(const char* variable, unsigned usual) {
  const char* asked = std::getenv(variable);
  return asked != nullptr ? static_cast<unsigned>(std::stoul(asked)) : usual;
}

inline std::string read_file(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

inline void write_file(const std::filesystem::path& path, std::string_view text) {
  std::ofstream(path, std::ios::binary) << text;
}

}  // namespace sunbook::test
