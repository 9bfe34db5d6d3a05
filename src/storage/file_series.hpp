#pragma once

#include "crypto/hash.hpp"
#include "storage/disk.hpp"

namespace sunbook {

// The files of one kind in a directory, each named after a height, and each with a header that says what it
// is.
class FileSeries {
 public:
  struct Format {
    std::string_view extension;
    std::array<u8, 8> magic;
    u32 version;
  };

  static constexpr size_t header_size = 52;

  FileSeries(Disk& disk, const Format& format, const Hash& venue)
      : disk_(disk), format_(format), venue_(venue) {}

  // Ascending.
  [[nodiscard]] std::vector<Height> heights() const;
  // Checks the header.
  [[nodiscard]] std::unique_ptr<File> open(Height height) const;
  [[nodiscard]] Bytes header(Height height) const;
  // `content` begins with the header.
  void create(Height height, ByteView content) { disk_.create(name_of(height), content); }
  void remove(Height height) { disk_.remove(name_of(height)); }

  // Throws Failure.
  [[noreturn]] void damaged(Height height, u64 offset, std::string_view what) const;

 private:
  [[nodiscard]] std::string name_of(Height height) const;

  Disk& disk_;
  Format format_;
  Hash venue_;
};

}  // namespace sunbook
