#include "handoff/duties.hpp"

#include "replica/commit_rules.hpp"
#include "replication/follower.hpp"

namespace sunbook {

using Stand = VoterMemory::Stand;

constexpr Duration fence_check_cost = millis(10);  // a hundred times what its signatures take

Duties::Duties(const PeerContext& context, Track& log, Disk& disk, const Options& options)
    : context_(context),
      venue_(context.venue),
      self_(context.membership.self),
      log_(log),
      seeds_(options.seed),
      tuning_(options.tuning),
      store_(disk, venue_.id(), options.segment_size, ~options.journal.salt_seed) {
  if (venue_.has_role(self_, Role::voter)) memory_.emplace(disk, venue_.id(), options.journal);
  follow_log();
}

Duties::Post Duties::take_up(Track& track) {
  if (!track.tip().crew(venue_).members.has(self_)) return {};
  if (!memory_) return {.keeper = std::make_unique<Follower>(context_, track)};
  auto voter = std::make_unique<Voter>(context_, track,
                                       Voter::Start{.memory = *memory_,
                                                    .accusations = accusations_,
                                                    .registrar = registrar_,
                                                    .log = log_,
                                                    .tuning = tuning_,
                                                    .telemetry = telemetry_,
                                                    .seed = seeds_.next()});
  Voter* const same = voter.get();
  return {.keeper = std::move(voter), .voter = same};
}

void Duties::add_counts(Counters& counters, const Post& post) {
  if (post.keeper) counters.repairs += post.keeper->repairs();
  if (post.voter == nullptr) return;
  counters.skipped_rounds += post.voter->status().skipped_rounds;
  counters.consensus_messages += post.voter->messages_sent();
}

void Duties::lay_down(Post& post) {
  add_counts(past_, post);
  post = {};
}

void Duties::follow_log() {
  const Tip& tip = log_.tip();
  for (const GroupTip& group : tip.groups) {
    if (group.phase == Phase::sealed) seals_[group.group] = {group.epoch, group.block};
  }
  if (now_.keeper && (now_.keeper->epoch() != tip.epoch || tip.phase() == Phase::sealed)) lay_down(now_);
  if (window_ && window_->follows() != tip.epoch) {
    if (next_.keeper && next_.keeper->epoch() == tip.epoch && tip.phase() == Phase::trading) {
      now_ = std::exchange(next_, {});
      now_.keeper->move_to(log_);
    }
    lay_down(next_);
    window_.reset();
    desk_.reset();
  }
  if (std::exchange(epoch_, tip.epoch) != tip.epoch && !now_.keeper && tip.phase() == Phase::trading)
    now_ = take_up(log_);
  if (!window_ && tip.plan.go) {
    desk_.emplace(context_, tip, memory_ ? &*memory_ : nullptr, accusations_);
    begin_window(store_.load(tip.plan.go->anchor));
  }
}

void Duties::begin_window(WindowStore::Saved saved) {
  const Tip& tip = log_.tip();

  lay_down(next_);
  window_ = std::make_unique<Window>(context_, tip, store_, std::move(saved), seeds_.next());
  next_ = take_up(window_->track());
  armed_ = {};
  remind_at_ = {};
}

void Duties::receive(NodeId from, const PeerMessage& message, Time now) {
  if (now_.keeper) now_.keeper->receive(from, message, now);
  if (const auto* filing = std::get_if<Filing>(&message)) registrar_.receive(*filing, log_.tip());
  if (const auto* head = std::get_if<SignedHeader>(&message); head != nullptr && follows_a_seal(head->header))
    context_.drops.count(Drop::fenced);
  if (const auto* head = std::get_if<SignedHeader>(&message); head != nullptr && context_.tribunal != nullptr)
    watch_the_fence(from, *head, now);
  if (!window_) return;

  if (next_.keeper && stand() != Stand::fenced) next_.keeper->receive(from, message, now);
  std::visit(Overloaded{
                 [&](const Status& status) { hear(from, status, now); },
                 [&](const Piece& piece) { window_->track().catch_up().receive(from, piece, now); },
                 [&](const Handoff& handoff) {
                   desk_->receive(handoff);
                   // The seal should be here by now, so it may have been lost on both paths.
                   if (handoff.record.epoch == window_->follows())
                     log_.catch_up().hint(from, handoff.record.height, context_.timing.leisure() / 4, now);
                 },
                 [&](const Armed& armed) {
                   if (armed.epoch == window_->epoch() && window_->crew().members.has(from)) armed_.add(from);
                 },
                 [](const auto&) {},
             },
             message);
}

void Duties::watch_the_fence(NodeId from, const SignedHeader& head, Time now) {
  const BlockHeader& header = head.header;
  if (header.epoch > log_.tip().epoch + 1 || header.epoch + 2 < log_.tip().epoch) return;
  if (const auto seal = signed_seals_.find(from); seal != signed_seals_.end()) {
    const BlockHeader& sealed = seal->second.header;
    if (header.epoch == sealed.epoch && header.tenure == sealed.tenure && header.height > sealed.height &&
        fence_checks_.admit(now, fence_check_cost, seconds(1)))
      return context_.tribunal->charge_if_signed(
          chain::FenceViolation{.sequencer = from, .first = seal->second, .second = head});
  }
  if (header.phase == Phase::sealed) signed_seals_[from] = head;
}

bool Duties::follows_a_seal(const BlockHeader& header) const {
  const auto seal = seals_.find(header.group);
  return seal != seals_.end() && header.epoch == seal->second.first && header.height > seal->second.second;
}

void Duties::hear(NodeId from, const Status& status, Time now) {
  if (next_.keeper && status.window && status.window->epoch == window_->epoch())
    window_->track().catch_up().hear(from, {.height = status.window->height}, now);
}

void Duties::replayed(Epoch epoch, const Hash& state_root) {
  follow_log();
  if (log_.tip().epoch == epoch) desk_->replayed(log_.tip(), state_root);
}

Time Duties::tick(u64 durable_round, Time now) {
  for (;;) {
    follow_log();
    Time due = now_.keeper ? now_.keeper->tick(now) : never;
    follow_log();
    if (window_) due = std::min(due, tick_window(now));
    if (!window_ || !window_->opened() || !certified() || !log_.has_room()) {
      release(durable_round);
      return std::min(due, registrar_.tick(log_.tip(), now));
    }
    log_.commit(window_->opening(*desk_->certificate()), now);
  }
}

Time Duties::tick_window(Time now) {
  Time due = desk_->tick(now);
  if (!next_.keeper) return due;
  due = std::min(due, window_->tick(now));
  due = std::min(due, arm(now));
  if (stand() != Stand::fenced && !window_->opened()) due = std::min(due, next_.keeper->tick(now));
  return due;
}

bool Duties::may_arm(Time now) const {
  if (const VoterMemory::Pledge pledge = memory_->pledge(window_->epoch()); pledge.stand == Stand::fenced) {
    // So many are armed that no quorum can be fenced, and this voter may be needed for the opening.
    return !pledge.reassignment && !next_roster().can_spare(armed_);
  }
  // With no one to open the epoch, arming would only rule out its reassignment.
  return std::ranges::any_of(sequencers_of(venue_, window_->crew()),
                             [&](NodeId node) { return log_.catch_up().is_heard(node, now); });
}

Time Duties::arm(Time now) {
  if (next_.voter == nullptr || !certified()) return never;
  if (stand() != Stand::armed) {
    if (!may_arm(now)) return never;
    memory_->promise({.epoch = window_->epoch(), .stand = Stand::armed}, window_->track().tip().round + 1);
  }
  next_.voter->arm(log_.tip());
  if (now >= remind_at_) {
    context_.send_to(window_->crew().members.list(), Armed{window_->epoch()});
    context_.sender.flush();
    remind_at_ = now + context_.timing.heartbeat();
  }
  return remind_at_;
}

// The journal lets go of rounds in order, so a window's can go only once nothing earlier is needed, and not
// while it holds a pledge.
void Duties::release(u64 durable_round) {
  if (!memory_) return;
  const Tip& tip = log_.tip();
  const auto log_is_safe = [&] {
    return !tip.crew(venue_).members.has(self_) ||
           (tip.phase() == Phase::sealed && durable_round >= tip.round);
  };
  const bool window_too = window_ && window_->durable_round() != 0 && log_is_safe() &&
                          stand() == Stand::free && window_->start().reassignments.empty();
  memory_->release(window_too ? std::max(durable_round, window_->durable_round()) : durable_round);
}

Stand Duties::stand() const {
  return memory_ && window_ ? memory_->pledge(window_->epoch()).stand : Stand::free;
}

bool Duties::may_open() const { return certified() && next_roster().suffices(armed_); }

std::optional<SignedReady> Duties::ready(Time now) const {
  const Tip& tip = log_.tip();
  const Schedule schedule = tip.schedule(venue_);
  const Move move = schedule.next_move(tip.time());
  if (tip.plan.go || tip.time() + schedule.leads().prepare < move.at || !move.crew.members.has(self_) ||
      move.crew.version > newest_engine_version ||
      (!tuning_.mode_flip_enabled && move.crew.protocol != schedule.protocol()) ||
      (context_.tribunal != nullptr && !context_.tribunal->holds_keys(move.epoch)))
    return std::nullopt;
  const Ready ready{
      .move = move, .time = now, .followed = tip.time(), .journal = memory_ ? memory_->journal_id() : 1};
  return SignedReady{
      .node = self_, .ready = ready, .signature = venue_.sign(context_.membership.keys.signing, ready)};
}

Bytes Duties::read(const Item& item) const {
  if (const auto* commits = std::get_if<WindowFrom>(&item))
    return window_ ? window_->read(*commits) : Bytes{};
  Bytes bytes;
  for (const Post* post : {&now_, &next_}) {
    if (post->keeper && bytes.empty())
      bytes = encode_blocks(post->keeper->pool(), std::get<BlocksUpTo>(item));
  }
  return bytes;
}

Result<ReassignDraft> Duties::draft(HomeId home) const {
  if (!certified()) return refuse("this node holds no certificate of an epoch that has yet to open");
  if (home.value >= venue_.genesis().homes.size()) return refuse("there is no such home");
  const WindowStart& start = window_->start();
  ReassignDraft made{
      .so_far = {.passage = {.handoff = *desk_->certificate(), .reassignments = start.reassignments},
                 .carried = start.carried},
      .record = log_.tip().reassignment(venue_, window_->epoch(), home)};
  if (!start.reassignments.empty()) made.record.heads = start.reassignments.back().record.heads;
  return made;
}

Result<FenceAnswer> Duties::obey(const FenceOrder& order, Time now) {
  if (!memory_) return refuse("this node is no voter");
  follow_log();
  return Fence(context_, log_.tip(), window_.get(), *memory_).obey(order, now);
}

Result<> Duties::reassign(const Detour& detour) {
  follow_log();
  const Tip& tip = log_.tip();
  const auto& [handoff, reassignments] = detour.passage;
  if (tip.epoch > handoff.record.epoch) return {};
  if (!window_ || tip.epoch != handoff.record.epoch)
    return refuse("this node's log has not reached that handoff");
  if (reassignments.size() <= window_->start().reassignments.size()) return {};
  if (auto checked = check_reassignments(venue_, tip, reassignments); !checked) return checked;
  if (!is_carried(venue_, tip, reassignments, detour.carried))
    return refuse("the blocks are not those that the reassignment carries over");

  desk_->receive(handoff);
  begin_window(
      {.start = {.anchor = tip.plan.go->anchor, .reassignments = reassignments, .carried = detour.carried}});
  window_->save();
  return {};
}

Duties::Counters Duties::counters() const {
  Counters counters = past_;
  add_counts(counters, now_);
  return counters;
}

}  // namespace sunbook
