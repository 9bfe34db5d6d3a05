// Faults within Sumeragi's rounds.
#include "sim/sumeragi_plots.hpp"
#include "sim/wire.hpp"

namespace sunbook::sim::plots {

namespace {

// Whether a datagram between two nodes is lost. The message is null unless it is one of Sumeragi's.
using Sieve = std::function<bool(const Host& from, const Host& to, const sumeragi::Message* message)>;

void sift(Director& d, Sieve lost) {
  d.world.network.blocks = [&d, lost = std::move(lost)](const Packet& packet) {
    auto& hosts = d.world.hosts;
    const size_t to = packet.to.port - size_t{1000};
    if (packet.sender >= hosts.size() || to >= hosts.size()) return false;
    const auto message = peer_message(hosts[packet.sender], packet);
    const auto* consensus = message ? std::get_if<ConsensusMessage>(&*message) : nullptr;
    const auto opened = consensus != nullptr ? sumeragi::open(consensus->bytes) : std::nullopt;
    return lost(hosts[packet.sender], hosts[to], opened ? &*opened : nullptr);
  };
}

void stop_sifting(Director& d) { d.world.network.blocks = nullptr; }

// As many as may fail.
std::vector<Host*> some_voters(Director& d) {
  std::vector<Host*> voters = d.hosts(old_home, Role::voter);
  voters.resize(d.world.shape.faults());
  return voters;
}

}  // namespace

// With one phase, the others would go on to commit another block.
void one_voter_commits_alone(Director& d) {
  for (u32 turn = 0; turn < (d.world.shape.voters > 7 ? 1U : 4U); ++turn) {
    const Host& lone = *some_voters(d).front();
    const auto round = std::make_shared<u64>();
    const auto has_committed = [&lone, round] {
      return *round != 0 && sumeragi::slot_of(lone.node->log().tip().round) >= sumeragi::slot_of(*round);
    };
    sift(d,
         [&lone, round, has_committed](const Host& from, const Host& to, const sumeragi::Message* message) {
           if (&from == &lone && has_committed()) return true;
           const auto* one = std::get_if<sumeragi::SignedVote>(message);
           const auto* sum = std::get_if<sumeragi::Announcement>(message);
           const sumeragi::Vote* vote =
               one != nullptr ? &one->vote : (sum != nullptr ? &sum->certificate.vote : nullptr);
           if (vote == nullptr || vote->step != sumeragi::Step::commit) return false;
           if (*round == 0 && one != nullptr) *round = vote->round;
           return vote->round == *round && &to != &lone;
         });
    d.world.run_until("no voter commits alone", has_committed);
    // The locks must outlive a power cut.
    for (Host* other : d.world.random.percent(50) ? d.world.voters() : std::vector<Host*>{}) {
      if (other != &lone) d.mischief.take_down(*other, true, d.up_to(d.silence()));
    }
    await_blocks(d, 3);
    stop_sifting(d);
    await_blocks(d, 5);
  }
}

// If a voter could prepare only one block at a height, neither half would ever give way.
void votes_are_split(Director& d) {
  const auto voters = d.world.voters();
  sift(d, [half = voters[voters.size() / 2]->id()](const Host&, const Host& to,
                                                   const sumeragi::Message* message) {
    const auto* proposal = std::get_if<sumeragi::Proposal>(message);
    const u64 view = proposal != nullptr ? sumeragi::view_of(proposal->signed_head.head.round) : 2;
    return view < 2 && (to.id() < half) == (view == 0);
  });
  for (int turn = 0; turn < 3; ++turn) {
    d.world.run_until("no block gets past two split votes",
                      [&] { return sumeragi::view_of(d.oracle().tip().round) >= 2; });
    await_blocks(d, 1);
  }
  stop_sifting(d);
}

void collectors_fail(Director& d) {
  const std::vector<Host*> failed = some_voters(d);
  // First they are alive and deaf, which only a timeout can find out.
  sift(d, [&failed](const Host&, const Host& to, const sumeragi::Message* message) {
    return std::get_if<sumeragi::SignedVote>(message) != nullptr && std::ranges::contains(failed, &to);
  });
  await_blocks(d, 15);
  if (d.world.shape.sumeragi.collectors == 1)
    d.world.run_until("no vote goes to a second collector",
                      [&] { return sum_of(d, &sumeragi::Counters::redundant_sends) > 0; });
  stop_sifting(d);
  for (Host* host : failed) d.kill(*host);
  await_blocks(d, 15);
}

void collectors_lie(Director& d) {
  for (Host* host : some_voters(d)) d.betray(*host, Treason::lying_collector);
  d.world.run_until("no forged certificate is put on record", [&] {
    return std::ranges::contains(d.oracle().tip().electorate().cases, MisdeedKind::invalid_qc,
                                 [](const stake::Case& one) { return one.misdeed.kind; });
  });
  await_blocks(d, 15);
}

// Some voters hear no sequencer, and the rest are too few to make a quorum without them.
void slices_are_lost(Director& d) {
  std::vector<Host*> voters = d.hosts(old_home, Role::voter);
  const std::vector<Host*> cut_off =
      std::ranges::to<std::vector>(voters | std::views::take(d.world.shape.faults()));
  const bool has_liar = d.world.random.percent(50);
  if (has_liar) d.betray(*voters.back(), Treason::false_slices);
  sift(d, [&](const Host& from, const Host& to, const sumeragi::Message* message) {
    if (can_sequence(from.config.identity.role)) return std::ranges::contains(cut_off, &to);
    return std::get_if<sumeragi::Slice>(message) != nullptr && d.world.random.percent(30);
  });
  d.traffic.change_pace(d.silence() / 50);
  d.world.run_until("no payload comes in chunks",
                    [&] { return sum_of(d, &sumeragi::Counters::rbc_payload_bytes_delivered) > 5000; });
  d.traffic.change_pace(d.silence() / 5);
  if (has_liar)
    d.world.run_until("no false chunk is noticed",
                      [&] { return sum_of(d, &sumeragi::Counters::rbc_mismatch) > 0; });
  for (Host* host : voters | std::views::reverse | std::views::take(d.world.shape.faults())) d.kill(*host);
  await_blocks(d, 10);
  d.kill(*cut_off.front(), d.up_to(d.silence()));
  await_blocks(d, 10);
  stop_sifting(d);
}

void proposals_are_lost(Director& d) {
  const std::vector<Host*> deaf = some_voters(d);
  sift(d, [&deaf](const Host&, const Host& to, const sumeragi::Message* message) {
    return std::get_if<sumeragi::Proposal>(message) != nullptr && std::ranges::contains(deaf, &to);
  });
  await_blocks(d, 15);
  Director::expect(sum_of(d, &sumeragi::Counters::missing_block_fetch_signers) >
                       sum_of(d, &sumeragi::Counters::missing_block_fetch_topology),
                   "a missing block is fetched from its signers");
  stop_sifting(d);
}

void views_keep_failing(Director& d) {
  const auto factor = [&] { return d.oracle().tip().slot_terms().pacing_bps; };
  d.traffic.change_pace(d.silence() / 4);
  sift(d, [](const Host&, const Host&, const sumeragi::Message* message) {
    const auto* proposal = std::get_if<sumeragi::Proposal>(message);
    return proposal != nullptr && sumeragi::view_of(proposal->signed_head.head.round) == 0;
  });
  d.world.run_until("the governor does not slow down",
                    [&] { return factor() > d.world.shape.sumeragi.min_factor_bps; });
  stop_sifting(d);
  d.world.run_until("the governor does not speed up again",
                    [&, highest = factor()] { return factor() < highest; });
}

}  // namespace sunbook::sim::plots
