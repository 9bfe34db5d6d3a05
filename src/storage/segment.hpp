// The format of one file of the log: a header, a salt, and checksummed records.
#pragma once

#include "storage/file_series.hpp"

namespace sunbook {

inline constexpr FileSeries::Format segment_format{
    .extension = "log", .magic = {'S', 'U', 'N', 'B', 'L', 'O', 'G', 0}, .version = 1};

// Where the records of a segment are.
struct SegmentIndex {
  static constexpr u64 first_offset = FileSeries::header_size + 2 * sizeof(u64);
  static constexpr size_t record_header_size = 36;

  Height first;
  u64 salt{};                              // keeps what clients send from ever passing for a record
  std::vector<u64> offsets{first_offset};  // of each record, and then of the end
  u64 torn = 0;  // how many bytes follow the last record, with nothing whole in them

  [[nodiscard]] Height end() const { return first + (offsets.size() - 1); }

  // The header of the next record. Those before `synced` are known to be on the disk.
  [[nodiscard]] Bytes frame(ByteView payload, Height synced) const;
};

// Finds the records in a file's content. A crash can tear only what was not synced, so it throws Damage for a
// bad record that a later one says was synced.
SegmentIndex scan_segment(const FileSeries& series, Height first, ByteView content);

// The payload of the record that `bytes` begin with, if it is whole and has that height.
std::optional<ByteView> open_record(ByteView bytes, u64 salt, Height height);

}  // namespace sunbook
