// A session on a chain: committee tags, final marks from voters, new anchors, and the forced path.
#include "client/session.hpp"

namespace sunbook {

namespace {

using chain::Attestation;
using Reach = chain::Panel::Reach;

constexpr Duration ask_period = seconds(1);
constexpr Duration disclose_period = seconds(10);
constexpr Duration most_doubt = millis(250);
constexpr u64 forced_at_a_time = 8;
constexpr Duration force_period = millis(100);  // within the rate of forced packets

}  // namespace

Session::Chained::Chained(const SessionSetup& setup)
    : panel(setup.secret, setup.endpoints),
      tagger(setup.chain->genesis(), setup.secret),
      key(chain::session_signing_key(*setup.chain, setup.secret)) {}

bool Session::is_owed_records() const {
  return chained_ && chained_->panel.agreed(&Attestation::next) > records_.first_unfinal();
}

// False for a response that goes no further. What would end the session or lose records, only voters can say.
bool Session::screen(const Response& response, size_t sender, Time now) {
  const ResponseHeader header = response.header();
  if (chained_->distrusted.has(route_.contacts()[sender].answerable) || header.kind == ResponseKind::closed ||
      header.kind == ResponseKind::history_gone)
    return false;
  if (header.epoch != static_cast<u16>(route_.epoch().value) || header.tenure < tenure_) return true;
  if ((header.kind == ResponseKind::interval || header.kind == ResponseKind::stale) &&
      (sender == route_.sequencer || header.tenure > tenure_)) {
    // An answer that was slow on its way only makes the epoch seem younger.
    const Time began = now - Duration{header.record.value};
    chained_->epoch_began =
        header.kind == ResponseKind::stale ? began : std::min(began, chained_->epoch_began.value_or(never));
  }
  if (header.kind == ResponseKind::status && !attached_ && polls_.is_open(header.poll))
    chained_->heard_packet = header.packet;
  return true;
}

// An earlier client's last packets must be final first. A sequencer that never says so cannot keep this one
// out.
void Session::attach_by_panel(Time now) {
  Chained& own = *chained_;
  const Attestation* agreed = own.panel.seconded(
      [](const Attestation& one) { return encode(std::array{one.packet.value, one.next.value}); },
      own.started);
  if (agreed == nullptr || agreed->packet == PacketSeq{} ||
      (own.heard_packet != agreed->packet && now < own.started + setup_.force_after))
    return;
  start_at(agreed->packet, agreed->next);
  records_.ends_at(agreed->next);
  paused_ = !own.heard_packet;
  poll_pending_ = false;
  patience_ = polls_.least_patience();
  own.ask_at = now;
}

void Session::hear_panel(Time now) {
  Chained& own = *chained_;
  const chain::Panel& panel = own.panel;
  if (!own.tagger.knows(route_.epoch())) keep_keys(now);
  if (!attached_) attach_by_panel(now);
  if (attached_) {
    const auto before = std::pair(first_, records_.first_unfinal());
    if (const RecordSeq oldest = panel.agreed(&Attestation::oldest); oldest > records_.first_unfinal()) {
      records_.new_tenure();
      records_.skip_to(oldest);
    }
    const PacketSeq first_unfinal = own.panel.weigh(records_);
    if (first_unfinal > sealed_) ended_ = "another client is using the session";
    drop_final_packets(std::min(first_unfinal, sealed_));
    accepted_ = std::max(accepted_, first_);
    next_to_send_ = std::max(next_to_send_, first_);
    if (before != std::pair(first_, records_.first_unfinal())) {
      made_progress(now);
      own.waits_since = never;
      // A packet that got in by itself shows that the sequencer listens again.
      if (before.first != first_)
        own.force_at = first_ <= own.forced_until ? std::min(own.force_at, now + force_period) : never;
    }
  }
  if (panel.agreed(&Attestation::closed) != 0 && ended_.empty() && !(attached_ && is_owed_records()))
    ended_ = "the session was closed";
}

void Session::ask(chain::Inquiry inquiry, Reach reach, Time now) {
  inquiry.session = setup_.id;
  inquiry.group = setup_.group;
  inquiry.first = attached_ ? records_.first_unfinal() : RecordSeq{};
  chained_->panel.ask(std::move(inquiry), route_.contacts()[route_.sequencer].endpoint.home, reach, outbox_,
                      now);
}

void Session::submit_item(chain::SignerKind kind, const chain::Action& action, Time now) {
  Chained& own = *chained_;
  own.nonce = std::max(own.nonce + 1, now.value);
  const chain::ItemBody body{.signer = {.kind = kind, .group = setup_.group, .id = setup_.id.value},
                             .nonce = own.nonce,
                             .max_fee = setup_.max_fee,
                             .action = chain::encode_action(action)};
  ask({.item = chain::sign_item(*setup_.chain, own.key, body)}, Reach::few, now);
}

// It gives anchors for each epoch as soon as that is offered, so that the session and its orders live on.
void Session::keep_keys(Time now) {
  Chained& own = *chained_;
  const Epoch current = own.panel.agreed(&Attestation::epoch);
  own.tagger.forget_before(std::min(current, route_.epoch()));
  chain::Extend extend{.of = {setup_.group, setup_.id}};
  for (const chain::EpochKeys& keys : own.panel.agreed_keys()) {
    if (keys.epoch < current) continue;
    const chain::Anchors anchors = own.tagger.learn(keys);
    if (keys.anchored == 0 && keys.epoch > current && extend.anchors.size() < chain::most_anchored_epochs)
      extend.anchors.push_back(anchors);
  }
  if (extend.anchors.empty() || now < own.extend_at || !ended_.empty()) return;
  submit_item(chain::SignerKind::session, extend, now);
  own.keys_at = own.ask_at = now + ask_period / 2;
  own.extend_at = now + ask_period;
}

// Any sequencing node can claim a later tenure or announce a move, and so lead the session astray once.
void Session::correct_route(Time now) {
  Chained& own = *chained_;
  const auto place_of = [](const Attestation& one) {
    return encode(std::array{one.epoch.value, one.term.tenure.value, u32{one.term.sequencer.value}});
  };
  const Attestation* agreed = own.panel.seconded(place_of, now - setup_.force_after);
  if (agreed == nullptr || agreed->term.tenure == Tenure{}) return;
  const auto contact = [&] { return route_.contacts()[route_.sequencer]; };
  if (agreed->epoch == route_.epoch() && agreed->term.tenure == tenure_ &&
      agreed->term.sequencer == contact().endpoint.node)
    return;
  if (route_.epoch() > agreed->epoch || (route_.epoch() < agreed->epoch && route_.move_at() != never)) {
    own.distrusted.add(route_.guide());
  } else if (route_.epoch() == agreed->epoch && tenure_ >= agreed->term.tenure) {
    own.distrusted.add(contact().answerable);
  }
  if (agreed->epoch != route_.epoch()) own.epoch_began.reset();
  route_.return_to(agreed->epoch, agreed->term.sequencer);
  own.distrusted.remove(contact().answerable);
  in_window_ = false;
  begin_tenure(agreed->term.tenure, now);
}

// Only while the log goes on, since otherwise nobody is being served.
void Session::force(Time now) {
  Chained& own = *chained_;
  const Time log_time = own.panel.agreed(&Attestation::time);
  const bool is_first = first_ >= own.forced_until || own.forced_until == PacketSeq{};
  own.force_at = now + force_period;
  // One that the sequencer says it has is most likely only late, and forcing it would slow a busy venue
  // further.
  if (is_first && log_time < own.log_time + setup_.force_after * (accepted_ > first_ ? 4 : 1)) return;
  correct_route(now);
  if (submitted_ == 0) return;
  own.forced_until = first_ + std::min<u64>(packets_.size(), forced_at_a_time);
  sealed_ = std::max(sealed_, own.forced_until);
  for (PacketSeq number = first_; number < own.forced_until; ++number, ++own.forced) {
    const Packet& packet = packets_[number - first_];
    chain::Force item{Bytes(request_size(packet.count))};
    write_request(item.packet.data(), {.session = setup_.id, .number = number},
                  std::span(packet.messages).first(packet.count));
    submit_item(chain::SignerKind::forced, item, now);
  }
  own.force_at = now + setup_.force_after;
}

Time Session::tick_chain(Time now) {
  Chained& own = *chained_;
  own.started = std::min(own.started, now);
  if (!ended_.empty() && !is_owed_records()) return never;
  if (!attached_) attach_by_panel(now);

  const bool waits = !attached_ || !can_tag() || first_ < sealed_ ||
                     records_.end() > records_.first_unfinal() || is_owed_records();
  if (!waits) own.waits_since = never;
  if (waits && own.waits_since == never) {
    own.waits_since = now;
    own.doubt = polls_.least_patience() * (attached_ ? 3 : 1);
  }
  const auto doubt_at = [&] {
    return waits ? own.waits_since + (own.panel.is_at_odds() ? own.doubt / 4 : own.doubt) : never;
  };
  if (now >= doubt_at()) {
    ask({.wants_records = 1, .wants_keys = static_cast<u8>(!own.tagger.knows(route_.epoch()))},
        own.doubt >= most_doubt ? Reach::all : Reach::home, now);
    own.waits_since = now;
    own.doubt = std::max(own.doubt, std::min(own.doubt * 2, most_doubt));
  }

  if (now >= own.ask_at) {
    own.ask_at = now + ask_period;
    chain::Inquiry inquiry{.wants_keys = static_cast<u8>(now >= own.keys_at)};
    if (inquiry.wants_keys != 0) own.keys_at = now + std::min(seconds(60), seconds(own.tagger.length()) / 16);
    const auto [epoch, interval] =
        own.panel.agreed([](const Attestation& one) { return std::pair(one.epoch, one.interval); });
    if (now >= own.disclose_at && own.tagger.knows(epoch)) {
      own.disclose_at = now + disclose_period;
      const Seat seat = route_.contacts()[route_.sequencer].endpoint.seat;
      const u32 index = chain::disclosable(std::min(interval, own.tagger.length()));
      inquiry.disclosure = {.group = setup_.group,
                            .session = setup_.id,
                            .epoch = epoch,
                            .sequencer = seat,
                            .index = index,
                            .link = own.tagger.link({epoch, seat}, index)};
    }
    ask(inquiry, inquiry.disclosure ? Reach::home : Reach::few, now);
    keep_keys(now);
  }

  if (!attached_ || packets_.empty()) own.force_at = never;
  if (attached_ && !packets_.empty() && own.force_at == never) {
    own.force_at = now + setup_.force_after;
    own.log_time = own.panel.agreed(&Attestation::time);
    own.forced_until = {};
  }
  if (now >= own.force_at) force(now);
  return std::min({own.ask_at, doubt_at(), own.force_at, attached_ ? never : now + polls_.least_patience()});
}

void Session::send_chained(const Address& to, const TagKey& key, bool is_copy, PacketSeq number, u8 flags,
                           Time now) {
  Chained& own = *chained_;
  const Packet& packet = packets_[number - first_];
  const u32 interval = in_window_ ? 1 : chain::interval_at(now - *own.epoch_began, own.tagger.length());
  RequestHeader header = header_for(number, flags);
  header.interval = static_cast<u8>(interval);
  const size_t size = request_size(packet.count);
  u8* start = outbox_.add_whole(to, size);
  u8* tags = write_request(start, header, std::span(packet.messages).first(packet.count));
  const chain::KeyId id{route_.epoch(), route_.contacts()[route_.sequencer].endpoint.seat};
  encode_at(encode_at(tags, u64{interval}), siphash(own.tagger.key(id, interval), {start, tags}));
  encode_at(tags, siphash(key, {start, is_copy ? tags : start + size}));
}

}  // namespace sunbook
