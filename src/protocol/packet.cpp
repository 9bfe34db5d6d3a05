#include "protocol/packet.hpp"

#include "core/result.hpp"

namespace sunbook {

u8* write_request(u8* out, RequestHeader header, std::span<const Message> messages) {
  invariant(!messages.empty() && messages.size() <= max_messages);
  header.count = static_cast<u8>((header.count & (resumes | copied)) | messages.size());
  out = encode_at(out, header);
  for (const Message& message : messages) out = encode_at(out, message);
  return out;
}

Bytes make_request(const RequestHeader& header, std::span<const Message> messages, const TagKey& key) {
  Bytes bytes(request_size(messages.size()));
  u8* tags = write_request(bytes.data(), header, messages);
  encode_at(tags, siphash(key, {bytes.data(), tags}));
  return bytes;
}

std::optional<Response> Response::open(ByteView bytes, const TagKey& key) {
  if (bytes.size() < sizeof(ResponseHeader)) return std::nullopt;
  const Response response(bytes);
  const size_t tagged = sizeof(ResponseHeader) + response.header().count * sizeof(Record);
  if (bytes.size() != tagged + sizeof(Tag)) return std::nullopt;
  if (siphash(key, bytes.first(tagged)) != load<Tag>(bytes.data() + tagged)) return std::nullopt;
  return response;
}

SessionKeys derive_session_keys(const Secret& shared, const PublicKey& session_key, Epoch epoch,
                                NodeId sequencer) {
  std::array<u8, sizeof(u16) + sizeof sequencer> place{};
  encode_at(encode_at(place.data(), static_cast<u16>(epoch.value)), sequencer);
  const auto key_for = [&](std::string_view use) {
    return load<TagKey>(derive("sunbook v1 session", {shared, session_key, place, bytes_of(use)}).data());
  };
  return {.request = key_for("seq"), .response = key_for("out")};
}

}  // namespace sunbook
