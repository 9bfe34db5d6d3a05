#pragma once

#include "protocol/block.hpp"
#include "storage/log_store.hpp"

namespace sunbook {

// What a window builds on.
struct WindowStart {
  Hash anchor{};  // the Go's
  std::vector<Attested<Reassignment>> reassignments;
  Chain carried;  // the blocks of the windows that were given up
};

// A window on the disk. Only one that lasts is ever written: until then the voters' journals hold it all. It
// stays until the next is written, since the log may not have synced its opening yet.
class WindowStore {
 public:
  struct Saved {
    WindowStart start;
    std::vector<CommitPtr> commits;
  };

  WindowStore(Disk& disk, const Hash& venue, u64 segment_size, u64 salt_seed);

  // What is left of the window after that Go, which may be nothing.
  Saved load(const Hash& anchor);
  // Writes what is not there yet, and syncs.
  void save(const WindowStart& start, std::span<const CommitPtr> commits);

 private:
  Disk& disk_;
  Hash venue_;
  LogStore::Options options_;
  std::optional<LogStore> log_;                   // its first record is the start
  std::optional<std::pair<Hash, size_t>> holds_;  // an anchor, and a count of reassignments
};

}  // namespace sunbook
