#include "archive/chain_archive.hpp"

#include <fmt/format.h>
#include <zstd.h>
#include "crypto/keys.hpp"

namespace sunbook {

namespace {

constexpr FileSeries::Format archive_segment_format{
    .extension = "segment", .magic = {'S', 'U', 'N', 'B', 'A', 'L', 'O', 'G'}, .version = 1};
constexpr FileSeries::Format archive_snapshot_format{
    .extension = "state", .magic = {'S', 'U', 'N', 'B', 'A', 'S', 'N', 'P'}, .version = 1};
constexpr const char* genesis_name = "genesis.bin";

Genesis genesis_in(Disk& disk) {
  if (!std::ranges::contains(disk.list(), genesis_name))
    throw InputError(disk.path_of(genesis_name) + " is missing, so this is not an archive");
  auto genesis = decode<Genesis>(disk.open(genesis_name)->read(0, size_t{1} << 20U));
  if (!genesis || !genesis->chain || find_fault(*genesis))
    throw InputError(disk.path_of(genesis_name) + ": this is not a chain's genesis of a known version");
  return std::move(*genesis);
}

Genesis genesis_in(Disk& disk, const Genesis& wanted) {
  if (!std::ranges::contains(disk.list(), genesis_name)) disk.create(genesis_name, encode(wanted));
  if (encode(genesis_in(disk)) != encode(wanted))
    throw InputError(disk.path_of(genesis_name) + ": this archive is of another chain");
  return wanted;
}

void write_packed(FileSeries& series, Height height, ByteView content) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  Bytes file = series.header(height);
  const size_t start = file.size();
  file.resize(start + ZSTD_compressBound(content.size()));
  const size_t size =
      ZSTD_compress2(context.get(), &file[start], file.size() - start, content.data(), content.size());
  invariant(ZSTD_isError(size) == 0);
  series.create(height, ByteView(file).first(start + size));
}

Bytes read_packed(const FileSeries& series, Height height, u64 most) {
  const auto file = series.open(height);
  const Bytes packed = file->read(FileSeries::header_size, std::min(file->size(), ZSTD_compressBound(most)));
  // Its codes for errors are larger than any limit.
  const u64 size = ZSTD_getFrameContentSize(packed.data(), packed.size());
  Bytes content(size <= most ? size : 0);
  if (size > most || ZSTD_decompress(content.data(), content.size(), packed.data(), packed.size()) != size)
    series.damaged(height, FileSeries::header_size, "the file is damaged");
  return content;
}

}  // namespace

ChainArchive::ChainArchive(const std::filesystem::path& directory)
    : disk_(directory, DirectoryDisk::Access::visitor),
      venue_(genesis_in(disk_)),
      segments_(disk_, archive_segment_format, id()),
      snapshots_(disk_, archive_snapshot_format, id()) {}

ChainArchive::ChainArchive(const std::filesystem::path& directory, const Genesis& genesis)
    : disk_(directory, DirectoryDisk::Access::publisher),
      venue_(genesis_in(disk_, genesis)),
      segments_(disk_, archive_segment_format, id()),
      snapshots_(disk_, archive_snapshot_format, id()) {}

std::vector<Height> ChainArchive::starts() const {
  std::vector<Height> heights = snapshots();
  const std::vector<Height> firsts = segments();
  if (firsts.empty()) return heights;
  heights.insert(heights.begin(), Height{});
  std::erase_if(heights, [&](Height height) { return height + 1 < firsts.front(); });
  return heights;
}

ArchiveSegment ChainArchive::segment(Height first) const {
  auto found = decode<ArchiveSegment>(
      read_packed(segments_, first, 2 * usual_segment_bytes + most_commit_bytes(genesis().group_count)));
  if (!found || found->commits.empty() || found->end.height + 1 != first + found->commits.size() ||
      found->end.groups.size() != genesis().group_count)
    segments_.damaged(first, FileSeries::header_size, "the segment is malformed");
  return std::move(*found);
}

Bytes ChainArchive::snapshot(Height height) const {
  return read_packed(snapshots_, height, most_snapshot_bytes(genesis()));
}
void ChainArchive::add(const ArchiveSegment& segment) {
  write_packed(segments_, segment.commits.front().decision.block.height, encode(segment));
}
void ChainArchive::add_snapshot(Height height, ByteView snapshot) {
  write_packed(snapshots_, height, snapshot);
}

void ChainArchive::remove_before(Height snapshot) {
  for (const Height height : snapshots()) {
    if (height < snapshot) snapshots_.remove(height);
  }
  for (const auto [first, next] : segments() | std::views::pairwise) {
    if (next <= snapshot + 1) segments_.remove(first);
  }
}

ArchiveReplay::ArchiveReplay(const ChainArchive& archive, Height start, ByteView snapshot)
    : archive_(archive),
      venue_(archive.genesis()),
      auditor_(venue_, {.engine = {.hash_seed = random_u64()}}),
      firsts_(archive.segments()) {
  if (start == Height{}) return;
  auto started =
      snapshot.empty() ? auditor_.start_from(archive.snapshot(start)) : auditor_.start_from(snapshot);
  if (started && height() != start) started = refuse("it is of another height");
  if (!started)
    throw Failure(fmt::format("the snapshot of height {} is refused: {}", start.value, started.error()));
}

const Commit* ArchiveReplay::step() {
  const Height next = height() + 1;
  if (next - loaded_ >= segment_.commits.size()) {
    const auto after = std::ranges::upper_bound(firsts_, next);
    if (after != firsts_.begin() && *std::prev(after) != loaded_)
      segment_ = archive_.segment(loaded_ = *std::prev(after));
    if (next - loaded_ >= segment_.commits.size()) {
      if (after == firsts_.end()) return nullptr;
      throw Failure(fmt::format("the archive lacks heights {} to {}", next.value, after->value - 1));
    }
  }
  const Commit& commit = segment_.commits[next - loaded_];
  if (const auto taken = auditor_.take(commit); !taken)
    throw Failure(fmt::format("the archive is false at height {}: {}", next.value, taken.error()));
  if (&commit == &segment_.commits.back() && encode(segment_.end) != encode(replica().tip()))
    throw Failure(fmt::format("the archive is false at height {}: a segment has another end", next.value));
  return &commit;
}

}  // namespace sunbook
