#include "storage/log_store.hpp"

#include <ranges>

#include "core/codec.hpp"

namespace sunbook {

LogStore::LogStore(Disk& disk, const Hash& venue, const Options& options)
    : series_(disk, options.format, venue),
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
  const Bytes header = last_.index.frame(payload, synced_);
  last_.file->write(offset, header);
  last_.file->write(offset + header.size(), payload);
  last_.index.offsets.push_back(offset + header.size() + payload.size());
}

void LogStore::sync() {
  if (last_.file) last_.file->sync();
  synced_ = end();
}

void LogStore::start_segment() {
  sync();
  const Height start = end();
  const u64 salt = salts_.next();
  Bytes content = series_.header(start);
  sunbook::append(content, std::array{salt, ~salt});
  series_.create(start, content);
  firsts_.push_back(start);
  last_ = load(start);
}

std::optional<Height> LogStore::next_prune(Height needed, u64 keep_bytes) const {
  const bool removes =
      firsts_.size() > 1 && firsts_[1] <= needed && (firsts_.size() - 1) * options_.segment_size > keep_bytes;
  return removes ? std::optional(firsts_[1]) : std::nullopt;
}

void LogStore::prune(Height needed, u64 keep_bytes) {
  while (next_prune(needed, keep_bytes)) drop_first(false);
}

void LogStore::drop_first(bool keep_file) {
  older_ = {};
  keep_file ? series_.set_aside(firsts_.front()) : series_.remove(firsts_.front());
  firsts_.erase(firsts_.begin());
}

void LogStore::restart_at(Height next, bool keep_files) {
  while (!firsts_.empty()) drop_first(keep_files);
  last_ = {.index = {.first = next}};
  start_segment();
}

bool LogStore::cut_head(const Damage& damage, Height needed) {
  const auto next = std::ranges::upper_bound(firsts_, damage.file);
  if (next == firsts_.end() || *next > needed) return false;
  while (firsts_.front() <= damage.file) drop_first(true);
  return true;
}

void LogStore::cut_tail(Disk& disk, const Hash& venue, const Damage& damage) {
  FileSeries series(disk, segment_format, venue);
  const bool header_is_sound = damage.offset >= SegmentIndex::first_offset;
  const Bytes sound = header_is_sound ? series.open(damage.file)->read(0, damage.offset) : Bytes{};
  for (const Height file : series.heights() | std::views::reverse) {
    if (file >= damage.file) series.set_aside(file);
  }
  if (header_is_sound) series.create(damage.file, sound);
}

}  // namespace sunbook
