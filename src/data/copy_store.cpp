#include "data/copy_store.hpp"

#include "core/random.hpp"

namespace sunbook {
namespace {

constexpr size_t largest_entry = entry_header_size + request_size(max_messages);

}  // namespace

size_t CopyStore::Hasher::operator()(const CopyId& id) const {
  return scramble(std::bit_cast<u64>(id) ^ seed);
}

bool CopyStore::add(const Copies& copies) {
  for (ByteView rest = copies.entries; !rest.empty();) {
    const auto entry = take_entry(rest);
    const auto request = entry ? Request::parse(entry->payload) : std::nullopt;
    if (!request) return false;
    const auto place = static_cast<u32>(added_++ % capacity_);
    if (place == ring_.size()) {
      ring_.emplace_back();
    } else if (const auto old = places_.find(CopyId::of(ring_[place].request()));
               old != places_.end() && old->second == place) {
      places_.erase(old);
    }
    ring_[place].size = static_cast<u8>(entry->payload.size());
    std::ranges::copy(entry->payload, ring_[place].bytes.begin());
    places_[CopyId::of(*request)] = place;
  }
  return true;
}

CopyStore::Outcome CopyStore::restore(const ThinFrame& frame, Bytes& entries,
                                      std::vector<SessionId>& lacking) {
  entries.resize(frame.entries.size() * largest_entry /
                 encoded_size(Reference{}));  // the most that it can yield

  jobs_.clear();
  references_.clear();
  const size_t lacking_before = lacking.size();
  u8* out = entries.data();
  for (Reader reader(frame.entries); !reader.finished();) {
    const auto entry = reader.read<ThinEntry>();
    if (!reader.ok()) return Outcome::malformed;
    const auto* reference = std::get_if<Reference>(&entry);
    if (reference == nullptr) {
      out = write_entry(out, std::get<Entry>(entry));
      continue;
    }
    const auto place = places_.find(reference->copy);
    if (place == places_.end()) {
      lacking.push_back(reference->copy.session);
      continue;
    }
    const ByteView copy = ring_[place->second].request().bytes();
    out = write_entry(out, {.stamp = reference->stamp, .kind = reference->kind, .payload = copy});
    encode_at(out - 2 * sizeof(Tag), reference->tag);
    jobs_.push_back({.key = &frame.key, .message = {out - copy.size(), out}});
    references_.push_back(*reference);
  }
  digests_.resize(jobs_.size());
  siphash_many(jobs_, digests_);
  for (size_t i = 0; i < digests_.size(); ++i) {
    if (digests_[i] != references_[i].digest) lacking.push_back(references_[i].copy.session);
  }
  if (lacking.size() != lacking_before) return Outcome::lacking;
  entries.resize(static_cast<size_t>(out - entries.data()));
  return entries.size() == frame.size ? Outcome::whole : Outcome::malformed;
}

}  // namespace sunbook
