// A sequencer's and a voter's ends of the data tier, with nothing between them.
#pragma once

#include "data/copy_store.hpp"
#include "data/referrer.hpp"
#include "support/venue.hpp"

namespace sunbook::test {

struct DataTier {
  // Logs a packet, and returns the copy that a data node would pass on.
  Bytes log(SessionId session, u64 number, size_t messages, u8 flags = copied) {
    const std::vector<Message> body(messages, Message::cancel({static_cast<u32>(number)}));
    const RequestHeader header{.session = session, .count = flags, .number = {number}};
    entries.append_range(entry_of(make_request(header, body, TagKey{1})));
    return entry_of(make_request(header, body, TagKey{2}));
  }

  Bytes entry_of(ByteView payload, EntryKind kind = EntryKind::packet) {
    Bytes bytes(entry_header_size + payload.size());
    now = now + micros(1);
    write_entry(bytes.data(), {.stamp = now, .kind = kind, .payload = payload});
    return bytes;
  }

  // What has been logged since the last call, each as an encoded ThinFrame.
  std::vector<Bytes> frames() {
    std::vector<Bytes> all;
    StreamPosition at;
    for (ByteView rest = entries; !rest.empty();) {
      const ThinFrame frame = referrer.thin(at, rest);
      at.offset += frame.size;
      Bytes& bytes = all.emplace_back(sizeof frame + frame.entries.size());
      bytes.resize(static_cast<size_t>(encode_at(bytes.data(), frame) - bytes.data()));
    }
    entries.clear();
    return all;
  }

  Venue venue = make_venue({.sessions = 16});
  Membership membership{.venue = venue, .keys = keys_of({0}, cheap_signatures())};
  Referrer referrer{membership};
  Time now = start_time;
  Bytes entries;
};

}  // namespace sunbook::test
