#include "sim/inspector.hpp"

#include <fmt/format.h>

#include "sim/wire.hpp"

namespace sunbook::sim {
namespace {

constexpr Duration report_interval = millis(10);  // what a report shows never goes away while a node runs

}  // namespace

void Inspector::watch(Host& host) {
  host.after_step = [this, &host, seen = Seen{}]() mutable {
    if (host.honest) after_step(host, seen);
  };
  host.on_send = [this, &host](const Packet& packet) {
    if (host.honest) see_sent(host, packet);
    return true;
  };
  host.disk.on_write = [this, &host](const std::string& name, ByteView bytes) {
    if (!host.honest || !name.ends_with(".log")) return;
    if (const auto commit = decode<Commit>(bytes); commit && commit->decision.block.height != Height{})
      oracle_.see(*commit);
  };
}

void Inspector::watch(Trader& trader) {
  if (oracle_.chain() != nullptr) {
    trader.on_send = [this](const Packet& packet) {
      const auto to_a_voter = [&](const Host& host) {
        return host.is_voter() && host.takes_orders_at(packet.to);
      };
      if (std::ranges::any_of(world_.hosts, to_a_voter))
        oracle_.chain()->see(Reader(packet.bytes).read<chain::Inquiry>());
    };
  }
  trader.after_final = [this, group = trader.group, id = trader.setup.id](RecordSeq number,
                                                                          const Record& record) {
    oracle_.see(group, id, number, record);
  };
}

void Inspector::after_step(Host& host, Seen& seen) {
  const Tip& tip = host.node->log().tip();
  if (std::exchange(seen.log, tip.height) != tip.height) oracle_.see(tip);

  handoffs_.look_at(host);
  const StatePart& state = host.node->state();
  if (const Epoch epoch = state.replica().tip().epoch; std::exchange(seen.epoch, epoch) != epoch) {
    for (const HandoffSummary& handoff : state.replica().handoffs()) oracle_.see(handoff.record);
  }
  if (std::exchange(seen.root, state.root().height) != state.root().height)
    oracle_.see_root(seen.root, state.root().hash);
  // The oracle adds up the reference engine's money itself.
  const Height applied = state.replica().tip().height;
  if (std::exchange(seen.state, applied) != applied && host.config.engine == EngineKind::fast) {
    for (const GroupId group : world_.venue.groups()) {
      std::vector<Row> rows;
      for_each_row(state.replica().of(group).state(), [&](const Row& row) { rows.push_back(row); });
      check_money(rows);
    }
  }
  if (world_.scheduler.now() < seen.report_at) return;
  seen.report_at =
      world_.scheduler.now() + report_interval * world_.shape.homes * (1 + world_.shape.voters / 8);
  read_report(host);
}

void Inspector::read_report(Host& host) {
  NodeReport report;
  host.node->log().fill(report, host.clock());
  for (const PeerReport& peer : report.peers) {
    if (!world_.hosts[peer.node.value].honest) {
      if (!peer.evidence.empty()) accused_.insert(peer.node);
    } else if (!peer.evidence.empty() || peer.root_differs) {
      throw Violation(
          fmt::format("{} accuses {}, which is honest", host.name(), world_.hosts[peer.node.value].name()));
    }
  }
  if (report.drops.of(Drop::bad_signature) > 0 && std::ranges::all_of(world_.hosts, &Host::honest))
    throw Violation(fmt::format("{} blames an honest node for a bad signature", host.name()));
  for (const stake::Case& one : host.node->log().tip().electorate().cases) {
    if (world_.hosts[one.misdeed.voter.value].honest)
      throw Violation("the log has evidence against an honest voter");
  }
  if (host.node->log().duties().telemetry().counters.membership_mismatch > 0 &&
      std::ranges::all_of(world_.hosts, &Host::honest))
    throw Violation(fmt::format("{} differs from an honest voter about who votes", host.name()));
  snapshots_ = std::max(snapshots_, report.log.snapshots_installed);
  halts_ = std::max(halts_, host.node->trade().counters().gate_halts);
}

void Inspector::see_sent(const Host& host, const Packet& packet) {
  if (host.takes_orders_at(packet.from) && host.is_voter()) return;
  if (host.takes_orders_at(packet.from)) return handoffs_.see_response(host, packet.bytes);
  const auto message = peer_message(host, packet);
  if (!message) return;
  handoffs_.see(host, *message);
  if (const auto* consensus = std::get_if<ConsensusMessage>(&*message)) votes_.see(host, *consensus);
  if (std::holds_alternative<ConsensusMessage>(*message) && !host.is_voter())
    throw Violation("a node votes that is no voter");
  if (const auto* head = std::get_if<SignedHeader>(&*message)) check_gate(head->header);
}

// Past the gate a sequencer closes only the block that says so, and the one that was open.
void Inspector::check_gate(const BlockHeader& header) {
  const auto [epoch, final_block] = oracle_.final_block(header.group);
  if (!closed_.try_emplace({header.group, header.epoch, header.tenure, header.height}, header.time).second ||
      header.epoch != epoch || header.phase == Phase::sealed)
    return;
  const BlockHeight first = final_block + 1;
  const auto oldest = closed_.find({header.group, epoch, header.tenure, first});
  const auto earlier = closed_.find({header.group, epoch, header.tenure, header.height - 2});
  if (oldest == closed_.end() || earlier == closed_.end() || header.height < first + 2) return;
  // After a switch a sequencer keeps the old gate until it hears of the opening.
  const auto has_left_simplex = [](const Commit& opening) {
    return opening.passage->destination().protocol != Protocol::simplex;
  };
  const Timing timing = timing_under(
      world_.shape.timing,
      std::ranges::any_of(oracle_.openings(), has_left_simplex) ? Protocol::sumeragi : world_.shape.protocol,
      world_.shape.sumeragi);
  if (earlier->second - oldest->second > timing.gate || header.height - first - 2 > timing.gate_blocks)
    throw Violation(fmt::format("block {} was closed though finality had stopped before block {}",
                                header.height.value, first.value));
}

}  // namespace sunbook::sim
