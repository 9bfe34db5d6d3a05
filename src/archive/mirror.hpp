// Copies a chain's public log into an archive. It stores only what it has checked.
#pragma once

#include "archive/chain_archive.hpp"
#include "sdk/public_log.hpp"

namespace sunbook {

// Its calls throw Failure, and can be made again.
class ArchiveMirror {
 public:
  struct Options {
    Duration segment = seconds(60);  // the longest that a commit waits to be stored
    Duration snapshot = seconds(3600);
    Duration keep;  // zero for ever
  };
  ArchiveMirror(ChainArchive& archive, NodeClient& node, const Options& options);

  // Up to the node's last commit.
  void catch_up();
  // Stores the commits that are waiting, if they have waited long enough or it is told to.
  void flush(bool at_once);
  [[nodiscard]] Height height() const { return open_.end.height; }

 private:
  Tip copy_snapshot(const PublicLog& log, Height height);
  void prune();

  ChainArchive& archive_;
  NodeClient& node_;
  Options options_;
  Venue venue_;  // the client's has learned of nodes from the node's word alone
  ArchiveSegment open_;
  size_t open_bytes_ = 0;
  Time opened_;
  Time snapshot_due_;
};

}  // namespace sunbook
