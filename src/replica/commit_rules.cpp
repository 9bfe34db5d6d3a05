#include "replica/commit_rules.hpp"

#include "epoch/go.hpp"

namespace sunbook {
namespace {

Result<> check_phases(const Venue& venue, const Tip& tip, const ConsensusBlock& block) {
  const BlockHeader* last = block.ranges.empty() ? nullptr : &block.ranges.front().last.header;
  const Phase after = last != nullptr ? last->phase : tip.phase;
  if (tip.phase == Phase::sealed && (!block.empty() || !block.reports.empty()))
    return refuse("something follows a seal");
  if (block.opening.has_value() != (tip.phase == Phase::window && after != Phase::window) ||
      (block.opening && encode(block.opening->term) != encode(tip.term)))
    return refuse("an opening does not match the window's end");
  if (tip.phase == Phase::window && (!block.transactions.empty() || block.go))
    return refuse("a window holds what needs the sealed log");
  if (after == Phase::sealed && block.failover) return refuse("a failover follows a seal");
  if (!block.go) return {};
  if (tip.plan.go) return refuse("an epoch has a second go");
  return check_go(venue, tip.schedule(venue), last != nullptr ? last->time : tip.time, *block.go);
}

Result<> check_failover(const Venue& venue, const Tip& tip, const ConsensusBlock& block) {
  if (const auto& failover = block.failover;
      failover && (failover->group != first_group || failover->tenure != tip.term.tenure + 1 ||
                   !std::ranges::contains(sequencers_of(venue, tip.crew(venue)), failover->sequencer))) {
    return refuse("a failover names the wrong tenure or node");
  }
  if (block.reports.empty() && !block.failover) return {};
  const auto fits = [&](const SignedReport& one) {
    return one.report.group == first_group && one.report.epoch == tip.epoch &&
           one.report.tenure == tip.term.tenure && one.report.attempt == block.round;
  };
  if (!tip.roster(venue).is_quorum(block.reports) || !std::ranges::all_of(block.reports, fits))
    return refuse("a failover lacks a quorum of reports for its attempt");
  return {};
}

// What a commit's decision follows, and the blocks that it names.
struct Footing {
  Tip tip;
  std::span<const BlockPtr> blocks;
};

// The window's own consensus blocks are not kept, so the opening's quorum answers for them.
Result<Footing> footing_of(const Venue& venue, const Tip& tip, const Commit& commit) {
  const ConsensusBlock& block = commit.decision.block;
  if (tip.phase != Phase::sealed) {
    if (block.opening || commit.passage) return refuse("an epoch opens before the last is sealed");
    return Footing{.tip = tip, .blocks = commit.blocks};
  }
  if (!block.opening || !commit.passage || block.ranges.empty() || block.height != tip.height + 1 ||
      block.opening->log_hash != tip.decision || block.opening->venue_nonce != tip.venue_nonce)
    return refuse("a sealed log goes on only by its opening");
  if (auto checked = check_passage(venue, tip, *commit.passage); !checked) return refuse(checked.error());

  const std::span blocks(commit.blocks);
  const size_t collected = std::min<u64>(block.ranges.front().first.value - 1, blocks.size());
  const auto end = follow_window(venue, tip.window(venue), blocks.first(collected));
  if (!end) return refuse(end.error());
  Footing footing{.tip = tip.window(venue, commit.passage->reassignments),
                  .blocks = blocks.subspan(collected)};
  if (collected > 0) footing.tip.advance(venue, blocks[collected - 1]->header);
  footing.tip.decision = block.parent;
  footing.tip.term = block.opening->term;
  return footing;
}

Result<> check_blocks(const Venue& venue, const Footing& footing, const Decision& decision) {
  for (const BlockPtr& one : footing.blocks) {
    if (auto checked = check_entries(*one); !checked) return checked;
  }
  return check_chain(venue, footing.tip, decision.block, footing.blocks);
}

Result<> check_on(const Venue& venue, const Footing& footing, const Decision& decision) {
  return check_shape(venue, footing.tip, decision.block)
      .and_then([&] { return check_certificate(venue, footing.tip.roster(venue), decision); })
      .and_then([&] { return check_blocks(venue, footing, decision); });
}

}  // namespace

Result<> check_shape(const Venue& venue, const Tip& tip, const ConsensusBlock& block) {
  if (block.epoch != tip.epoch || (block.height != tip.height + 1 && !block.opening) ||
      block.round <= tip.round || block.parent != tip.decision) {
    return refuse("a consensus block does not follow the one before");
  }
  for (const BlockRange& range : block.ranges) {
    if (block.ranges.size() > 1 || range.first != tip.block + 1 || range.last.header.height < range.first)
      return refuse("a range does not follow the one before");
  }
  if (block.transactions.size() > max_commit_transactions) return refuse("there are too many transactions");
  return check_phases(venue, tip, block).and_then([&] { return check_failover(venue, tip, block); });
}

Result<> check_sources(const Venue& venue, const Tip& tip, const ConsensusBlock& block) {
  for (const auto& [voter, report, signature] : block.reports) {
    if (!venue.signed_by(voter, report, signature)) return refuse("a report has a bad signature");
  }
  for (const BlockRange& range : block.ranges) {
    const auto& [header, signature] = range.last;
    if (block.reports.empty() ? !venue.signed_by(tip.term.sequencer, header, signature)
                              : signature != Signature{})
      return refuse("a block has a bad signature");
  }
  const auto is_signed = [&](const SignedReady& one) {
    return venue.signed_by(one.node, one.ready, one.signature);
  };
  if (block.go && !std::ranges::all_of(block.go->readies, is_signed))
    return refuse("a ready has a bad signature");
  return {};
}

bool is_venue_transaction(const Venue& venue, const Transaction& transaction, u64 last_nonce) {
  return transaction.body.signer == admin &&
         check_envelope(venue, transaction, whole_venue, venue.genesis().admin_key, last_nonce) == Reason::ok;
}

Result<> check_passage(const Venue& venue, const Tip& sealed, const Passage& passage) {
  const auto& [record, signatures] = passage.handoff;
  if (!sealed.roster(venue).certifies(venue, record, signatures))
    return refuse("a handoff is not signed by a quorum");
  if (record != sealed.handoff_record(venue, record.state_root)) return refuse("a handoff is of another log");
  return check_reassignments(venue, sealed, passage.reassignments);
}

Result<> check_reassignments(const Venue& venue, const Tip& tip,
                             std::span<const Attested<Reassignment>> reassignments) {
  for (size_t i = 0; i < reassignments.size(); ++i) {
    const auto& [record, signatures] = reassignments[i];
    const Tip abandoned = tip.window(venue, reassignments.first(i));
    if (!abandoned.roster(venue).certifies(venue, record, signatures))
      return refuse("a reassignment is not signed by a quorum");
    if (record.next.home.value >= venue.genesis().homes.size() || record.abandoned != abandoned.epoch ||
        record.next != tip.reassignment(venue, abandoned.epoch, record.next.home).next)
      return refuse("a reassignment names the wrong epoch or crew");
  }
  return {};
}

Result<> check_commit(const Venue& venue, const Tip& tip, const Commit& commit) {
  return footing_of(venue, tip, commit).and_then([&](const Footing& footing) {
    return check_on(venue, footing, commit.decision);
  });
}

Result<> check_run(const Venue& venue, Tip tip, std::span<Commit> run) {
  if (run.size() == 1) return check_commit(venue, tip, run.front());
  if (auto checked = check_certificate(venue, tip.roster(venue), run.back().decision); !checked)
    return checked;
  for (size_t i = run.size() - 1; i > 0; --i) {
    if (run[i].decision.block.parent != id_of(venue, run[i - 1].decision.block))
      return refuse("a consensus block does not follow the one before");
    run[i - 1].decision.certificate = certificate_for_parent(venue, run[i].decision);
  }
  for (const Commit& commit : run) {
    if (commit.passage || commit.decision.block.opening || tip.phase == Phase::sealed)
      return refuse("a run crosses a boundary");
    if (auto checked = check_shape(venue, tip, commit.decision.block); !checked) return checked;
    if (auto checked = check_blocks(venue, {.tip = tip, .blocks = commit.blocks}, commit.decision); !checked)
      return checked;
    tip.advance(venue, commit.decision.block);
  }
  return {};
}

Result<> audit_commit(const Venue& venue, const Tip& tip, const Commit& commit) {
  const auto footing = footing_of(venue, tip, commit);
  if (!footing) return refuse(footing.error());
  if (auto checked = check_on(venue, *footing, commit.decision); !checked) return checked;
  u64 nonce = tip.venue_nonce;
  for (const Transaction& transaction : commit.decision.block.transactions) {
    if (!is_venue_transaction(venue, transaction, nonce++))
      return refuse("a consensus block holds a bad transaction");
  }
  return check_sources(venue, footing->tip, commit.decision.block);
}

}  // namespace sunbook
