#include <fmt/format.h>
#include "archive/mirror.hpp"
#include "benchmarks.hpp"
#include "devnet/latency.hpp"
#include "devnet/listings.hpp"
#include "runtime/clock.hpp"
#include "trading_floor.hpp"

namespace sunbook::bench {

namespace {

// A replica that is given commits as a node's state thread is, but with no voters before it.
class LoneReplica {
 public:
  explicit LoneReplica(u32 accounts) : venue_(genesis_for(accounts)) {
    commit({.failovers = {{.tenure = {1}}}, .annex = chain::Annex{}});
  }

  static Secret key(u32 number) { return hash({encode(number)}); }
  [[nodiscard]] const chain::State& state() const { return replica.chain()->state(); }

  // Account 0 has a key, and each has two assets.
  void deposit(u32 first, u32 count) {
    chain::Attest attest;
    for (u64 number = state().bridge.events; const u32 account : std::views::iota(first, first + count)) {
      const PublicKey owner =
          chain::owner_of(account == 0 ? evm_address(key(0)).value() : load<EvmAddress>(key(account).data()));
      for (const auto& asset : state().assets | std::views::take(2))
        attest.events.push_back(
            {.number = ++number,
             .what = chain::Deposit{
                 .owner = owner, .token = asset.terms.token, .amount = {u128{million} + account}}});
    }
    std::vector<chain::Item> items(3);
    for (u32 seat = 0; seat < items.size(); ++seat)
      items[seat] = item(chain::Signer::bridge_of(seat), key(1 + seat), attest);
    pass(millis(400), std::move(items));
  }

  chain::Item item(const chain::Signer& signer, const Secret& secret, const chain::Action& action) {
    return chain::sign_item_evm(venue_, secret,
                                {.signer = signer,
                                 .nonce = state().credential(signer).value().usage.nonce + 1,
                                 .max_fee = million,
                                 .action = encode_action(action)});
  }

  // One commit, whose block settles those before it.
  void pass(Duration span, std::vector<chain::Item> items = {}) {
    now_ = now_ + span;
    const GroupTip& tip = replica.tip().of(first_group);
    const Bytes settle = encode(Control{Settle{.block = tip.block, .height = replica.tip().height}});
    Bytes entries(entry_header_size + max_entry_payload);
    entries.resize(static_cast<size_t>(
        write_entry(entries.data(), {.stamp = now_, .kind = EntryKind::control, .payload = settle}) -
        entries.data()));
    const BlockHeader header = tip.next_header(entries, now_, Phase::trading);
    commit({.ranges = {{.first = header.height, .last = {.header = header}}},
            .annex = chain::Annex{.items = std::move(items)}},
           {std::make_shared<const Block>(header, std::move(entries))});
    replica.chain()->take_news();
  }

 private:
  static Genesis genesis_for(u32 accounts) {
    Genesis genesis{.time = Time{} + seconds(1'000'000),
                    .limits = {.accounts = accounts + 128, .sessions = 64, .assets = 4},
                    .epoch_seconds = longest_epoch_seconds,
                    .chain = devnet_founding(1)};
    genesis.epoch_origin = genesis.time;
    chain::Founding& founding = *genesis.chain;
    founding.parameters.checkpoint_seconds = 86'400;
    for (u8 number = 0; chain::AssetTerms& asset : founding.assets) asset.token = {++number};
    for (const Seat seat : chain::all_seats()) {
      founding.operators[seat.value] = {.identity = key(100U + seat.value),
                                        .bridge_key = evm_address(key(1U + seat.value)).value()};
      for (const Role role : {Role::sequencer, Role::voter})
        genesis.nodes.push_back(
            NodeKeys::from(key(static_cast<u32>(genesis.nodes.size()))).identity({}, role, {}, {}, seat));
    }
    return genesis;
  }

  void commit(ConsensusBlock block, Chain blocks = {}) {
    block.height = replica.tip().height + 1;
    block.round = block.height.value;
    replica.apply({.decision = {.block = std::move(block)}, .blocks = std::move(blocks)});
  }

  Venue venue_;
  Time now_ = venue_.genesis().time;

 public:
  Replica replica{venue_, {}};
};

// Final marks wait for the state thread, so its longest task is what a post can add to finality.
void measure_post(const Settings& settings, Figures& figures) {
  constexpr u32 at_a_time = 128;
  const u32 accounts = (settings.scaled(1'000'000) + at_a_time - 1) / at_a_time * at_a_time;
  LoneReplica rig(accounts);
  for (u32 first = 0; first < accounts; first += at_a_time) rig.deposit(first, at_a_time);
  rig.pass(seconds(10));
  invariant(rig.state().bridge.cuts == 1);  // so the next has every account to hash
  Duration busy;
  const auto run = [&](const std::string& name, const std::function<bool(u32)>& goes_on) {
    Latency turns;
    for (u32 turn = 0; goes_on(turn); ++turn) {
      const Time start = clock_now();
      rig.pass(millis(1));
      const Time applied = clock_now();
      rig.replica.chain()->work_ahead();
      busy = busy + (clock_now() - applied);
      turns.add(clock_now() - start);
    }
    figures.add(name + ".p50_ms", turns.nanos_at(50) / 1e6);
    figures.add(name + ".p99_ms", turns.nanos_at(99) / 1e6);
    figures.add(name + ".max_ms", turns.nanos_at(100) / 1e6);
  };
  run("post.turn_without", [](u32 turn) { return turn < 10'000; });
  const AccountId payer = *rig.state().owners.find(chain::owner_of(evm_address(LoneReplica::key(0)).value()));
  const u64 number = rig.state().bridge.cuts + 1;
  rig.pass({1}, {rig.item(chain::Signer::of(payer), LoneReplica::key(0),
                          chain::Withdraw{chain::bond_asset, {1}, {0xee}})});
  invariant(rig.state().withdrawals.rows().size() == 1);
  busy = {};
  run("post.turn_with", [&](u32) { return rig.state().post(number) == nullptr; });
  figures.add("post.accounts", rig.state().accounts.rows().size());
  figures.add("post.leaves", rig.replica.chain()->cutter().stake_count());
  figures.add("post.hashing_s", static_cast<double>(busy.value) / 1e9);
  figures.add("post.cut_to_published_s", rig.state().second - rig.state().bridge.cut_second);
}

void measure_sync(const Settings& settings, Figures& figures) {
  namespace fs = std::filesystem;
  const Workload workload = make_workload("quote", {.seed = settings.seed});
  const ScratchDirectory scratch;
  Devnet devnet(scratch.path() / "devnet", own_program(), {.chain = true, .epoch_seconds = 600});
  TradingFloor floor(devnet, workload);
  floor.set_up();
  const u64 before = floor.final_messages();
  const auto rate_since = [](Time start, u64 messages) { return per_second(messages, clock_now() - start); };
  Time start = clock_now();
  floor.flood(settings.load_span(10'000));
  figures.add("sync.live_msgs_per_s", rate_since(start, floor.final_messages() - before));
  floor.tally.report("sync", figures);

  ChainArchive archive(scratch.path() / "archive", devnet.venue().venue().genesis());
  ArchiveMirror mirror(archive, devnet.venue(), {});
  start = clock_now();
  mirror.catch_up();
  mirror.flush(true);
  figures.add("sync.mirror_msgs_per_s", rate_since(start, floor.final_messages()));

  // One that sequences no epoch for a long while.
  const NodeConfig fresh = devnet.layout().configs().at(chain::seats - 1);
  devnet.kill(fresh.self);
  while (devnet.deaths().empty()) sleep_for(millis(1));
  fs::remove_all(fresh.data);
  start = clock_now();
  devnet.restart(fresh.self);
  for (Json status; status.is_null() || status.at("final_height") < mirror.height().value;
       status = devnet.status(fresh.self))
    sleep_for(millis(5));
  figures.add("sync.new_node_msgs_per_s", rate_since(start, floor.final_messages()));

  for (const NodeId node : devnet.venue().venue().all_nodes()) devnet.kill(node);
  start = clock_now();
  u64 bytes = 0;
  ArchiveReplay replay(archive, {});
  while (const Commit* commit = replay.step()) bytes += encoded_size(*commit);
  figures.add("sync.archive_replay_msgs_per_s", rate_since(start, floor.final_messages()));
  u64 stored = 0;
  for (const auto& file : fs::directory_iterator(scratch.path() / "archive"))
    stored += file.path().extension() == ".segment" ? file.file_size() : 0;
  figures.add("sync.compression", static_cast<double>(bytes) / static_cast<double>(stored));
}

}  // namespace

void bridge_mode(const Settings& settings, Figures& figures) {
  if (settings.includes("sync")) measure_sync(settings, figures);
  if (settings.includes("post")) measure_post(settings, figures);
}

}  // namespace sunbook::bench
