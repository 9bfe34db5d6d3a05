// What the log part tells the other nodes of itself.
#include "node/log_part.hpp"

namespace sunbook {
namespace {

// Idle blocks are a tenth of a second apart, so replay can seem that far behind for a moment.
constexpr Duration most_replay_lag = idle_block_interval * 2;
constexpr u64 most_replay_backlog = u64{4} << 20U;

}  // namespace

const Tip* LogPart::own_window() const {
  const Window* window = duties_.window();
  return window != nullptr && !window->opened() && window->crew().members.has(shared_.membership.self)
             ? &window->track().tip()
             : nullptr;
}

std::optional<Claim> LogPart::claim(const Tip& of, Time now) const {
  // Read before the run, which changes before the office is ready again.
  const bool in_window = of.phase() == Phase::window;
  const bool free =
      in_window ? shared_.office != Office::warming && !shared_.collecting : shared_.office == Office::ready;
  const bool in_crew = in_window || duties_.keeper() != nullptr;
  if (!shared_.can_sequence() || !free || !shared_.current || !in_crew || shared_.names_this_run(of))
    return std::nullopt;
  // An epoch's first tenure waits a while for the node that is asked first.
  const Time defers_until = in_window ? window_since_.second + context_.timing.leisure() * 2
                                      : started_ + context_.timing.leisure() * 50;
  const NodeIdentity& self = shared_.config.identity;
  const bool comes_later =
      venue_.genesis().chain ? chain::turns_before(self.seat, of.epoch) != 0 : self.role == Role::standby;
  if (shared_.own(of).term.tenure == Tenure{} && comes_later && now < defers_until) return std::nullopt;
  return Claim{.epoch = of.epoch, .tenure = shared_.own(of).term.tenure + 1, .run = shared_.run};
}

Time LogPart::announce(Time now) {
  Status status{.height = tip().height,
                .first = shared_.first_stored,
                .snapshot = shared_.last_snapshot,
                .claim = claim(tip(), now),
                .root = announced_.root};
  if (const Tip* window = own_window()) {
    if (window_since_.first != window->epoch) window_since_ = {window->epoch, now};
    status.window = {.epoch = window->epoch, .height = window->height, .claim = claim(*window, now)};
  }
  const auto window_claim = [](const Status& one) { return one.window ? one.window->claim : std::nullopt; };
  if (now < announce_at_ && status.claim == announced_.claim &&
      window_claim(status) == window_claim(announced_)) {
    // The office changes on another thread, and a claim must not wait for the next announcement.
    return shared_.can_sequence() && shared_.office == Office::warming
               ? std::min(announce_at_, now + context_.timing.retry())
               : announce_at_;
  }

  announced_ = status;
  const bool far_too = now >= announce_far_at_;
  for (const NodeId node : venue_.all_nodes()) {
    if (node != shared_.membership.self && (far_too || !shared_.membership.is_far(node))) send(node, status);
  }
  announce_at_ = now + context_.timing.leisure();
  if (far_too) announce_far_at_ = now + far_period;
  uploads_.drop_idle(now);
  warn_of_trouble(now);
  return announce_at_;
}

// A node is ready once its replay keeps up, and has lately given the root that the voters signed.
Time LogPart::offer_readiness(Time now) {
  if (now < ready_at_) return never;
  const bool fit = shared_.current && roots_.certified() != Height{} &&
                   shared_.backlog <= most_replay_backlog &&
                   tip().time() - shared_.replayed.load() <= most_replay_lag &&
                   (!shared_.can_sequence() || (shared_.office != Office::warming && shared_.keyed));
  const auto ready = fit ? duties_.ready(now) : std::nullopt;
  if (ready) send_to_voters(*ready, now);
  ready_at_ = now + (ready ? Leads::of(venue_.genesis()).ready_period : context_.timing.leisure() / 4);
  return ready ? ready_at_ : never;
}

// A successor that is still replaying is not silent.
Time LogPart::beat(Time now) {
  if (!shared_.can_sequence()) return never;
  const Tip* named = own_window();
  if (named == nullptr || shared_.writes_a_log() || !shared_.names_this_run(*named)) named = nullptr;
  if (shared_.own(tip()).phase == Phase::trading && shared_.office != Office::leading &&
      shared_.names_this_run(tip()))
    named = &tip();
  if (named == nullptr) return never;
  if (now >= beat_at_) {
    context_.send_to(named->roster(venue_).voters,
                     Frame{.at = {.epoch = named->epoch, .tenure = shared_.own(*named).term.tenure}});
    beat_at_ = now + context_.timing.heartbeat();
  }
  return beat_at_;
}

}  // namespace sunbook
