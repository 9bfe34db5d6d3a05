#pragma once

#include "storage/file_series.hpp"

namespace sunbook {

// Checksummed snapshot files. The newest two are kept, so that one that is damaged is not the only one.
class SnapshotStore {
 public:
  SnapshotStore(Disk& disk, const Hash& venue);

  [[nodiscard]] std::vector<Height> heights() const { return series_.heights(); }
  // Throws Damage if it is damaged.
  [[nodiscard]] Bytes read(Height height) const;
  void write(Height height, ByteView content);
  void set_aside(Height height) { series_.set_aside(height); }

  [[noreturn]] void damaged(Height height, std::string_view what) const {
    series_.damaged(height, FileSeries::header_size, what);
  }

 private:
  FileSeries series_;
};

}  // namespace sunbook
