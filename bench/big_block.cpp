// One large block through Sumeragi, with a thread for each voter.
#include <deque>
#include <future>
#include "benchmarks.hpp"
#include "consensus/sumeragi/telemetry.hpp"
#include "peer/peer_link.hpp"
#include "replica/tip.hpp"
#include "runtime/clock.hpp"
#include "runtime/files.hpp"
#include "runtime/system.hpp"
#include "runtime/udp.hpp"
#include "storage/journal.hpp"

namespace sunbook::bench {

namespace {

constexpr u8 big_block_voters = 4;

// The real engine, links and journal, around a host whose only work is one payload that the leader alone has.
class BareVoter final : private ConsensusHost, private PeerLink::Handler {
 public:
  BareVoter(Membership membership, UdpSocket& socket, const std::filesystem::path& directory,
            const Bytes& payload)
      : membership_(std::move(membership)),
        socket_(socket),
        disk_(directory, DirectoryDisk::Access::owner),
        source_(payload) {
    const ConsensusSetup setup{.venue = venue(),
                               .roster = tip_.roster(venue()),
                               .self = membership_.self,
                               .key = membership_.keys.signing,
                               .anchor = tip_.anchor(),
                               .vote_secret = membership_.keys.voting,
                               .telemetry = &telemetry_};
    consensus_ = make_consensus(setup, {.whole = true}, static_cast<ConsensusHost&>(*this), drops_);
  }

  void run_until(const std::function<bool()>& done) {
    for (const Time deadline = clock_now() + seconds(30); !done();) {
      if (clock_now() > deadline) throw Failure("the big block does not become final");
      do {
        link_.receive(socket_.receive(), *this, clock_now());
      } while (!socket_.drained());
      const Time now = clock_now();
      const Time due = std::min({link_.tick(now), consensus_->tick(now), now + millis(2)});
      flush();
      wait_readable({socket_.fd()}, due - clock_now());
    }
  }

  std::atomic<size_t> peers;
  std::atomic<Time> decided_at = never;
  std::atomic<bool> has_work_now;

 private:
  [[nodiscard]] const Venue& venue() const { return membership_.venue; }

  void on_message(NodeId from, const PeerMessage& message, Time now) override {
    consensus_->receive(from, std::get<ConsensusMessage>(message).bytes, now);
  }
  void on_key(NodeId /*peer*/, const TagKey& /*key*/) override { ++peers; }

  bool has_work(const Pending& /*pending*/, u64 /*round*/, Time /*now*/) override {
    return has_work_now && decided_at.load() == never;
  }
  std::optional<ConsensusBlock> build(const Pending& pending, u64 round, bool /*even_empty*/,
                                      Time now) override {
    if (!has_work(pending, round, now)) return std::nullopt;
    payload_ = source_;
    return ConsensusBlock{
        .height = {1}, .round = round, .ranges = {{.last = {.header = {.entries_root = hash({payload_})}}}}};
  }
  Verdict verify(const Pending& /*pending*/, const ConsensusBlock& block, NodeId /*leader*/,
                 Time now) override {
    return secure(block, now) ? Verdict::valid : Verdict::waiting;
  }
  [[nodiscard]] bool holds(const ConsensusBlock& /*block*/) const override { return !payload_.empty(); }
  [[nodiscard]] Bytes payload_of(const ConsensusBlock& /*block*/) const override { return payload_; }
  bool take_payload(const ConsensusBlock& block, ByteView payload) override {
    if (hash({payload}) == block.ranges.front().last.header.entries_root) payload_.assign_range(payload);
    return holds(block);
  }
  bool secure(const ConsensusBlock& block, Time /*now*/) override {
    if (holds(block)) journal_.keep(block.round, payload_);
    return holds(block);
  }
  bool decide(const Decision& decision, Time /*now*/) override {
    if (holds(decision.block)) decided_at = clock_now();
    return holds(decision.block);
  }
  [[nodiscard]] SlotTerms terms() const override { return tip_.slot_terms(); }
  [[nodiscard]] bool is_restless(Time /*now*/) const override { return false; }
  [[nodiscard]] bool is_congested() const override { return false; }
  [[nodiscard]] bool is_heard(NodeId /*voter*/, Time /*now*/) const override { return true; }
  void accuse(NodeId /*voter*/, ByteView /*proof*/) override { throw Failure("an honest voter is accused"); }
  void send(NodeId to, ByteView message) override {
    link_.outlet().send(to, ConsensusMessage{.bytes = message});
  }
  void flush() override { link_.outlet().flush(); }
  void note(u64 round, ByteView note) override { journal_.note(round, note); }
  void sync() override {
    flush();
    journal_.sync();
  }

  Membership membership_;
  UdpSocket& socket_;
  UdpSender sender_{socket_};
  DirectoryDisk disk_;
  Journal::Recovered recovered_;
  Journal journal_{disk_, venue().id(), {}, recovered_};
  Drops drops_;
  PeerLink link_{membership_, random_secret(), {}, sender_, drops_};
  Tip tip_ = Tip::first(venue());
  sumeragi::Telemetry telemetry_;
  std::unique_ptr<Consensus> consensus_;
  const Bytes& source_;
  Bytes payload_;
};

}  // namespace

double time_big_block(size_t bytes, u64 seed) {
  Bytes payload(bytes);
  expand({encode(seed)}, payload);
  Genesis genesis{.group_count = max_groups, .protocol = Protocol::sumeragi};
  std::deque<UdpSocket> sockets;
  std::vector<NodeAddresses> addresses;
  for (u8 node = 0; node < big_block_voters; ++node) {
    genesis.nodes.push_back(NodeKeys::from({node}).identity({}, Role::voter));
    addresses.push_back({.peer = sockets.emplace_back(Address::loopback(0)).address()});
  }
  const Venue venue(genesis);
  const ScratchDirectory scratch;
  std::deque<BareVoter> voters;
  for (u8 node = 0; node < big_block_voters; ++node)
    voters.emplace_back(
        Membership{.venue = venue, .self = {node}, .keys = NodeKeys::from({node}), .addresses = addresses},
        sockets[node], scratch.path() / std::to_string(node), payload);

  const auto run_all_until = [&](const std::function<bool(const BareVoter&)>& test) {
    std::vector<std::future<void>> threads;
    threads.reserve(voters.size());
    for (BareVoter& voter : voters)
      threads.push_back(std::async(
          std::launch::async, [&] { voter.run_until([&] { return std::ranges::all_of(voters, test); }); }));
    for (std::future<void>& thread : threads) thread.get();
  };
  run_all_until([](const BareVoter& voter) { return voter.peers >= big_block_voters - 1; });
  for (BareVoter& voter : voters) voter.has_work_now = true;
  const Time start = clock_now();
  run_all_until([](const BareVoter& voter) { return voter.decided_at.load() != never; });
  const Time end = std::ranges::max(
      voters | std::views::transform([](const BareVoter& voter) { return voter.decided_at.load(); }));
  return per(end - start, 1'000'000);
}

}  // namespace sunbook::bench
