#pragma once

#include "core/random.hpp"
#include "storage/segment.hpp"

namespace sunbook {

// Records numbered from 1, in segment files. They throw Damage, with the file and offset.
class LogStore {
 public:
  struct Options {
    u64 segment_size = u64{16} << 20U;
    u64 salt_seed = 0;
    FileSeries::Format format = segment_format;
  };

  // Changes nothing on the disk until the first `append`, which cuts off a torn tail.
  LogStore(Disk& disk, const Hash& venue, const Options& options);

  [[nodiscard]] Height first() const { return firsts_.empty() ? end() : firsts_.front(); }
  [[nodiscard]] Height end() const { return last_.index.end(); }

  // Bytes after the last whole record. A crash leaves some, and so does damage to the very end.
  [[nodiscard]] u64 torn_bytes() const { return last_.index.torn; }

  // From `first()` up to, but without, `end()`.
  Bytes read(Height height);

  // A power cut can lose the records since the last `sync`.
  void append(ByteView payload);
  // Also makes sure of what an earlier process wrote.
  void sync();

  // Removes the oldest segments while the log is larger than `keep_bytes`, but none that holds `needed` or
  // later.
  void prune(Height needed, u64 keep_bytes);

  // The first height that would be left if `prune` removed one segment. Nothing if it would remove none.
  [[nodiscard]] std::optional<Height> next_prune(Height needed, u64 keep_bytes) const;
  // Begins an empty log at `next`, as after a snapshot. The old files are set aside or removed.
  void restart_at(Height next, bool keep_files);
  // Sets a damaged file aside, with all before it. False, and nothing is done, if it holds `needed` or later.
  bool cut_head(const Damage& damage, Height needed);
  // For a log that is not open: sets aside what follows the damage, so that the log ends before it.
  static void cut_tail(Disk& disk, const Hash& venue, const Damage& damage);

  [[noreturn]] void damaged(Height height, std::string_view what);

 private:
  struct Segment {
    std::unique_ptr<File> file;
    SegmentIndex index{.first = {1}};
  };

  [[nodiscard]] Segment load(Height first) const;
  const Segment& segment_with(Height height);
  void start_segment();
  void drop_first(bool keep_file);

  FileSeries series_;
  Options options_;
  Random salts_;
  std::vector<Height> firsts_;
  Height synced_;  // the first record that may not be on the disk
  Segment last_;
  Segment older_;  // the one that was read last
};

}  // namespace sunbook
