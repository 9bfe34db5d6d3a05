#pragma once

#include <functional>
#include <map>

#include "core/random.hpp"
#include "storage/disk.hpp"

namespace sunbook::sim {

// A disk that can fail at a chosen step, fill up, and lose what was not synced.
class MemoryDisk final : public Disk {
 public:
  struct Content {
    Bytes current;
    Bytes synced;
    std::vector<std::pair<u64, u64>> dirty;  // the ranges in which the two may differ
    ByteView last_synced;                    // by the latest sync that had anything to do
  };

  static constexpr std::string_view failed = "the disk failed";
  static constexpr std::string_view no_space = "the disk is full";

  std::map<std::string, std::shared_ptr<Content>> files;
  // Writes, syncs, creations, renames and removals that still succeed. After them each throws.
  u64 steps_left = ~u64{0};
  bool full = false;  // nothing can grow
  std::function<void(const std::string& name, ByteView bytes)> on_write;

  // Each sector that was not synced keeps its old or its new content, by chance.
  void cut_power(Random& random);
  // Whether a power cut would leave those bytes in a file of that kind.
  [[nodiscard]] bool has_synced(std::string_view extension, ByteView bytes) const;
  // Makes this a copy of what the other has now.
  void copy_from(const MemoryDisk& other);

  [[nodiscard]] std::vector<std::string> list() const override;
  [[nodiscard]] std::unique_ptr<File> open(const std::string& name) override;
  void create(const std::string& name, ByteView content) override;
  void remove(const std::string& name) override;
  void rename(const std::string& from, const std::string& to) override;
  [[nodiscard]] std::string path_of(const std::string& name) const override { return name; }

 private:
  class MemoryFile;
  void step(bool grows);
};

}  // namespace sunbook::sim
