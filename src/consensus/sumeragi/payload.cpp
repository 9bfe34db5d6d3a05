#include "consensus/sumeragi/payload.hpp"

namespace sunbook::sumeragi {

namespace {

constexpr size_t most_chunks = 4096;

constexpr size_t parts_of(size_t whole, size_t part) { return (whole + part - 1) / part; }

ByteView part_of(ByteView whole, size_t index, size_t size) {
  const ByteView rest = whole.subspan(std::min(index * size, whole.size()));
  return rest.first(std::min(size, rest.size()));
}

}  // namespace

Manifest manifest_of(ByteView payload, u64 chunk_bytes) {
  const size_t slices =
      std::max(chunk_bytes / slice_size, parts_of(parts_of(payload.size(), slice_size), most_chunks));
  Manifest made{.size = static_cast<u32>(payload.size()), .chunk_slices = static_cast<u32>(slices)};
  while (made.chunks.size() < parts_of(payload.size(), slices * slice_size))
    made.chunks.push_back(hash({part_of(payload, made.chunks.size(), slices * slice_size)}));
  return made;
}

ByteView slice_of(ByteView payload, u32 index) { return part_of(payload, index, slice_size); }

bool is_sound(const Manifest& manifest, size_t most_bytes) {
  return manifest.size > 0 && manifest.size <= most_bytes && manifest.chunk_slices > 0 &&
         manifest.chunks.size() == parts_of(manifest.size, size_t{manifest.chunk_slices} * slice_size);
}

Inflow::Inflow(const Manifest& manifest)
    : manifest_(manifest),
      bytes_(manifest.size),
      has_(parts_of(manifest.size, slice_size)),
      counts_(manifest.chunks.size()),
      missing_chunks_(manifest.chunks.size()) {}

u32 Inflow::slices_in(u32 chunk) const {
  return std::min(manifest_.chunk_slices, static_cast<u32>(has_.size()) - chunk * manifest_.chunk_slices);
}

Inflow::Arrival Inflow::add(u32 index, ByteView bytes) {
  if (index >= has_.size() || has_[index] || bytes.size() != slice_of(bytes_, index).size())
    return Arrival::useless;
  // They are sent in order, so those before it are not on their way any more.
  while (!asked_.empty() && asked_.front() <= index) asked_.pop_front();
  std::ranges::copy(bytes, &bytes_[size_t{index} * slice_size]);
  has_[index] = true;
  const u32 chunk = index / manifest_.chunk_slices;
  if (++counts_[chunk] < slices_in(chunk)) return Arrival::slice;
  if (hash({part_of(bytes_, chunk, size_t{manifest_.chunk_slices} * slice_size)}) ==
      manifest_.chunks[chunk]) {
    --missing_chunks_;
    return Arrival::chunk;
  }
  std::fill_n(has_.begin() + std::ptrdiff_t{chunk} * manifest_.chunk_slices, std::exchange(counts_[chunk], 0),
              false);
  return Arrival::false_chunk;
}

std::vector<u32> Inflow::ask(size_t window) {
  if (asked_.size() > window / 2) return {};
  if (asked_.empty() && next_ == has_.size()) next_ = 0;
  std::vector<u32> wanted;
  for (; next_ < has_.size() && asked_.size() < window; ++next_) {
    if (!has_[next_]) wanted.push_back(asked_.emplace_back(next_));
  }
  return wanted;
}

void Inflow::start_over() {
  asked_.clear();
  next_ = 0;
}

}  // namespace sunbook::sumeragi
