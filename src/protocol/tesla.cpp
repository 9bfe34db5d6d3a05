#include "protocol/tesla.hpp"

#include "crypto/hash_chain.hpp"

namespace sunbook::chain {

Hash chain_head(const Secret& shared, const PublicKey& session_key, Epoch epoch, Seat sequencer) {
  return derive("sunbook v1 committee chain", {shared, session_key, encode(epoch), encode(sequencer)});
}

TagKey committee_tag_key(const Hash& link) {
  return load<TagKey>(derive("sunbook v1 committee tag", {link}).data());
}

ByteView covered_bytes(const Request& request, u32 interval, RequestBuffer& buffer) {
  std::ranges::copy(request.bytes(), buffer.begin());
  encode_at(&buffer[request.tagged().size()], u64{interval});
  return ByteView(buffer).first(request.bytes().size());
}

Secret canonical(Secret secret) {
  secret.front() &= 0xf8U;
  secret.back() = static_cast<u8>((secret.back() & 0x7fU) | 0x40U);
  return secret;
}

bool is_secret_of(const Secret& secret, const PublicKey& committee_key) {
  return canonical(secret) == secret && exchange_public_key(secret) == committee_key;
}

std::optional<bool> has_good_tag(const Request& request, u32 interval, u32 length,
                                 const Disclosure& disclosure) {
  const u32 named = named_interval(request.header().interval, interval);
  if (!is_accepted(named, interval, length)) return false;
  if (disclosure.index < named) return std::nullopt;
  return siphash(committee_tag_key(hash_back(disclosure.link, disclosure.index - named)), request.tagged()) ==
         request.committee_tag();
}

}  // namespace sunbook::chain
