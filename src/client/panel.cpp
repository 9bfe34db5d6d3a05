#include "client/panel.hpp"

#include <map>

namespace sunbook::chain {

namespace {

constexpr size_t few_voters = 3;  // so that two are honest
constexpr size_t most_claims = 1024;

}  // namespace

Panel::Panel(const Secret& secret, std::span<const Endpoint> endpoints) {
  const PublicKey key = exchange_public_key(secret);
  for (const Endpoint& endpoint : endpoints) {
    if (endpoint.role != Role::voter || endpoint.seat.value >= seats) continue;
    const SessionKeys keys =
        derive_voter_keys(shared_secret(secret, endpoint.exchange_key).value_or(secret), key, endpoint.node);
    members_.push_back({.endpoint = endpoint, .keys = keys, .digest_key = digest_key(keys)});
  }
}

void Panel::ask(Inquiry inquiry, HomeId home, Reach reach, Outbox& outbox, Time now) {
  std::vector<const Member*> asked;
  for (const Member& one : members_) {
    if (reach == Reach::all || one.endpoint.home == home) asked.push_back(&one);
  }
  const auto is_live = [&](const Member* one) { return one->last && one->answered_at + subscription > now; };
  if (reach == Reach::few && std::cmp_greater_equal(std::ranges::count_if(asked, is_live), few_voters)) {
    std::ranges::sort(asked, {}, [](const Member* one) {
      return std::tuple(~one->answered, one->answered_at, one->endpoint.node);
    });
    asked.resize(few_voters);
  }
  // By the clock, so that it is above an earlier client's.
  inquiry.number = number_ = std::max(number_ + 1, now.value);
  for (const Member* one : asked)
    encode_at(outbox.add(one->endpoint.address, one->keys.request, encoded_size(inquiry)), inquiry);
  at_odds_ = false;
}

bool Panel::receive(ByteView datagram, SessionId session, Time now) {
  Reader reader(datagram);
  if (reader.read<SessionId>() != session) return false;
  const auto member =
      std::ranges::find(members_, reader.read<NodeId>(), [](const Member& one) { return one.endpoint.node; });
  auto heard =
      member != members_.end() ? open_tagged<Attestation>(datagram, member->keys.response) : std::nullopt;
  if (!heard) return false;
  if (heard->number > member->answered && heard->number <= number_) {
    member->answered = heard->number;
    member->answered_at = now;
  }
  if (member->unchecked.size() < most_claims && heard->first <= heard->next)
    member->unchecked.push_back(
        {.first = heard->first, .next = heard->next, .packet = heard->packet, .digest = heard->digest});
  if (!heard->records.empty()) {
    member->fetched_from = heard->first;
    member->fetched = std::exchange(heard->records, {});
  }
  if (!heard->keys.empty()) member->offered = std::exchange(heard->keys, {});
  if (!member->last ||
      std::pair(heard->time, heard->next) >= std::pair(member->last->time, member->last->next) ||
      heard->number > member->last->number)
    member->last = std::move(heard);
  return true;
}

// A claim's first records may be final and gone by now, so the last few of those are kept for it.
void Panel::check_claims(Member& member, const RecordStream& records) {
  for (auto claim = member.unchecked.begin(); claim != member.unchecked.end();) {
    member.vouched = std::max(member.vouched, records.first_unfinal());
    if (claim->next > records.end()) {
      ++claim;
      continue;
    }
    bool holds = claim->next <= member.vouched;
    if (!holds && claim->first <= member.vouched && claim->first >= records.first_kept()) {
      scratch_.clear();
      for (RecordSeq number = claim->first; number < claim->next; ++number)
        scratch_.push_back(records.at(number));
      holds = siphash(member.digest_key, {reinterpret_cast<const u8*>(scratch_.data()),
                                          scratch_.size() * sizeof(Record)}) == claim->digest;
    }
    if (holds) member.vouched = std::max(member.vouched, claim->next);
    if (holds && member.matched.size() < most_claims) member.matched.push_back(*claim);
    at_odds_ = at_odds_ || !holds;
    claim = member.unchecked.erase(claim);
  }
}

bool Panel::impose_fetched(RecordStream& records) {
  const RecordSeq number = records.first_unfinal();
  const auto record_of = [&](const Member& one) {
    return number >= one.fetched_from && number - one.fetched_from < one.fetched.size()
               ? &one.fetched[number - one.fetched_from]
               : nullptr;
  };
  for (const Member& one : members_) {
    const Record* record = record_of(one);
    if (record == nullptr) continue;
    const auto agrees = [&](const Member& other) {
      return other.endpoint.seat != one.endpoint.seat && record_of(other) != nullptr &&
             *record_of(other) == *record;
    };
    if (std::ranges::none_of(members_, agrees)) continue;
    records.impose(*record);
    return true;
  }
  return false;
}

PacketSeq Panel::weigh(RecordStream& records) {
  while (impose_fetched(records)) {
  }
  const bool revised = std::exchange(revision_, records.revision()) != records.revision();
  for (Member& one : members_) {
    if (revised) one.vouched = {};
    check_claims(one, records);
  }
  const RecordSeq next = second_highest([](const Member& one) { return std::optional(one.vouched); });
  if (next > records.first_unfinal()) records.vouch(next);
  // A packet counts as final only with all its records.
  for (Member& one : members_) {
    std::erase_if(one.matched, [&](const Claim& claim) {
      if (claim.next <= records.first_unfinal()) one.packet = std::max(one.packet, claim.packet);
      return claim.next <= records.first_unfinal();
    });
  }
  return second_highest([](const Member& one) { return std::optional(one.packet); });
}

const Attestation* Panel::seconded(const std::function<Bytes(const Attestation&)>& respect,
                                   Time since) const {
  const auto counts = [&](const Member& one) { return one.last && one.last->number >= since.value; };
  for (const Member& one : members_) {
    const auto agrees = [&](const Member& other) {
      return counts(other) && other.endpoint.seat != one.endpoint.seat &&
             respect(*other.last) == respect(*one.last);
    };
    if (counts(one) && std::ranges::any_of(members_, agrees)) return &*one.last;
  }
  return nullptr;
}

std::vector<EpochKeys> Panel::agreed_keys() const {
  std::map<Epoch, EpochKeys> all;
  for (const Member& one : members_) {
    for (const EpochKeys& keys : one.offered) {
      const auto agrees = [&](const Member& other) {
        return other.endpoint.seat != one.endpoint.seat && std::ranges::contains(other.offered, keys);
      };
      if (std::ranges::none_of(members_, agrees)) continue;
      EpochKeys& known = all.try_emplace(keys.epoch, keys).first->second;
      known.anchored = std::max(known.anchored, keys.anchored);
    }
  }
  return {std::from_range, all | std::views::values};
}

}  // namespace sunbook::chain
