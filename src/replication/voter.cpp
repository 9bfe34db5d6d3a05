#include "replication/voter.hpp"

#include <fmt/format.h>

#include "consensus/certificate.hpp"

namespace sunbook {

void Voter::receive(NodeId from, const PeerMessage& message) {
  receiver_.receive(from, message);
  if (const auto* transaction = std::get_if<Transaction>(&message)) consider(*transaction);
  if (!venue_.genesis().has_role(from, Role::sequencer)) return;

  if (const auto* claim = std::get_if<Claim>(&message);
      claim != nullptr && claim->tenure == tip_.term.tenure + 1) {
    failover_ = {.group = first_group, .tenure = claim->tenure, .sequencer = from, .run = claim->run};
  }
  // A disk can lose its last records, or be restored from a backup. Voting again at those heights would fork
  // the log, so no vote is cast until another node has shown that it holds nothing later.
  if (const auto* fetch = std::get_if<Fetch>(&message)) {
    if (fetch->height > tip_.height + 1) {
      throw Failure(fmt::format(
          "this log ends at height {}, but {} has height {}; copy that node's data directory here",
          tip_.height.value, venue_.genesis().nodes[from.value].name.view(), fetch->height.value - 1));
    }
    log_confirmed_ = true;
  }
}

void Voter::consider(const Transaction& transaction) {
  if (transactions_.size() < max_commit_transactions && transaction.body.signer == admin &&
      check_envelope(venue_, transaction, whole_venue, venue_.genesis().admin_key,
                     tip_.venue_nonce + transactions_.size()) == Reason::ok) {
    transactions_.push_back(transaction);
  }
}

std::optional<Commit> Voter::next_commit(Time now) {
  if (!log_confirmed_) return std::nullopt;
  // Time in the log never goes back, so one wrong clock would stop every timer for good. Blocks from the
  // future wait for their time, and a failover drops them.
  const Time latest = std::max(now, started_at_) + clock_tolerance;
  const auto due = [&](const Block& block) { return block.head.header.time <= latest; };
  const std::deque<Block>& held = receiver_.blocks();

  // Leaves room for the transactions, and for a failover's last block.
  size_t count = 0;
  for (size_t size = 0;
       count < held.size() && due(held[count]) && size < max_commit_size - 3 * max_block_size; ++count) {
    size += encoded_size(held[count]);
  }
  if (count == 0 && transactions_.empty() && !failover_) return std::nullopt;
  Commit commit{.blocks = receiver_.take(count)};
  ConsensusBlock& block = commit.decision.block;
  if (failover_ && (held.empty() || !due(held.front()))) {
    // The old sequencer may have answered entries of a block that it never closed.
    if (auto last = receiver_.unclosed_block(); last && held.empty() && due(*last))
      commit.blocks.push_back(std::move(*last));
    block.failover = std::exchange(failover_, std::nullopt);
  }
  block.height = tip_.height + 1;
  block.parent = tip_.decision;
  block.ranges = ranges_of(venue_, commit.blocks);
  block.transactions = std::exchange(transactions_, {});
  commit.decision.certificate = {sign_finalize(venue_, membership_.self, membership_.keys.signing, block)};
  advance(commit);
  return commit;
}

void Voter::stored(const Commit& commit) {
  const PeerMessage decision = commit.decision;
  for (const NodeId node : venue_.genesis().nodes_with(Role::sequencer)) {
    if (fits_a_datagram(decision)) {
      peers_.send(node, decision);
    } else {
      send_pieces(peers_, node, {.height = commit.decision.block.height}, encode(commit));
    }
  }
}

Time Voter::tick(Time now) {
  receiver_.ask_for_gaps(now);
  return never;  // the sequencer's heartbeats drive any retry
}

void send_pieces(PeerSender& peers, NodeId to, const Fetch& fetch, ByteView commit) {
  if (commit.empty()) peers.send(to, Piece{.height = fetch.height});
  const size_t end = std::min(commit.size(), fetch.offset + max_burst);
  for (size_t offset = fetch.offset; offset < end; offset += max_slice) {
    peers.send(to, Piece{.height = fetch.height,
                         .size = static_cast<u32>(commit.size()),
                         .offset = static_cast<u32>(offset),
                         .bytes = commit.subspan(offset, std::min(max_slice, end - offset))});
  }
}

}  // namespace sunbook
