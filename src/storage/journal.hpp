#pragma once

#include "core/codec.hpp"
#include "core/random.hpp"
#include "storage/file_series.hpp"

namespace sunbook {

// What a voter must still know after a crash: small notes, such as its votes, and the bulk that it voted for.
// Each belongs to a round, and is kept until that round is released.
//
// Two files are written over in turn, so that a sync changes no metadata and costs one write. Notes are
// written twice. A torn write and a flipped bit look alike, and the second copy makes the difference moot.
class Journal {
 public:
  struct Options {
    u64 file_size = u64{16} << 20U;  // a file grows past this only while the other is still needed
    u64 page_size = 4096;
    u64 salt_seed = 0;
  };

  struct Bulk {
    u64 round{};
    Bytes bytes;
  };

  struct Recovered {
    u64 forgotten{};  // notes of this round and earlier ones may be gone
    std::vector<Bytes> notes;
    std::vector<Bulk> bulk;
    std::string damage;  // why the old journal was set aside, if it was
  };

  // A journal that is missing, or may have lost a note, is begun again.
  Journal(Disk& disk, const Hash& venue, const Options& options, Recovered& recovered);

  void note(u64 round, ByteView bytes);
  template <class T>
  void keep(u64 round, const T& bulk) {
    const size_t start = begin_record();
    append(batch_, bulk);
    end_record(start, Kind::bulk, round);
  }

  // Returns once all of the above is on the disk.
  void sync();

  // This round and earlier ones are safe elsewhere.
  void release(u64 round);

  // Random, and new whenever a journal is begun again.
  [[nodiscard]] u64 id() const { return halves_[active_].header.id; }

 private:
  enum class Kind : u8 { notes, bulk };

  struct Header {
    u64 id;
    u64 generation;
    u64 salt;  // begins every record, so that one can be found past any damage
    u64 forgotten;
    u64 size;  // that the file has at least
  };

  struct Half {
    std::unique_ptr<File> file;
    Header header{};
    u64 end{};
    u64 batches{};
    u64 last_round{};
  };

  void recover(Recovered& recovered);
  Half open(Height name) const;
  void scan(Height name, Half& half, Recovered& recovered) const;
  void create();
  [[nodiscard]] Bytes first_page(Height name, const Header& header) const;
  size_t begin_record();
  void end_record(size_t start, Kind kind, u64 round);
  [[nodiscard]] u64 whole_pages(u64 size) const;

  FileSeries series_;
  Options options_;
  Random salts_;
  std::array<Half, 2> halves_;
  size_t active_ = 0;
  Bytes batch_;
  std::vector<Bytes> notes_;
  u64 notes_round_ = 0;
};

}  // namespace sunbook
