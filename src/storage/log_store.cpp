#include "storage/log_store.hpp"

#include "core/codec.hpp"
#include "core/result.hpp"

namespace sunbook {
namespace {

// A sync inside what was written before changes no metadata, and so costs one write to the device.
constexpr u64 write_ahead = u64{1} << 20U;

}  // namespace

LogStore::LogStore(Disk& disk, const Hash& venue, const Options& options)
    : series_(disk, segment_format, venue),
      options_(options),
      salts_(options.salt_seed),
      firsts_(series_.heights()) {
  if (firsts_.empty()) return;
  try {
    last_ = load(firsts_.back());
  } catch (const Failure&) {
    // Read while its owner appends, a record can be half there though the next is whole. It is whole by now.
    last_ = load(firsts_.back());
  }
}

LogStore::Segment LogStore::load(Height first) const {
  auto file = series_.open(first);
  SegmentIndex index = scan_segment(series_, first, file->read(0, file->size()));
  return {.file = std::move(file), .index = std::move(index)};
}

const LogStore::Segment& LogStore::segment_with(Height height) {
  invariant(height >= first() && height < end());
  const auto next = std::ranges::upper_bound(firsts_, height);
  if (next == firsts_.end()) return last_;
  const Height start = *std::prev(next);
  if (!older_.file || older_.index.first != start) older_ = load(start);
  if (older_.index.end() != *next) {
    series_.damaged(start, older_.index.offsets.back(),
                    "records are damaged or missing before the next file");
  }
  return older_;
}

Bytes LogStore::read(Height height) {
  const auto& [file, index] = segment_with(height);
  const u64 offset = index.offsets[height - index.first];
  Bytes record = file->read(offset, index.offsets[height - index.first + 1] - offset);
  if (!open_record(record, index.salt, height)) damaged(height, "a record is damaged");
  record.erase(record.begin(), record.begin() + SegmentIndex::record_header_size);
  return record;
}

void LogStore::damaged(Height height, std::string_view what) {
  const SegmentIndex& index = segment_with(height).index;
  series_.damaged(index.first, index.offsets[height - index.first], what);
}

void LogStore::append(ByteView payload) {
  if (std::exchange(last_.index.torn, 0) > 0) {
    const u64 end_offset = last_.index.offsets.back();
    last_.file->write(end_offset, Bytes(last_.file->size() - end_offset));
    last_.file->sync();
  }
  if (!last_.file || last_.index.offsets.back() >= options_.segment_size) start_segment();

  const u64 offset = last_.index.offsets.back();
  Bytes record = last_.index.frame(payload);
  const u64 record_end = offset + record.size();
  if (record_end > last_.file->size() && record_end < options_.segment_size) {
    record.resize(record.size() + std::min(write_ahead, options_.segment_size - record_end));
  }
  last_.file->write(offset, record);
  last_.file->sync();
  last_.index.offsets.push_back(record_end);
}

void LogStore::sync() {
  if (last_.file) last_.file->sync();
}

void LogStore::start_segment() {
  const Height start = end();
  const u64 salt = salts_.next();
  Bytes content = series_.header(start);
  sunbook::append(content, std::array{salt, ~salt});
  series_.create(start, content);
  firsts_.push_back(start);
  last_ = load(start);
}

void LogStore::prune(Height needed, u64 keep_bytes) {
  while (firsts_.size() > 1 && firsts_[1] <= needed &&
         (firsts_.size() - 1) * options_.segment_size > keep_bytes) {
    older_ = {};
    series_.remove(firsts_.front());
    firsts_.erase(firsts_.begin());
  }
}

}  // namespace sunbook
