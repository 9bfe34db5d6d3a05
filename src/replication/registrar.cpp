#include "replication/registrar.hpp"

namespace sunbook {

SignedSeedShare seed_share_of(const Venue& venue, const NodeKeys& keys, NodeId voter, u64 period,
                              SeedStep step) {
  SeedShare share{.period = period,
                  .voter = voter,
                  .step = SeedStep::reveal,
                  .value = derive("sunbook v1 seed reveal", {keys.signing.seed, venue.id(), encode(period)})};
  if (step == SeedStep::commit)
    share = {.period = period, .voter = voter, .step = step, .value = venue.digest(share)};
  return {.share = share, .signature = venue.sign(keys.signing, share)};
}

Reason Registrar::screen(const Filing& filing, const Tip& tip) const {
  return stake::screen(venue_, tip.electorate(), filing, tip.place());
}

void Registrar::receive(const Filing& filing, const Tip& log) {
  const Hash rivalry = stake::rivalry_of(filing);
  if (waiting_.contains(rivalry) || screen(filing, log) != Reason::ok) return;
  if (stake::is_authentic(venue_, filing)) {
    waiting_[rivalry] = {.filing = filing};
    return;
  }
  // Evidence may name a voter that this node does not know yet.
  context_.drops.count(std::holds_alternative<Indictment>(filing) ? Drop::invalid : Drop::bad_signature);
  if (std::holds_alternative<SignedSeedShare>(filing)) ++counters_.vrf_rejects;
}

Reason Registrar::file(const Filing& filing, const Tip& log) {
  const Reason reason = screen(filing, log);
  // A window's votes are of an epoch that the log has yet to reach.
  const auto* evidence = std::get_if<Indictment>(&filing);
  if (reason != Reason::ok && (reason != Reason::too_soon || evidence == nullptr || !log.plan.go)) {
    if (std::holds_alternative<SignedSeedShare>(filing)) ++counters_.vrf_rejects;
    return reason;
  }
  Waiting& kept = waiting_.try_emplace(stake::rivalry_of(filing), filing).first->second;
  if (kept.send_at == never) kept.send_at = {};
  return Reason::ok;
}

void Registrar::share_the_seed(const Tip& log) {
  const NodeId self = context_.membership.self;
  const stake::Period& period = log.electorate().periods.back();
  if (!period.voters.has(self) || !log.takes_filings()) return;
  const stake::Period::Share* own = period.share_of(self);
  const bool commits = log.time() < period.began + millis(log.electorate().parameters.commit_window_ms);
  if (commits ? own != nullptr : own == nullptr || own->reveal) return;
  if (waiting_.contains(stake::rivalry_of(SignedSeedShare{.share = {.voter = self}}))) return;
  const SeedStep step = commits ? SeedStep::commit : SeedStep::reveal;
  if (file(seed_share_of(venue_, context_.membership.keys, self, period.number, step), log) == Reason::ok)
    ++(commits ? counters_.vrf_commits_emitted : counters_.vrf_reveals_emitted);
}

Time Registrar::tick(const Tip& log, Time now) {
  if (std::exchange(followed_, log.height) != log.height && log.takes_filings()) {
    std::erase_if(waiting_,
                  [&](const auto& entry) { return screen(entry.second.filing, log) != Reason::ok; });
    share_the_seed(log);
  }
  Time due = never;
  for (auto& [filing, send_at] : waiting_ | std::views::values) {
    if (now >= send_at) {
      if (log.takes_filings()) context_.send_to(log.roster(venue_).voters, filing);
      send_at = now + context_.timing.leisure();
    }
    due = std::min(due, send_at);
  }
  return due;
}

bool Registrar::has_work(const Tip& parent) const {
  return std::ranges::any_of(waiting_ | std::views::values, [&](const Waiting& one) {
    return parent.takes_filings() && screen(one.filing, parent) == Reason::ok;
  });
}

void Registrar::fill(const Tip& parent, ConsensusBlock& block) const {
  Minutes minutes;
  for (const Waiting& one : waiting_ | std::views::values) {
    if (minutes.filings.size() < max_block_filings && parent.takes_filings() && !block.go &&
        screen(one.filing, parent) == Reason::ok)
      minutes.filings.push_back(one.filing);
  }
  if (root_ && root_->id.height > parent.named.height && root_->id.height <= parent.height &&
      parent.phase() != Phase::window && parent.schedule(venue_).protocol() != Protocol::simplex &&
      parent.roster(venue_).is_quorum(root_->signatures))
    minutes.root = root_;
  if (!minutes.filings.empty() || minutes.root) block.minutes = std::move(minutes);
}

bool Registrar::are_authentic(const ConsensusBlock& block) const {
  return !block.minutes || std::ranges::all_of(block.minutes->filings, [&](const Filing& filing) {
    const auto known = waiting_.find(stake::rivalry_of(filing));
    return (known != waiting_.end() && encode(known->second.filing) == encode(filing)) ||
           stake::is_authentic(venue_, filing);
  });
}

}  // namespace sunbook
