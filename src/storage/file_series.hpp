#pragma once

#include "core/result.hpp"
#include "crypto/hash.hpp"
#include "storage/disk.hpp"

namespace sunbook {

// A file does not hold what was written to it.
struct Damage : Failure {
  Damage(const std::string& message, Height in_file, u64 at) : Failure(message), file(in_file), offset(at) {}
  Height file;
  u64 offset;
};

// The files of one kind in a directory, each named after a height, and each with a header that says what it
// is.
class FileSeries {
 public:
  struct Format {
    std::string_view extension;
    std::array<u8, 8> magic;
    u32 version;
  };

  static constexpr size_t header_size = 60;

  FileSeries(Disk& disk, const Format& format, const Hash& venue)
      : disk_(disk), format_(format), venue_(venue) {}

  // Ascending.
  [[nodiscard]] std::vector<Height> heights() const;
  // Throws Damage for a damaged header, and Failure for a sound one of another venue or version.
  [[nodiscard]] std::unique_ptr<File> open(Height height) const;
  [[nodiscard]] Bytes header(Height height) const;
  // `content` begins with the header.
  void create(Height height, ByteView content) { disk_.create(name_of(height), content); }
  void remove(Height height) { disk_.remove(name_of(height)); }
  // Takes it out of the series, and keeps it for an operator to look at.
  void set_aside(Height height) { disk_.rename(name_of(height), name_of(height) + ".aside"); }

  // Throws Damage.
  [[noreturn]] void damaged(Height height, u64 offset, std::string_view what) const;

 private:
  [[nodiscard]] std::string name_of(Height height) const;

  Disk& disk_;
  Format format_;
  Hash venue_;
};

}  // namespace sunbook
