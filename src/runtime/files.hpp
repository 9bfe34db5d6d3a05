#pragma once

#include <filesystem>

#include "runtime/system.hpp"
#include "storage/disk.hpp"

namespace sunbook {

enum class Readers : u8 { owner, anyone };

// Durably, and either whole or not at all. These throw Failure.
void replace_file(const std::filesystem::path& path, ByteView content, Readers readers);
// The same, but refuses to replace a file that exists.
void create_file(const std::filesystem::path& path, ByteView content, Readers readers);

// A new directory, which is removed with all that is in it.
class ScratchDirectory {
 public:
  explicit ScratchDirectory(const std::filesystem::path& parent = std::filesystem::temp_directory_path());
  ~ScratchDirectory();
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

// Locks that the system releases when the process ends, however it ends.
class LockFile {
 public:
  explicit LockFile(const std::filesystem::path& path);
  // Each number is a lock of its own. False if another holds it.
  [[nodiscard]] bool try_lock(u32 number = 0);

 private:
  Descriptor file_;
};

// A node's data directory.
class DirectoryDisk final : public Disk {
 public:
  // An owner makes the directory if need be, and shuts other owners out. A publisher is an owner whose files
  // anyone may read. A visitor only reads.
  enum class Access : u8 { owner, publisher, visitor };
  DirectoryDisk(std::filesystem::path directory, Access access);

  [[nodiscard]] std::vector<std::string> list() const override;
  [[nodiscard]] std::unique_ptr<File> open(const std::string& name) override;
  void create(const std::string& name, ByteView content) override;
  void remove(const std::string& name) override;
  void rename(const std::string& from, const std::string& to) override;
  [[nodiscard]] std::string path_of(const std::string& name) const override { return directory_ / name; }

 private:
  std::filesystem::path directory_;
  Readers readers_;
  std::optional<LockFile> lock_;
};

}  // namespace sunbook
