#include "storage/segment.hpp"

#include "core/codec.hpp"

namespace sunbook {
namespace {

using Checksum = std::array<u8, 16>;

struct RecordHeader {
  Height height;
  Height synced;
  u32 size;
  Checksum checksum;
};

Checksum checksum_of(u64 salt, const RecordHeader& header, ByteView payload) {
  Hash key{};
  encode_at(key.data(), std::array{salt, header.height.value, header.synced.value});
  return load<Checksum>(keyed_hash(key, {payload}).data());
}

// Looks at every offset, because the damage may have hit a length.
bool was_synced(ByteView rest, u64 salt, Height damaged) {
  for (; rest.size() >= SegmentIndex::record_header_size; rest = rest.subspan(1)) {
    const auto [height, synced] = load<std::array<Height, 2>>(rest.data());
    if (synced > damaged && height >= synced && height - damaged < 1U << 24U &&
        open_record(rest, salt, height))
      return true;
  }
  return false;
}

}  // namespace

Bytes SegmentIndex::frame(ByteView payload, Height synced) const {
  RecordHeader header{.height = end(), .synced = synced, .size = static_cast<u32>(payload.size())};
  header.checksum = checksum_of(salt, header, payload);
  return encode(header);
}

std::optional<ByteView> open_record(ByteView bytes, u64 salt, Height height) {
  Reader reader(bytes);
  const auto header = reader.read<RecordHeader>();
  const ByteView payload = reader.take(header.size);
  if (!reader.ok() || header.height != height || header.checksum != checksum_of(salt, header, payload)) {
    return std::nullopt;
  }
  return payload;
}

SegmentIndex scan_segment(const FileSeries& series, Height first, ByteView content) {
  // The salt is stored twice. A flipped bit in it would otherwise make every record look torn.
  Reader reader(content);
  reader.take(FileSeries::header_size);
  SegmentIndex index{.first = first, .salt = reader.read<u64>()};
  if (reader.read<u64>() != ~index.salt)
    series.damaged(first, FileSeries::header_size, "the header is damaged");

  ByteView rest = reader.rest();
  while (const auto payload = open_record(rest, index.salt, index.end())) {
    rest = rest.subspan(SegmentIndex::record_header_size + payload->size());
    index.offsets.push_back(content.size() - rest.size());
  }
  const auto written = std::ranges::find_last_if(rest, [](u8 byte) { return byte != 0; });
  index.torn = written.empty() ? 0 : rest.size() - written.size() + 1;
  if (index.torn > 0 && was_synced(rest, index.salt, index.end())) {
    series.damaged(first, index.offsets.back(), "a record is damaged");
  }
  return index;
}

}  // namespace sunbook
