#include "replication/failover_desk.hpp"
#include "committee/tribunal.hpp"
#include "replica/block_rules.hpp"

namespace sunbook {
namespace {

bool is_for(const Report& report, Tenure tenure, u64 attempt) {
  return report.tenure == tenure && report.attempt == attempt;
}

}  // namespace

void FailoverDesk::receive(NodeId from, const SignedReport& report) {
  if (report.voter != from) {
    context_.drops.count(Drop::malformed);
    return;
  }
  const auto known = reports_.find(from);
  if (known == reports_.end() ||
      std::pair(known->second.report.report.attempt, known->second.report.report.tenure) <
          std::pair(report.report.attempt, report.report.tenure)) {
    reports_[from] = {.report = report, .checked = false};
  }
}

void FailoverDesk::hear(NodeId from, const std::optional<Claim>& claim, Time now) {
  if (claim && claim->epoch == roster_.epoch && context_.venue.can_sequence(from)) {
    claims_[from] = {*claim, now};
    claimed_[from] = std::max(claimed_[from], claim->tenure);
  } else {
    claims_.erase(from);
  }
}

bool FailoverDesk::resigned(const Failover& term) const {
  const auto claim = claimed_.find(term.sequencer);
  return claim != claimed_.end() && claim->second > term.tenure;
}

std::optional<u32> FailoverDesk::rank(NodeId node, const Failover& term) const {
  const Venue& venue = context_.venue;
  const bool is_first = term.tenure == Tenure{};
  if (context_.tribunal == nullptr)
    return is_first ? (venue.has_role(node, Role::sequencer) ? 0U : 1U)
                    : static_cast<u8>(node.value - term.sequencer.value - 1);
  const chain::Rota& rota = context_.tribunal->rota();
  if (rota.jailed.has(node)) return std::nullopt;
  const auto failed = is_first ? std::nullopt : std::optional(venue.node(term.sequencer).seat);
  return chain::turns_before(venue.node(node).seat, roster_.epoch, failed) +
         (rota.unbonded.has(node) ? chain::seats : 0U);
}

bool FailoverDesk::is_out_of_turn(const Failover& named, const Failover& term, Time now) const {
  if (context_.tribunal == nullptr) return false;
  const auto own = successor(term, now);
  return !rank(named.sequencer, term) || (own && rank(own->sequencer, term) < rank(named.sequencer, term));
}

// The next in turn that is ready, which is the same node again only if no other is.
std::optional<Failover> FailoverDesk::successor(const Failover& term, Time now) const {
  std::optional<Failover> best;
  for (const auto& [node, heard] : claims_) {
    const auto& [claim, time] = heard;
    if (claim.tenure == term.tenure + 1 && now < time + context_.timing.leisure() * 3 && rank(node, term) &&
        (!best || rank(node, term) < rank(best->sequencer, term))) {
      best = {.group = term.group, .tenure = claim.tenure, .sequencer = node, .run = claim.run};
    }
  }
  return best;
}

bool FailoverDesk::stop(const BlockReceiver& receiver, GroupTip final_tip, u64 attempt, Time latest,
                        Time now) {
  const NodeId self = context_.membership.self;
  if (reports_.contains(self) && is_for(reports_[self].report.report, final_tip.term.tenure, attempt))
    return false;

  // Time in the log never goes back, so one wrong clock would stop every timer for good.
  GroupTip& end = final_tip;
  reported_.clear();
  for (const BlockReceiver::Held& held : receiver.blocks()) {
    if (held.block->header.time <= latest) reported_.push_back(held.block);
  }
  if (!reported_.empty()) end.advance(context_.venue, reported_.back()->header);
  if (auto last = end.block == receiver.tip().block ? cut_block(end, receiver.unclosed()) : std::nullopt;
      last && last->header.time <= latest) {
    end.advance(context_.venue, last->header);
    reported_.push_back(pool_.add(end.header, std::move(*last)));
  }

  const Report report{.group = end.group,
                      .epoch = end.epoch,
                      .tenure = end.term.tenure,
                      .attempt = attempt,
                      .height = end.block,
                      .header = end.header};
  const Signature signature = context_.venue.sign(context_.membership.keys.signing, report);
  reports_[self] = {.report = {.voter = self, .report = report, .signature = signature}, .checked = true};
  stopped_ = true;
  gathers_until_ = now + context_.timing.heartbeat();
  repeat_at_ = now;
  return true;
}

bool FailoverDesk::stopped_for(Tenure tenure, u64 attempt) const {
  return stopped_ && is_for(reports_.at(context_.membership.self).report.report, tenure, attempt);
}

bool FailoverDesk::has_withdrawn(Tenure tenure, u64 attempt) const {
  const auto own = reports_.find(context_.membership.self);
  return !stopped_ && own != reports_.end() && is_for(own->second.report.report, tenure, attempt);
}

bool FailoverDesk::is_gathering(Tenure tenure, u64 attempt, Time now) const {
  if (!stopped_) return false;
  const Report& own = reports_.at(context_.membership.self).report.report;
  return own.tenure == tenure && (own.attempt < attempt || now < gathers_until_);
}

bool FailoverDesk::is_alone(Tenure tenure, u64 attempt, Time now) const {
  return stopped_for(tenure, attempt) && !has_quorum(tenure, attempt) && now >= gathers_until_;
}

Time FailoverDesk::tick(Time now) {
  if (!stopped_) reported_.clear();
  if (stopped_ && now >= repeat_at_) {
    context_.send_to(roster_.voters, reports_.at(context_.membership.self).report);
    repeat_at_ = now + context_.timing.heartbeat();
  }
  const auto ahead = [&](Time time) { return time > now ? time : never; };
  return std::min({stopped_ ? repeat_at_ : never, ahead(plan_at_.second), ahead(gathers_until_)});
}

bool FailoverDesk::has_quorum(Tenure tenure, u64 attempt) const {
  const auto counts = [&](const auto& filed) { return is_for(filed.second.report.report, tenure, attempt); };
  return roster_.suffices(NodeSet::of(reports_ | std::views::filter(counts) | std::views::keys));
}

std::optional<Chain> FailoverDesk::holding(const GroupTip& parent, const Report& report, NodeId source,
                                           Time now) {
  if (report.height <= parent.block) return Chain{};
  if (report.height - parent.block > most_unfinal_blocks + 1) return std::nullopt;
  return fetcher_.get({.first = parent.block + 1, .last = report.height, .header = report.header}, source, {},
                      now);
}

std::optional<FailoverDesk::Plan> FailoverDesk::plan(const GroupTip& parent, u64 attempt, bool must_open,
                                                     Time now) {
  const auto next = successor(parent.term, now);
  const bool seals = must_seal(parent, now);
  if ((!next && !seals && !must_open) || !stopped_for(parent.term.tenure, attempt) ||
      !has_quorum(parent.term.tenure, attempt))
    return std::nullopt;
  Plan made;
  std::vector<Holding> holdings;
  for (auto filed = reports_.begin(); filed != reports_.end();) {
    const auto& [voter, report, signature] = filed->second.report;
    if (is_for(report, parent.term.tenure, attempt)) {
      if (!std::exchange(filed->second.checked, true) &&
          !context_.venue.signed_by(voter, report, signature)) {
        context_.drops.count(Drop::bad_signature);
        filed = reports_.erase(filed);
        continue;
      }
      if (auto chain = holding(parent, report, voter, now)) {
        made.reports.push_back(filed->second.report);
        holdings.push_back({std::move(*chain), roster_.weight(voter)});
      }
    }
    ++filed;
  }
  if (!roster_.is_quorum(made.reports)) return std::nullopt;
  if (plan_at_.first != attempt) plan_at_ = {attempt, now + context_.timing.retry()};
  if (holdings.size() < roster_.voters.size() && now < plan_at_.second) return std::nullopt;

  auto [blocks, complete] = salvage(context_.venue, parent, holdings, roster_.faults() + 1);
  made.blocks = std::move(blocks);
  const Phase reached = phase_after(parent, made.blocks);
  if (!complete || reached == Phase::sealed) return made;
  if (seals || (must_open && reached == Phase::window)) end_phase(context_.venue, parent, made.blocks);
  if (!seals) made.failover = next;
  return made;
}

std::optional<Salvage> FailoverDesk::follow(const GroupTip& parent, std::span<const SignedReport> reports,
                                            NodeId source, Time now) {
  std::vector<Holding> holdings;
  for (const SignedReport& one : reports) {
    if (auto chain = holding(parent, one.report, source, now))
      holdings.push_back({std::move(*chain), roster_.weight(one.voter)});
  }
  if (holdings.size() < reports.size()) return std::nullopt;
  return salvage(context_.venue, parent, holdings, roster_.faults() + 1);
}

}  // namespace sunbook
