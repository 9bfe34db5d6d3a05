// A chain's public log and snapshots, compressed, in a directory that anyone can keep or copy.
#pragma once

#include "audit/auditor.hpp"
#include "runtime/files.hpp"
#include "storage/file_series.hpp"

namespace sunbook {

struct ArchiveSegment {
  std::vector<Commit> commits;
  Tip end;
};

// Its calls throw Failure. What they return is whole, but not checked against the chain.
class ChainArchive {
 public:
  // To read. Throws InputError if there is none.
  explicit ChainArchive(const std::filesystem::path& directory);
  // To add to. It is made if need be.
  ChainArchive(const std::filesystem::path& directory, const Genesis& genesis);

  [[nodiscard]] const Genesis& genesis() const { return venue_.genesis(); }
  [[nodiscard]] const Hash& id() const { return venue_.id(); }
  // Each by its first height.
  [[nodiscard]] std::vector<Height> segments() const { return segments_.heights(); }
  [[nodiscard]] std::vector<Height> snapshots() const { return snapshots_.heights(); }
  // The heights after which a replay can begin, ascending. Zero is the genesis.
  [[nodiscard]] std::vector<Height> starts() const;

  [[nodiscard]] ArchiveSegment segment(Height first) const;
  [[nodiscard]] Bytes snapshot(Height height) const;
  void add(const ArchiveSegment& segment);
  void add_snapshot(Height height, ByteView snapshot);
  // Keeps all that a replay from that snapshot needs.
  void remove_before(Height snapshot);

  static constexpr size_t usual_segment_bytes = size_t{64} << 20U;

 private:
  DirectoryDisk disk_;
  Venue venue_;
  FileSeries segments_;
  FileSeries snapshots_;
};

// Replays an archive, trusting only its genesis. Its calls throw Failure for whatever is false.
class ArchiveReplay {
 public:
  // `start` is one of the archive's. Its snapshot is read unless it is given.
  ArchiveReplay(const ChainArchive& archive, Height start, ByteView snapshot = {});

  // Applies the next commit, and returns it until the next call. Null at the archive's end.
  const Commit* step();
  Replica& replica() { return auditor_.replica(); }
  [[nodiscard]] const chain::State& state() { return replica().chain()->state(); }
  [[nodiscard]] const Venue& venue() const { return venue_; }
  [[nodiscard]] Height height() const { return auditor_.height(); }

 private:
  const ChainArchive& archive_;
  Venue venue_;
  chain::Auditor auditor_;
  std::vector<Height> firsts_;
  Height loaded_;
  ArchiveSegment segment_;
};

}  // namespace sunbook
