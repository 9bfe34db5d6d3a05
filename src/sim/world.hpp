#pragma once

#include "sim/keys.hpp"
#include "sim/trader.hpp"

namespace sunbook::sim {

// What a simulated venue is made of.
struct Shape {
  u32 homes = 1;
  u32 first_home = 0;  // of Tokyo, London and New York
  u32 groups = 1;
  u32 voters = 4;    // these are for each home
  u32 standbys = 1;  // of each group
  u32 observers = 0;
  u32 data_nodes = 0;          // of each group
  u32 reference_percent = 20;  // of the nodes that may run that engine
  u32 traders = 3;             // accounts, each with a session in every group
  u32 most_lanes = 1;
  u32 lane_packets = most_lane_packets;
  Limits limits{.orders = 512,
                .orders_per_account = 512,
                .accounts = 64,
                .sessions = 16,
                .assets = 4,
                .books = 2,
                .messages_per_second = 1'000'000,
                .history_records = 16'384};
  std::optional<chain::Parameters>
      chain;  // a chain has five voters, and a sequencer of each operator for each group
  Protocol protocol{};
  SumeragiParameters sumeragi;
  sumeragi::Tuning tuning;
  std::vector<u64> stakes;  // of each home's voters, if not 10,000 each. A voter's owner has its number.
  Timing timing;
  StorageConfig storage{
      .segment_bytes = 32'768, .snapshot_bytes = 16'384, .journal_bytes = 65'536, .page_bytes = 512};
  const SignatureScheme* scheme = &cheap_signatures();
  Time start = start_time;
  u32 epoch_seconds = usual_epoch_seconds;
  Duration first_boundary = seconds(usual_epoch_seconds);  // after the start

  // Not taken from the roster, whose quorum is among the things under test.
  [[nodiscard]] u32 faults() const { return (voters - 1) / 3; }
};

Genesis genesis_of(const Shape& shape);

// A whole venue and its clients in one thread, on a virtual clock, network and disks. The nodes come home by
// home, in this order: the sequencer, the voters, the standbys, the observers, the data nodes, and then the
// later groups' own. None is started yet.
class World : public Ground {
 public:
  World(u64 seed, const Shape& world_shape);

  // Another machine with the same key, address and disk content.
  Host& add_twin(const Host& original);
  // A machine for the node that the log will enrol next.
  Host& add_newcomer(Role role, HomeId home, Seat seat = {});

  // Throws Violation, saying `what` did not happen, if that takes more than a virtual minute.
  void run_until(std::string_view what, const std::function<bool()>& done);

  // Each call takes the signer's next nonce.
  Transaction next_transaction(AccountId signer, const Action& action, GroupId group = first_group);
  // The answer comes later, or never if the node stops.
  static void post(Host& host, const std::vector<Transaction>& transactions, HttpReply reply);
  // Runs the world until the answer comes. The error says why none did.
  std::expected<HttpResponse, std::string> call(Host& host, const HttpRequest& request);
  // For a session whose key is the public half of `secret`.
  [[nodiscard]] SessionSetup session_setup(SessionId id, const Secret& secret,
                                           GroupId group = first_group) const;

  [[nodiscard]] std::vector<Host*> hosts_where(const std::function<bool(const Host&)>& test);
  [[nodiscard]] std::vector<Host*> voters();
  // On a chain.
  [[nodiscard]] Host& host_of(Seat seat, Role role, HomeId home = {}, GroupId group = first_group);
  [[nodiscard]] bool is_honest(Seat seat) const;
  // The one that leads the latest tenure. Null if none does.
  [[nodiscard]] Host* sequencer(GroupId group = first_group);
  [[nodiscard]] GroupId any_group() { return {static_cast<u16>(random.below(shape.groups))}; }

  const Shape shape;
  const Venue venue;
  std::deque<Host> hosts;
  std::deque<Trader> traders;

 private:
  [[nodiscard]] NodeAddresses addresses_of(NodeId node) const;
  Host& add_host(NodeId number, const NodeIdentity& identity);

  std::map<std::pair<AccountId, GroupId>, u64> nonces_;
};

}  // namespace sunbook::sim
