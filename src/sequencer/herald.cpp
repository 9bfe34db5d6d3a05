#include "sequencer/herald.hpp"

namespace sunbook {
namespace {

constexpr std::array reminders{seconds(3600), seconds(600), seconds(60),
                               seconds(10),   seconds(1),   millis(400)};
constexpr u32 slots_at_a_time = 32;
// Anyone can replay a packet from any address, and a notice is several times its size.
constexpr Duration redirect_cost = millis(20);
constexpr Duration redirect_burst = millis(40);

}  // namespace

Herald::Body Herald::body_of(Notice notice, const Crew& crew) {
  const Venue& venue = membership_.venue;
  notice.home = venue.genesis().homes[crew.home.value];
  notice.endpoints = std::move(endpoints_);
  notice.endpoints.clear();
  for (const Role role : {Role::sequencer, Role::standby, Role::data}) {
    for (NodeId node; node.value < max_nodes; ++node.value) {
      if (venue.has_role(node, role) && venue.node(node).group == membership_.group() &&
          (crew.members.has(node) || venue.is_data_node_of(crew.home, node)))
        notice.endpoints.push_back(
            endpoint_of(node, venue.node(node), membership_.addresses_of(node).orders));
    }
  }
  if (venue.genesis().chain) {
    const auto turn = [&](const Endpoint& one) {
      return std::pair(one.role, chain::turns_before(one.seat, notice.epoch));
    };
    std::ranges::sort(notice.endpoints, {}, turn);
  }
  Body body((encoded_size(notice) + sizeof(Record) - 1) / sizeof(Record) * sizeof(Record));
  encode_at(body.data(), notice);
  endpoints_ = std::move(notice.endpoints);
  return body;
}

void Herald::review(const Tip& tip, Time now) {
  const Schedule schedule = tip.schedule(membership_.venue);
  const Move move = schedule.next_move(tip.time());
  const bool firm = tip.plan.go.has_value();
  const auto stage = static_cast<size_t>(
      std::ranges::count_if(reminders, [&](Duration lead) { return now + lead >= move.at; }));
  review_at_ = now + idle_block_interval;
  if (move == move_ && firm == firm_ && stage == stage_) return;

  move_ = move;
  firm_ = firm;
  stage_ = stage;
  const auto date_at = [&](Time time) { return date_of(time - schedule.leap_at(time)); };
  body_ = body_of({.epoch = move.epoch,
                   .at = move.at,
                   .firm = static_cast<u8>(firm),
                   .held = static_cast<u8>(schedule.is_late(move)),
                   .skips = static_cast<u8>(move.epoch != tip.epoch + 1),
                   .new_date = static_cast<u8>(date_at(move.at) != date_at(move.at - Duration{1}))},
                  move.crew);
  ++number_;
  next_slot_ = 0;
}

Time Herald::tick(const Tip& tip, Time now) {
  if (now >= review_at_) review(tip, now);
  if (next_slot_ >= state_.session_slots_used) return review_at_;
  for (const u32 end = std::min(next_slot_ + slots_at_a_time, state_.session_slots_used); next_slot_ < end;
       ++next_slot_) {
    if (SessionLink& link = responder_.link_at(next_slot_); link.address.known()) greet(link, now);
  }
  responder_.flush();
  return now;
}

void Herald::tell(SessionLink& link, Time now) {
  link.noticed = number_;
  responder_.tell(link, {body_.data(), body_.size()}, move_.at - now);
}

void Herald::redirect(SessionLink& link, const Address& from, Epoch epoch, const Crew& crew, Time now) {
  responder_.answer(link, from, {.kind = ResponseKind::wrong_epoch, .record = {epoch.value}});
  if (!link.redirects.admit(now, redirect_cost, redirect_burst)) return;
  const Body body = body_of({.epoch = epoch, .at = now, .firm = 1}, crew);
  responder_.redirect(link, from, {body.data(), body.size()}, {});
}

}  // namespace sunbook
