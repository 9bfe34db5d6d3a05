#include "sim/memory_disk.hpp"

#include <ranges>

#include "core/result.hpp"

namespace sunbook::sim {
namespace {

constexpr size_t sector = 512;

}  // namespace

class MemoryDisk::MemoryFile final : public File {
 public:
  MemoryFile(MemoryDisk& disk, const std::string& name)
      : disk_(disk), name_(name), content_(disk.files.at(name)) {}

  [[nodiscard]] u64 size() const override { return content_->current.size(); }

  [[nodiscard]] Bytes read(u64 offset, size_t count) const override {
    const ByteView rest = ByteView(content_->current).subspan(std::min(offset, size()));
    return {std::from_range, rest.first(std::min(count, rest.size()))};
  }

  void write(u64 offset, ByteView bytes) override {
    disk_.step(offset + bytes.size() > size());
    content_->current.resize(std::max(size(), offset + bytes.size()));
    std::ranges::copy(bytes, content_->current.data() + offset);
    content_->dirty.emplace_back(offset, bytes.size());
    if (disk_.on_write) disk_.on_write(name_, bytes);
  }

  void sync() override {
    disk_.step(false);
    for (const auto& [offset, count] : std::exchange(content_->dirty, {})) {
      content_->synced.resize(size());
      std::copy_n(content_->current.data() + offset, count, content_->synced.data() + offset);
      content_->last_synced = ByteView(content_->synced).subspan(offset, count);
    }
  }

 private:
  MemoryDisk& disk_;
  std::string name_;
  std::shared_ptr<Content> content_;
};

void MemoryDisk::cut_power(Random& random) {
  steps_left = ~u64{0};
  for (auto& [name, file] : files) {
    if (file->dirty.empty()) continue;
    if (random.percent(50)) file->synced.resize(file->current.size());
    for (size_t at = 0; at < file->synced.size(); at += sector) {
      if (random.percent(50))
        std::copy_n(&file->current[at], std::min(sector, file->synced.size() - at), &file->synced[at]);
    }
    *file = {.current = file->synced, .synced = file->synced};
  }
}

bool MemoryDisk::has_synced(std::string_view extension, ByteView bytes) const {
  for (const bool whole : {false, true}) {
    for (const auto& [name, file] : files) {
      if (name.ends_with(extension) &&
          text_of(whole ? file->synced : file->last_synced).contains(text_of(bytes)))
        return true;
    }
  }
  return false;
}

void MemoryDisk::copy_from(const MemoryDisk& other) {
  files.clear();
  for (const auto& [name, file] : other.files)
    files[name] = std::make_shared<Content>(file->current, file->current);
}

std::vector<std::string> MemoryDisk::list() const { return {std::from_range, std::views::keys(files)}; }

std::unique_ptr<File> MemoryDisk::open(const std::string& name) {
  return std::make_unique<MemoryFile>(*this, name);
}

void MemoryDisk::create(const std::string& name, ByteView content) {
  step(true);
  const Bytes bytes(std::from_range, content);
  files[name] = std::make_shared<Content>(bytes, bytes);
}

void MemoryDisk::remove(const std::string& name) {
  step(false);
  files.erase(name);
}

void MemoryDisk::rename(const std::string& from, const std::string& to) {
  step(false);
  files[to] = files.at(from);
  files.erase(from);
}

void MemoryDisk::step(bool grows) {
  if (steps_left == 0) throw Failure(std::string(failed));
  if (full && grows) throw Failure(std::string(no_space));
  --steps_left;
}

}  // namespace sunbook::sim
