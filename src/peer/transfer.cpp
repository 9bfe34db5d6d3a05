#include "peer/transfer.hpp"

namespace sunbook {
namespace {

// A source that sends less than a megabyte a second is only keeping the download from a better one.
constexpr Duration slowest_byte = micros(1);

// One peer can have about 250 MB a second, and a few thousand downloads.
constexpr Duration byte_cost{2};
constexpr Duration fetch_cost = micros(200);
constexpr Duration fetch_burst = millis(200);
constexpr Duration upload_lifetime = seconds(5);
constexpr Duration far_burst_interval = millis(5);

}  // namespace

void Download::receive(NodeId from, const Piece& piece, Time now) {
  if (from != terms_.source || piece.request != request_ || done()) return;
  if (piece.size == 0 || piece.size > terms_.most_bytes || (size_ != 0 && piece.size != size_) ||
      piece.offset > piece.size || piece.bytes.size() > piece.size - piece.offset) {
    failed_ = true;
    return;
  }
  size_ = piece.size;
  bytes_.add(piece.offset, piece.bytes);
  heard_ = now;
}

Time Download::tick(const PeerContext& context, Time now) {
  const u64 held = bytes_.prefix().size();
  failed_ = failed_ || (!done() && now > std::min(heard_, started_ + slowest_byte * held) + terms_.patience);
  if (done() || failed_) return never;
  if (terms_.far) return ask_ahead(context, now);
  if (held < asked_to_ && now < ask_again_) return ask_again_;
  // A burst that came whole doubles the next, and one that did not halves it.
  slices_ = static_cast<u16>(
      std::clamp<int>(held >= asked_to_ ? slices_ * 2 : slices_ / 2, least_slices, max_burst_slices));
  context.sender.send(terms_.source,
                      Fetch{.request = request_, .item = terms_.item, .offset = held, .slices = slices_});
  asked_to_ = held + slices_ * max_slice;
  return ask_again_ = now + std::max(context.timing.retry(), millis(2));
}

Time Download::ask_ahead(const PeerContext& context, Time now) {
  const u64 held = bytes_.prefix().size();
  if (now >= ask_again_) asked_to_ = held;
  if (asked_to_ > held && asked_to_ >= std::min(size_, held + most_in_flight)) return ask_again_;
  if (now < next_burst_) return next_burst_;
  context.sender.send(
      terms_.source,
      Fetch{.request = request_, .item = terms_.item, .offset = asked_to_, .slices = max_burst_slices});
  asked_to_ += max_burst_slices * max_slice;
  ask_again_ = now + far_round_trip;
  return next_burst_ = now + far_burst_interval;
}

bool Uploads::receive(NodeId from, const Fetch& fetch, Time now) {
  Upload& upload = uploads_[{from, fetch.item.index()}];
  const bool being_made = upload.request != 0 && !upload.blob;
  if (fetch.request == 0 || !throttles_[from].admit(now, fetch_cost, fetch_burst)) {
    context_.drops.count(Drop::flood);
  } else if (being_made) {
    return false;
  } else if (fetch.request == upload.request) {
    upload.used = now;
    send_burst(from, fetch, *upload.blob, now);
  } else if (fetch.offset > 0) {
    send_burst(from, fetch, {}, now);
  } else {
    upload = {.request = fetch.request};
    return true;
  }
  return false;
}

void Uploads::supply(NodeId to, const Fetch& fetch, Blob blob, Time now) {
  throttles_[to].charge(now, byte_cost * blob->size());
  send_burst(to, fetch, *blob, now);
  uploads_[{to, fetch.item.index()}] = {.request = fetch.request, .blob = std::move(blob), .used = now};
}

void Uploads::send_burst(NodeId to, const Fetch& fetch, ByteView blob, Time now) {
  if (blob.empty()) context_.sender.send(to, Piece{.request = fetch.request});
  u64 offset = fetch.offset;
  for (u16 left = std::min(fetch.slices, max_burst_slices); left > 0 && offset < blob.size();
       --left, offset += max_slice) {
    const ByteView slice = blob.subspan(offset, std::min(max_slice, blob.size() - offset));
    context_.sender.send(
        to, Piece{.request = fetch.request, .size = blob.size(), .offset = offset, .bytes = slice});
    throttles_[to].charge(now, byte_cost * slice.size());
  }
}

void Uploads::drop_idle(Time now) {
  std::erase_if(uploads_, [&](const auto& entry) {
    return entry.second.blob && now > entry.second.used + upload_lifetime;
  });
}

}  // namespace sunbook
