// One directory of files, real or simulated. Any call throws Failure if the disk fails or is full.
#pragma once

#include <memory>

#include "core/bytes.hpp"
#include "core/interface.hpp"

namespace sunbook {

class File : public Interface {
 public:
  [[nodiscard]] virtual u64 size() const = 0;
  // Shorter than `size` only at the end of the file.
  [[nodiscard]] virtual Bytes read(u64 offset, size_t size) const = 0;
  virtual void write(u64 offset, ByteView bytes) = 0;
  // What was written survives a power cut once this returns.
  virtual void sync() = 0;
  // Both in one, for whole pages.
  virtual void write_through(u64 offset, ByteView pages) {
    write(offset, pages);
    sync();
  }
};

class Disk : public Interface {
 public:
  [[nodiscard]] virtual std::vector<std::string> list() const = 0;
  [[nodiscard]] virtual std::unique_ptr<File> open(const std::string& name) = 0;
  // Durably, and either whole or not at all.
  virtual void create(const std::string& name, ByteView content) = 0;
  virtual void remove(const std::string& name) = 0;
  virtual void rename(const std::string& from, const std::string& to) = 0;
  // For messages.
  [[nodiscard]] virtual std::string path_of(const std::string& name) const = 0;
};

}  // namespace sunbook
