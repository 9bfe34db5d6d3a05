#include "replica/commit_rules.hpp"

#include <set>
#include "epoch/go.hpp"

namespace sunbook {
namespace {

Phase phase_after(const GroupTip& tip, const ConsensusBlock& block) {
  const BlockRange* range = find_group(block.ranges, tip.group);
  return range != nullptr ? range->last.header.phase : tip.phase;
}

Result<> check_phase(const GroupTip& tip, const ConsensusBlock& block) {
  const Phase after = phase_after(tip, block);
  if (tip.phase == Phase::sealed &&
      (find_group(block.ranges, tip.group) != nullptr || find_group(block.reports, tip.group) != nullptr))
    return refuse("something follows a seal");
  if (block.opening.has_value() != (tip.phase == Phase::window && after != Phase::window))
    return refuse("an opening does not match the window's end");
  if (after == Phase::sealed && find_group(block.failovers, tip.group) != nullptr)
    return refuse("a failover follows a seal");
  return {};
}

Result<> check_venue_parts(const Venue& venue, const Tip& tip, const ConsensusBlock& block) {
  if (tip.phase() == Phase::sealed && !block.empty()) return refuse("something follows a seal");
  if (block.opening && encode(block.opening->terms) != encode(tip.terms()))
    return refuse("an opening does not match the window's end");
  if (tip.phase() == Phase::window && (!block.transactions.empty() || block.go))
    return refuse("a window holds what needs the sealed log");
  if (!block.go) return {};
  if (tip.plan.go) return refuse("an epoch has a second go");
  return check_go(venue, tip.schedule(venue), time_after(tip, block), *block.go);
}

Result<> check_failover(const Venue& venue, const Tip& tip, GroupId group, const ConsensusBlock& block) {
  const Tenure tenure = tip.of(group).term.tenure;
  const Failover* failover = find_group(block.failovers, group);
  if (failover != nullptr &&
      (failover->tenure != tenure + 1 ||
       !std::ranges::contains(sequencers_of(venue, tip.crew(venue), group), failover->sequencer))) {
    return refuse("a failover names the wrong tenure or node");
  }
  const auto reports = of_group(block.reports, group);
  if (reports.empty() && failover == nullptr) {
    if (tenure == Tenure{} && find_group(block.ranges, group) != nullptr)
      return refuse("a block comes before any tenure");
    return {};
  }
  const auto fits = [&](const SignedReport& one) {
    return one.report.epoch == tip.epoch && one.report.tenure == tenure && one.report.attempt == block.round;
  };
  if (!tip.roster(venue).is_quorum(reports) || !std::ranges::all_of(reports, fits))
    return refuse("a failover lacks a quorum of reports for its attempt");
  return {};
}

Result<> check_annex(const Venue& venue, const Tip& tip, const ConsensusBlock& block) {
  if (block.annex.has_value() != venue.genesis().chain.has_value())
    return refuse("a consensus block is of the wrong mode");
  if (!block.annex) return {};
  const auto& [sequencers, exclusions, items] = *block.annex;
  if (sequencers != tip.seats(venue)) return refuse("a consensus block names the wrong sequencers");
  const auto session_of = [](const chain::Exclusion& one) { return std::pair(one.group, one.session); };
  if (exclusions.size() > most_chain_sessions ||
      std::ranges::adjacent_find(exclusions, std::greater_equal{}, session_of) != exclusions.end())
    return refuse("the exclusions are out of order");
  if (items.size() > chain::max_block_items || encoded_size(items) > chain::max_block_item_bytes)
    return refuse("there are too many items");
  if (tip.phase() == Phase::window && !items.empty())
    return refuse("a window holds what needs the sealed log");
  // The plan would refuse it, and the ledger counts on every enrolment.
  if (!block.transactions.empty() && (tip.plan.go || block.go))
    return refuse("the schedule is changed during a handoff");
  return {};
}

Result<> check_minutes(const Venue& venue, const Tip& tip, const ConsensusBlock& block) {
  if (!block.minutes) return {};
  const auto& [filings, root] = *block.minutes;
  if (root && (tip.phase() == Phase::window || root->id.height <= tip.named.height ||
               root->id.height > tip.height || !tip.roster(venue).is_quorum(root->signatures)))
    return refuse("a named root is out of order, or lacks a quorum");
  if (filings.size() > max_block_filings || (!filings.empty() && (!tip.takes_filings() || block.go)))
    return refuse("there are too many filings, or some during a handoff");
  std::set<Hash> rivalries;
  for (const Filing& filing : filings) {
    if (!rivalries.insert(stake::rivalry_of(filing)).second ||
        stake::screen(venue, tip.electorate(), filing, tip.place()) != Reason::ok)
      return refuse("a filing cannot take effect");
  }
  return {};
}

// What a commit's decision follows, and the blocks that it names.
struct Footing {
  Tip tip;
  Chain blocks;
};

// The window's own consensus blocks are not kept, so the opening's quorum answers for them.
Result<Footing> footing_of(const Venue& venue, const Tip& tip, const Commit& commit) {
  const ConsensusBlock& block = commit.decision.block;
  if (tip.phase() != Phase::sealed) {
    if (block.opening || commit.passage) return refuse("an epoch opens before the last is sealed");
    return Footing{.tip = tip, .blocks = commit.blocks};
  }
  if (!block.opening || !commit.passage || block.ranges.size() != tip.groups.size() ||
      block.opening->terms.size() != tip.groups.size() || block.height != tip.height + 1 ||
      block.opening->log_hash != tip.decision || block.opening->venue_nonce != tip.venue_nonce)
    return refuse("a sealed log goes on only by its opening");
  if (auto checked = check_passage(venue, tip, *commit.passage); !checked) return refuse(checked.error());
  if (!is_grouped(venue, commit.blocks)) return refuse("the blocks are not those that were decided");

  Footing footing{.tip = tip.window(venue, commit.passage->reassignments)};
  footing.tip.decision = block.parent;
  for (const GroupTip& start : tip.window(venue).groups) {
    const size_t index = start.group.value;
    const auto blocks = of_group(commit.blocks, start.group);
    const size_t collected = std::min<u64>(block.ranges[index].first.value - 1, blocks.size());
    if (const auto end = follow_window(venue, start, blocks.first(collected)); !end)
      return refuse(end.error());
    GroupTip& reached = footing.tip.of(start.group);
    if (collected > 0) reached.advance(venue, blocks[collected - 1]->header);
    reached.term = block.opening->terms[index];
    if (reached.term.group != start.group) return refuse("an opening does not match the window's end");
    footing.blocks.append_range(blocks.subspan(collected));
  }
  return footing;
}

Result<> check_blocks(const Venue& venue, const Tip& tip, const Chain& blocks, const Decision& decision) {
  for (const BlockPtr& one : blocks) {
    if (auto checked = check_entries(*one); !checked) return checked;
  }
  if (!is_grouped(venue, blocks)) return refuse("the blocks are not those that were decided");
  for (const GroupTip& group : tip.groups) {
    if (auto checked = check_chain(venue, group, decision.block, of_group(blocks, group.group)); !checked)
      return checked;
  }
  return {};
}

Result<> check_on(const Venue& venue, const Footing& footing, const Decision& decision) {
  return check_shape(venue, footing.tip, decision.block)
      .and_then([&] { return check_certificate(venue, footing.tip.roster(venue), decision); })
      .and_then([&] { return check_blocks(venue, footing.tip, footing.blocks, decision); });
}

bool are_heads(const Venue& venue, const std::vector<Reassignment::Head>& heads) {
  return std::ranges::adjacent_find(heads, std::greater_equal{}, &Reassignment::Head::group) == heads.end() &&
         (heads.empty() || heads.back().group.value < venue.genesis().group_count);
}

}  // namespace

Time time_after(const Tip& tip, const ConsensusBlock& block) {
  Time time = tip.time();
  for (const BlockRange& range : block.ranges) time = std::max(time, range.last.header.time);
  return time;
}

Result<> check_shape(const Venue& venue, const Tip& tip, const ConsensusBlock& block) {
  if (block.epoch != tip.epoch || (block.height != tip.height + 1 && !block.opening) ||
      block.round <= tip.round || block.parent != tip.decision) {
    return refuse("a consensus block does not follow the one before");
  }
  if (!has_one_at_most(venue, block.ranges) || !has_one_at_most(venue, block.failovers) ||
      !is_grouped(venue, block.reports))
    return refuse("a range, a report or a failover is of no group, or out of order");
  for (const BlockRange& range : block.ranges) {
    if (range.first != tip.of(group_of(range)).block + 1 || range.last.header.height < range.first)
      return refuse("a range does not follow the one before");
  }
  if (block.transactions.size() > max_commit_transactions) return refuse("there are too many transactions");
  if (auto checked = check_venue_parts(venue, tip, block); !checked) return checked;
  if (auto checked = check_annex(venue, tip, block); !checked) return checked;
  if (auto checked = check_minutes(venue, tip, block); !checked) return checked;
  for (const GroupTip& group : tip.groups) {
    auto checked =
        check_phase(group, block).and_then([&] { return check_failover(venue, tip, group.group, block); });
    if (!checked) return checked;
  }
  return {};
}

bool is_carried(const Venue& venue, const Tip& tip, std::span<const Attested<Reassignment>> reassignments,
                const Chain& blocks) {
  const Tip wanted = tip.window(venue, reassignments);
  return is_grouped(venue, blocks) &&
         std::ranges::all_of(tip.window(venue).groups, [&](const GroupTip& start) {
           const auto end = follow_window(venue, start, of_group(blocks, start.group));
           return end && end->header == wanted.of(start.group).header;
         });
}

Result<> check_sources(const Venue& venue, const Tip& tip, const ConsensusBlock& block) {
  for (const auto& [voter, report, signature] : block.reports) {
    if (!venue.signed_by(voter, report, signature)) return refuse("a report has a bad signature");
  }
  for (const BlockRange& range : block.ranges) {
    const auto& [header, signature] = range.last;
    if (find_group(block.reports, header.group) == nullptr
            ? !venue.signed_by(tip.of(header.group).term.sequencer, header, signature)
            : signature != Signature{})
      return refuse("a block has a bad signature");
  }
  const auto is_signed = [&](const SignedReady& one) {
    return venue.signed_by(one.node, one.ready, one.signature);
  };
  if (block.go && !std::ranges::all_of(block.go->readies, is_signed))
    return refuse("a ready has a bad signature");
  if (const auto root = block.minutes ? block.minutes->root : std::nullopt;
      root && !tip.roster(venue).certifies(venue, root->id, root->signatures))
    return refuse("a named root has a bad signature");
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
    if (!are_heads(venue, record.heads))
      return refuse("a reassignment's heads are of no group, or out of order");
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
    if (commit.passage || commit.decision.block.opening || tip.phase() == Phase::sealed)
      return refuse("a run crosses a boundary");
    if (auto checked = check_shape(venue, tip, commit.decision.block); !checked) return checked;
    if (auto checked = check_blocks(venue, tip, commit.blocks, commit.decision); !checked) return checked;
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
    // A chain's are its ledger's own, which checks them.
    if (!venue.genesis().chain && !is_venue_transaction(venue, transaction, nonce++))
      return refuse("a consensus block holds a bad transaction");
  }
  if (const auto& minutes = commit.decision.block.minutes;
      minutes && !std::ranges::all_of(minutes->filings,
                                      [&](const Filing& one) { return stake::is_authentic(venue, one); }))
    return refuse("a consensus block holds a forged filing");
  return check_sources(venue, footing->tip, commit.decision.block);
}

}  // namespace sunbook
