#include "storage/journal.hpp"

#include <functional>

namespace sunbook {
namespace {

constexpr FileSeries::Format journal_format{
    .extension = "journal", .magic = {'S', 'U', 'N', 'B', 'V', 'O', 'T', 'E'}, .version = 1};

using Checksum = std::array<u8, 16>;

struct JournalHeader {
  u64 salt;
  u64 batch;  // one for each sync, from 0
  u64 round;
  u32 size;
  u32 kind;
};

constexpr size_t record_overhead = sizeof(JournalHeader) + sizeof(Checksum);

Checksum checksum_of(const JournalHeader& header, ByteView payload) {
  return load<Checksum>(keyed_hash(std::bit_cast<Hash>(header), {payload}).data());
}

}  // namespace

Journal::Journal(Disk& disk, const Hash& venue, const Options& options, Recovered& recovered)
    : series_(disk, journal_format, venue), options_(options), salts_(options.salt_seed) {
  try {
    if (!series_.heights().empty()) {
      recover(recovered);
      return;
    }
  } catch (const Damage& damage) {
    recovered = {.damage = damage.what()};
    for (const Height name : series_.heights()) series_.set_aside(name);
  }
  create();
}

void Journal::recover(Recovered& recovered) {
  for (const u64 name : {0U, 1U}) halves_[name] = open({name});
  active_ = halves_[1].header.generation > halves_[0].header.generation ? 1 : 0;
  for (const size_t name : {1 - active_, active_}) {
    scan({name}, halves_[name], recovered);
    halves_[name].file->sync();  // the last process may have died between a write and its sync
  }
}

Journal::Half Journal::open(Height name) const {
  if (!std::ranges::contains(series_.heights(), name)) series_.damaged(name, 0, "the file is missing");
  Half half{.file = series_.open(name), .end = options_.page_size};
  const Bytes page = half.file->read(0, FileSeries::header_size + sizeof(Header) + sizeof(Hash));
  Reader reader(page);
  reader.take(FileSeries::header_size);
  half.header = reader.read<Header>();
  if (reader.read<Hash>() != hash({encode(half.header)}))
    series_.damaged(name, FileSeries::header_size, "the header is damaged");
  if (half.file->size() < half.header.size) series_.damaged(name, half.file->size(), "the file is cut short");
  return half;
}

void Journal::scan(Height name, Half& half, Recovered& recovered) const {
  recovered.forgotten = std::max(recovered.forgotten, half.header.forgotten);
  const Bytes content = half.file->read(0, half.file->size());
  const Bytes salt = encode(half.header.salt);
  const std::boyer_moore_horspool_searcher find_salt(salt.begin(), salt.end());
  for (auto at = content.begin(); (at = find_salt(at, content.end()).first) != content.end(); ++at) {
    Reader reader(ByteView(at, content.end()));
    const auto header = reader.read<JournalHeader>();
    const auto checksum = reader.read<Checksum>();
    const ByteView payload = reader.take(header.size);
    if (!reader.ok() || checksum != checksum_of(header, payload)) continue;
    if (header.batch > half.batches) series_.damaged(name, half.end, "both copies of a record are damaged");

    half.last_round = std::max(half.last_round, header.round);
    if (header.kind == std::to_underlying(Kind::bulk)) {
      recovered.bulk.push_back({.round = header.round, .bytes = {payload.begin(), payload.end()}});
    } else if (header.batch == half.batches) {
      recovered.notes.append_range(decode<std::vector<Bytes>>(payload).value());
      ++half.batches;
    }
    half.end = whole_pages(content.size() - reader.rest().size());
  }
}

void Journal::create() {
  const u64 id = salts_.next();
  for (const u64 name : {0U, 1U}) {
    const u64 size = whole_pages(options_.file_size);
    Bytes content =
        first_page({name}, {.id = id, .generation = 1 - name, .salt = salts_.next(), .size = size});
    content.resize(size);
    series_.create({name}, content);
    halves_[name] = open({name});
  }
  active_ = 0;
}

Bytes Journal::first_page(Height name, const Header& header) const {
  Bytes page = series_.header(name);
  append(page, header);
  append(page, hash({encode(header)}));
  page.resize(options_.page_size);
  return page;
}

void Journal::note(u64 round, ByteView bytes) {
  notes_.emplace_back(bytes.begin(), bytes.end());
  notes_round_ = std::max(notes_round_, round);
}

size_t Journal::begin_record() {
  batch_.resize(batch_.size() + record_overhead);
  return batch_.size() - record_overhead;
}

void Journal::end_record(size_t start, Kind kind, u64 round) {
  Half& half = halves_[active_];
  const ByteView payload = ByteView(batch_).subspan(start + record_overhead);
  const JournalHeader header{.salt = half.header.salt,
                             .batch = half.batches,
                             .round = round,
                             .size = static_cast<u32>(payload.size()),
                             .kind = std::to_underlying(kind)};
  encode_at(encode_at(&batch_[start], header), checksum_of(header, payload));
  half.last_round = std::max(half.last_round, round);
}

void Journal::sync() {
  const size_t start = begin_record();
  append(batch_, std::exchange(notes_, {}));
  end_record(start, Kind::notes, std::exchange(notes_round_, 0));
  // The copy ends the last page, as far from the first as it can be.
  const size_t size = batch_.size() - start;
  batch_.resize(whole_pages(batch_.size() + size));
  std::copy_n(&batch_[start], size, &batch_[batch_.size() - size]);

  Half& half = halves_[active_];
  half.file->write_through(half.end, batch_);
  half.end += batch_.size();
  ++half.batches;
  batch_.clear();
}

void Journal::release(u64 round) {
  const Header& active = halves_[active_].header;
  Half& other = halves_[1 - active_];
  // A little early, so that the next batch still fits.
  if (halves_[active_].end < options_.file_size - options_.file_size / 8 || other.last_round > round ||
      !batch_.empty())
    return;
  other.header = {.id = active.id,
                  .generation = active.generation + 1,
                  .salt = salts_.next(),
                  .forgotten = std::max(active.forgotten, other.last_round),
                  .size = other.file->size()};
  other.end = options_.page_size;
  other.batches = other.last_round = 0;
  active_ = 1 - active_;
  other.file->write_through(0, first_page({active_}, other.header));
}

u64 Journal::whole_pages(u64 size) const {
  return (size + options_.page_size - 1) / options_.page_size * options_.page_size;
}

}  // namespace sunbook
