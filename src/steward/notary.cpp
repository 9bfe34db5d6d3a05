#include "steward/notary.hpp"

#include "crypto/hash_chain.hpp"

namespace sunbook::chain {

namespace {

constexpr u64 most_digested = 8192;  // records in one attestation
constexpr Duration inquiry_cost = millis(2);
constexpr Duration record_cost = micros(1);
constexpr Duration item_cost = millis(5);
constexpr Duration inquiry_burst = millis(200);
constexpr Duration step_cost = micros(2);  // of a disclosure's chain; ten times what it takes

}  // namespace

std::vector<EpochKeys> offered_keys(const Venue& venue, const Replica& replica, const SessionKey& session) {
  const Tip& tip = replica.tip();
  const State& state = replica.chain()->state();
  std::vector<EpochKeys> offered;
  for (const Epoch epoch :
       keyed_epochs(tip.schedule(venue), tip.epoch, tip.time()) | std::views::take(most_anchored_epochs)) {
    if (const auto keys = state.keys_of(epoch))
      offered.push_back({.epoch = epoch,
                         .anchored = static_cast<u8>(state.anchorings.find({session, epoch}) != nullptr),
                         .of = *keys});
  }
  return offered;
}

u32 final_interval(const Venue& venue, const Tip& tip, GroupId group) {
  return interval_at(tip.of(group).time - tip.schedule(venue).began(), chain_length(venue.genesis()));
}

std::optional<Item> Notary::receive(const Replica& replica, ByteView datagram, const Address& from,
                                    Time now) {
  const State& state = replica.chain()->state();
  Reader reader(datagram);
  const auto id = reader.read<SessionId>();
  const auto group = reader.read<GroupId>();
  const SlotKey slot{group, id.value & (venue_.limits().sessions - 1)};
  if (const SessionId* holder = state.slots.find(slot); holder == nullptr || *holder != id)
    return std::nullopt;
  Client& client = clients_[slot];
  if (client.session != id) {
    outbox_.flush();  // it may point at the old keys
    const PublicKey& key = state.sessions.find({group, id})->terms.key;
    client = {.session = id, .keys = derive_voter_keys(shared_secret(exchange_, key).value(), key, self_)};
    client.digest_key = digest_key(client.keys);
  }
  auto inquiry = open_tagged<Inquiry>(datagram, client.keys.request);
  if (!inquiry || !client.work.admit(now, inquiry_cost, inquiry_burst)) return std::nullopt;
  // An earlier one may be a replay from anywhere, so it gets no answer. Its item is safe either way.
  if (inquiry->number > client.number) {
    client.number = inquiry->number;
    client.address = from;
    client.until = now + subscription;
    client.next = inquiry->first;
    subscribed_.insert(slot);
    if (inquiry->disclosure && inquiry->disclosure->group == group)
      take(state, client, *inquiry->disclosure, now);
    send(replica, group, client, inquiry->wants_records != 0, inquiry->wants_keys != 0);
    client.work.charge(now, record_cost * (records_.size() / sizeof(Record)));
  }
  if (inquiry->item) client.work.charge(now, item_cost);
  const auto is_own = [&](const Signer& signer) {
    return signer.group == group && signer.id == id.value &&
           (signer.kind == SignerKind::session || signer.kind == SignerKind::forced);
  };
  return inquiry->item && is_own(inquiry->item->body.signer) ? std::move(inquiry->item) : std::nullopt;
}

void Notary::take(const State& state, Client& client, const Disclosure& disclosure, Time now) const {
  const Anchoring* anchoring = state.anchorings.find({{disclosure.group, client.session}, disclosure.epoch});
  if (anchoring == nullptr || disclosure.session != client.session || disclosure.sequencer.value >= seats ||
      disclosure.index > chain_length(venue_.genesis()))
    return;
  Disclosure known{.link = anchoring->anchors[disclosure.sequencer.value]};
  if (client.disclosure && client.disclosure->epoch == disclosure.epoch &&
      client.disclosure->sequencer == disclosure.sequencer)
    known = *client.disclosure;
  if (disclosure.index <= known.index) return;
  client.work.charge(now, step_cost * (disclosure.index - known.index));
  if (hash_back(disclosure.link, disclosure.index - known.index) == known.link)
    client.disclosure = disclosure;
}

std::optional<Disclosure> Notary::disclosed(const AnchorKey& key, Seat sequencer) const {
  const auto client = clients_.find({key.of.group, key.of.session.value & (venue_.limits().sessions - 1)});
  const auto last = client != clients_.end() ? client->second.disclosure : std::nullopt;
  return last && last->session == key.of.session && last->epoch == key.epoch && last->sequencer == sequencer
             ? last
             : std::nullopt;
}

void Notary::send(const Replica& replica, GroupId group, Client& client, bool with_records, bool with_keys) {
  const Tip& tip = replica.tip();
  const History& history = replica.of(group).history();
  const History::Span kept = history.span(client.session);
  const SessionRow row = replica.of(group).machine().session_in_slot_of(client.session);
  const bool installed = row.id == client.session;
  const Session* session = replica.chain()->state().sessions.find({group, client.session});
  const RecordSeq first =
      client.next == RecordSeq{} ? kept.next : std::clamp(client.next, kept.first, kept.next);
  const RecordSeq next = std::min(kept.next, first + most_digested);
  records_.resize((next - first) * sizeof(Record));
  if (next > first) history.copy(client.session, first, next - first, records_.data());

  Attestation attestation{
      .session = client.session,
      .voter = self_,
      .number = client.number,
      .epoch = tip.epoch,
      .term = tip.of(group).term,
      .time = tip.time(),
      .interval = final_interval(venue_, tip, group),
      .closed = static_cast<u8>(session == nullptr || session->standing == Standing::ended ||
                                (installed && row.open == 0)),
      .packet = installed && next == kept.next ? row.next_packet : PacketSeq{},
      .oldest = kept.first,
      .first = first,
      .next = next,
      .digest = siphash(client.digest_key, records_)};
  for (size_t i = 0; with_records && i < std::min<u64>(next - first, most_attested_records); ++i)
    attestation.records.push_back(load<Record>(&records_[i * sizeof(Record)]));
  if (with_keys) attestation.keys = offered_keys(venue_, replica, {group, client.session});
  encode_at(outbox_.add(client.address, client.keys.response, encoded_size(attestation)), attestation);
  client.next = std::max(client.next, next);
  client.packet = attestation.packet;
  is_owed_ = is_owed_ || next < kept.next;
}

void Notary::tell_subscribers(const Replica& replica, Time now) {
  std::erase_if(subscribed_, [&](const SlotKey& slot) {
    Client& client = clients_.at(slot);
    const SessionRow row = replica.of(slot.group).machine().session_in_slot_of(client.session);
    if (row.id == client.session && (row.next_record > client.next ||
                                     (row.next_packet != client.packet && row.next_record == client.next)))
      send(replica, slot.group, client, false, false);
    return now > client.until;
  });
}

bool Notary::attest(const Replica& replica, Time now) {
  const bool has_moved = std::exchange(attested_, replica.tip().height) != replica.tip().height;
  if (std::exchange(is_owed_, false) || has_moved) tell_subscribers(replica, now);
  outbox_.flush();
  return is_owed_;
}

}  // namespace sunbook::chain
