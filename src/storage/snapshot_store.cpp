#include "storage/snapshot_store.hpp"

namespace sunbook {
namespace {

constexpr FileSeries::Format snapshot_format{
    .extension = "snapshot", .magic = {'S', 'U', 'N', 'B', 'S', 'N', 'A', 'P'}, .version = 1};

}  // namespace

SnapshotStore::SnapshotStore(Disk& disk, const Hash& venue) : series_(disk, snapshot_format, venue) {}

Bytes SnapshotStore::read(Height height) const {
  const auto file = series_.open(height);
  const Bytes checksum = file->read(FileSeries::header_size, sizeof(Hash));
  Bytes content = file->read(FileSeries::header_size + sizeof(Hash), file->size());
  if (!std::ranges::equal(checksum, hash({content}))) damaged(height, "the snapshot is damaged");
  return content;
}

void SnapshotStore::write(Height height, ByteView content) {
  Bytes file = series_.header(height);
  file.append_range(hash({content}));
  file.append_range(content);
  series_.create(height, file);
  const std::vector<Height> all = heights();
  for (size_t i = 0; i + 2 < all.size(); ++i) series_.remove(all[i]);
}

}  // namespace sunbook
