#include "epoch/go.hpp"

namespace sunbook {
namespace {

bool counts(const SignedReady& one, const Move& move, const Leads& leads, Time time) {
  const auto fresh = [&](Time then) { return std::max(time - then, then - time) <= leads.fresh; };
  return one.ready.move == move && move.crew.members.has(one.node) && fresh(one.ready.time) &&
         fresh(one.ready.followed);
}

}  // namespace

Result<> check_go(const Venue& venue, const Schedule& schedule, Time time, const Go& go) {
  const Move& move = go.move;
  if (move != schedule.next_move(time) || time + schedule.leads().go < move.at)
    return refuse("a go is not for the move that is due");

  NodeSet ready;
  std::optional<NodeId> previous;
  for (const SignedReady& one : go.readies) {
    if (one.node <= std::exchange(previous, one.node) || !counts(one, move, schedule.leads(), time))
      return refuse("a go has a ready that is stale or out of place");
    ready.add(one.node);
  }

  struct Count {
    size_t members = 0;
    size_t ready = 0;
  };

  std::array<Count, max_groups> sequencers;
  for (const NodeId member : move.crew.members.list()) {
    const bool votes = venue.has_role(member, Role::voter);
    // Or one winner of an election could hold every handoff.
    const bool is_excused = schedule.is_proven(member) || (votes && move.crew.protocol == Protocol::npos);
    if (!ready.has(member) && !is_excused) return refuse("a new member of the crew is not ready");
    if (votes) continue;
    Count& count = sequencers[venue.node(member).group.value];
    ++count.members;
    count.ready += ready.has(member) ? 1U : 0U;
  }
  const auto is_short = [](const Count& count) { return count.ready < std::min<size_t>(2, count.members); };
  if (!Roster::of(venue, move.epoch, move.crew).suffices(ready) || std::ranges::any_of(sequencers, is_short))
    return refuse("too few of the next crew are ready");
  return {};
}

bool ReadyBook::add(const SignedReady& ready) {
  if (!venue_.signed_by(ready.node, ready.ready, ready.signature)) return false;
  readies_[ready.node] = ready;
  return true;
}

std::optional<Go> ReadyBook::go(const Schedule& schedule, Time time) const {
  if (readies_.empty()) return std::nullopt;
  Go made{.move = schedule.next_move(time)};
  if (time + schedule.leads().go < made.move.at) return std::nullopt;
  for (const auto& [node, ready] : readies_) {
    if (counts(ready, made.move, schedule.leads(), time)) made.readies.push_back(ready);
  }
  return check_go(venue_, schedule, time, made) ? std::optional(std::move(made)) : std::nullopt;
}

}  // namespace sunbook
