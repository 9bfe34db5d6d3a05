#include "storage/file_series.hpp"

#include <fmt/format.h>

#include <charconv>

#include "core/codec.hpp"

namespace sunbook {
namespace {

struct FileHeader {
  std::array<u8, 8> magic;
  u32 version;
  Hash venue;
  Height height;
};

u64 checksum_of(ByteView header) { return load<u64>(hash({header}).data()); }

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
  Bytes bytes = encode(
      FileHeader{.magic = format_.magic, .version = format_.version, .venue = venue_, .height = height});
  append(bytes, checksum_of(bytes));
  return bytes;
}

std::unique_ptr<File> FileSeries::open(Height height) const {
  auto file = disk_.open(name_of(height));
  const Bytes bytes = file->read(0, header_size);
  Reader reader(bytes);
  const auto found = reader.read<FileHeader>();
  if (reader.read<u64>() != checksum_of(encode(found)) || !reader.ok() || found.magic != format_.magic)
    damaged(height, 0, "the header is damaged");
  const std::string path = disk_.path_of(name_of(height));
  if (found.version != format_.version)
    throw Failure(fmt::format("{}: format version {} is not known to this program", path, found.version));
  if (found.venue != venue_) throw Failure(path + ": the file belongs to a venue with another genesis");
  if (found.height != height) damaged(height, 0, "the header does not match the file's name");
  return file;
}

void FileSeries::damaged(Height height, u64 offset, std::string_view what) const {
  throw Damage(fmt::format("{}: offset {}: {}", disk_.path_of(name_of(height)), offset, what), height,
               offset);
}

}  // namespace sunbook
