#include "storage/file_series.hpp"

#include <fmt/format.h>

#include <charconv>

#include "core/codec.hpp"
#include "core/result.hpp"

namespace sunbook {
namespace {

struct FileHeader {
  std::array<u8, 8> magic;
  u32 version;
  Hash venue;
  Height height;
};

}  // namespace

std::string FileSeries::name_of(Height height) const {
  return fmt::format("{:020}.{}", height.value, format_.extension);
}

std::vector<Height> FileSeries::heights() const {
  std::vector<Height> found;
  for (const std::string& name : disk_.list()) {
    Height height;
    std::from_chars(name.data(), name.data() + name.size(), height.value);
    if (name == name_of(height)) found.push_back(height);
  }
  std::ranges::sort(found);
  return found;
}

Bytes FileSeries::header(Height height) const {
  return encode(
      FileHeader{.magic = format_.magic, .version = format_.version, .venue = venue_, .height = height});
}

std::unique_ptr<File> FileSeries::open(Height height) const {
  auto file = disk_.open(name_of(height));
  const auto found = decode<FileHeader>(file->read(0, header_size));
  if (!found || found->magic != format_.magic) damaged(height, 0, "the header is damaged");
  if (found->version != format_.version) {
    damaged(height, 8, fmt::format("format version {} is not known to this program", found->version));
  }
  if (found->venue != venue_) damaged(height, 12, "the file belongs to a venue with another genesis");
  if (found->height != height) damaged(height, 44, "the header does not match the file's name");
  return file;
}

void FileSeries::damaged(Height height, u64 offset, std::string_view what) const {
  throw Failure(fmt::format("{}: offset {}: {}", disk_.path_of(name_of(height)), offset, what));
}

}  // namespace sunbook
