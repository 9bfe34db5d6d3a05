#pragma once

#include <map>

#include "core/random.hpp"
#include "core/result.hpp"
#include "storage/disk.hpp"

namespace sunbook::test {

// A disk that can fail at a chosen step, and lose what was not synced.
class MemoryDisk final : public Disk {
 public:
  struct Content {
    Bytes current;
    Bytes synced;
  };

  std::map<std::string, std::shared_ptr<Content>> files;
  // Writes, syncs, creations and removals that still succeed. After them each throws.
  u64 steps_left = ~u64{0};

  // Each sector that was not synced keeps its old or its new content, by chance.
  void cut_power(Random& random) {
    steps_left = ~u64{0};
    for (auto& [name, file] : files) {
      if (random.percent(50)) file->synced.resize(file->current.size());
      for (size_t at = 0; at < file->synced.size(); at += sector) {
        if (random.percent(50))
          std::copy_n(&file->current[at], std::min(sector, file->synced.size() - at), &file->synced[at]);
      }
      file->current = file->synced;
    }
  }

  [[nodiscard]] std::vector<std::string> list() const override {
    std::vector<std::string> names;
    names.reserve(files.size());
    for (const auto& [name, file] : files) names.push_back(name);
    return names;
  }

  [[nodiscard]] std::unique_ptr<File> open(const std::string& name) override {
    return std::make_unique<MemoryFile>(*this, files.at(name));
  }

  void create(const std::string& name, ByteView content) override {
    step();
    const Bytes bytes(content.begin(), content.end());
    files[name] = std::make_shared<Content>(bytes, bytes);
  }

  void remove(const std::string& name) override {
    step();
    files.erase(name);
  }

  [[nodiscard]] std::string path_of(const std::string& name) const override { return name; }

 private:
  static constexpr size_t sector = 512;

  class MemoryFile final : public File {
   public:
    MemoryFile(MemoryDisk& disk, std::shared_ptr<Content> content)
        : disk_(disk), content_(std::move(content)) {}

    [[nodiscard]] u64 size() const override { return content_->current.size(); }

    [[nodiscard]] Bytes read(u64 offset, size_t count) const override {
      const ByteView rest = ByteView(content_->current).subspan(std::min(offset, size()));
      const ByteView part = rest.first(std::min(count, rest.size()));
      return {part.begin(), part.end()};
    }

    void write(u64 offset, ByteView bytes) override {
      disk_.step();
      content_->current.resize(std::max(size(), offset + bytes.size()));
      std::ranges::copy(bytes, content_->current.data() + offset);
    }

    void sync() override {
      disk_.step();
      content_->synced = content_->current;
    }

   private:
    MemoryDisk& disk_;
    std::shared_ptr<Content> content_;
  };

  void step() {
    if (steps_left == 0) throw Failure("the disk failed");
    --steps_left;
  }
};

}  // namespace sunbook::test
