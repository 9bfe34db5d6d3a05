// A devnet of three homes with short epochs. On a busy machine any handoff may be held and come later.
#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <set>

#include "epoch/plan.hpp"
#include "process/cluster.hpp"
#include "process/queue_load.hpp"
#include "runtime/clock.hpp"

namespace sunbook::test {
namespace {

class Handoffs : public Cluster {
 protected:
  // Where the book is and where it goes, as the node that knows most has it.
  struct Outlook {
    u64 epoch;
    std::string home;
    u64 next_epoch;
    std::string next_home;
    Time boundary;  // or a little before it
    bool firm;
    bool held;
    u64 window_ms;
  };

  void begin(u32 epoch_seconds = shortest_epoch_seconds) {
    start(busy_storage, {.homes = 3, .epoch_seconds = epoch_seconds});
    load.emplace(*running);
    await_ready();
    await_trades();
  }

  [[nodiscard]] std::vector<NodeId> nodes_in(std::string_view home, std::optional<Role> role = {}) const {
    return nodes_where([&](const NodeIdentity& node) {
      return config({}).genesis.name_of(node.home) == home && node.role == role.value_or(node.role);
    });
  }

  static std::string neither_home_of(const Outlook& now) {
    return *std::ranges::find_if(homes, [&](auto home) { return home != now.home && home != now.next_home; });
  }

  Outlook await_outlook(std::string_view what, const std::function<bool(const Outlook&)>& test) {
    Outlook found{};
    await(what, [&] {
      sleep_for(millis(15));
      std::optional<u64> height;
      for (const char* home : homes) {
        const Time asked = clock_now();
        const Json now = running->status(nodes_in(home, Role::voter).back());
        if (now.is_null() || now.at("final_height").get<u64>() < height) continue;
        height = now.at("final_height").get<u64>();
        const Json& next = now.at("handoff");
        found = {.epoch = now.at("epoch"),
                 .home = now.at("book_home"),
                 .next_epoch = next.at("next_epoch"),
                 .next_home = next.at("next_home"),
                 .boundary = asked + millis(next.at("in_ms").get<u64>()),
                 .firm = next.at("firm"),
                 .held = next.at("held"),
                 .window_ms = next.at("window_ms")};
      }
      return height && test(found);
    });
    return found;
  }

  Outlook outlook() {
    return await_outlook("a status", [](const Outlook&) { return true; });
  }
  Outlook await_epoch_after(u64 epoch) {
    return await_outlook("a handoff", [&](const Outlook& now) { return now.epoch > epoch; });
  }
  Outlook await_go() {
    return await_outlook(
        "a go", [](const Outlook& now) { return now.firm && now.boundary > clock_now() + millis(200); });
  }

  void await_trades() {
    const u64 before = load->rested();
    await("final orders", [&] { return load->rested() > before + 50; });
  }

  // Once the node has replayed the opening of that epoch, or of a later one.
  Json handoffs_of(const Address& node, u64 epoch) {
    Json list;
    await("a node's handoffs", [&] {
      const auto response =
          http_call(Url::parse(node.text()).value(), {.method = "GET", .target = "/v1/handoffs"}, seconds(2));
      list = response && response->status == 200 ? Json::parse(response->body) : Json();
      return !list.empty() && list.back().at("next_epoch") >= epoch;
    });
    return list;
  }

  // A node that has restarted lists only what it has replayed since.
  void expect_agreement(const Address& node, u64 epoch) {
    for (const Json& handoff : handoffs_of(node, epoch)) {
      auto& [first, witnesses] =
          agreed.try_emplace(handoff.at("epoch").get<u64>(), handoff, std::set<std::string>{}).first->second;
      for (const char* key : {"seals", "log_hash", "state_root", "next_epoch", "next_home"})
        EXPECT_EQ(handoff.at(key), first.at(key)) << node.text() << ": " << handoff;
      witnesses.insert(node.text());
    }
  }

  void expect_agreement(u64 epoch) {
    for (const NodeId node : nodes()) expect_agreement(config(node).http, epoch);
  }

  // Tries again if the epoch that it chose has come too near.
  Json amend_schedule(const std::function<Command()>& arguments) {
    std::string out;
    await("a change to the schedule", [&] {
      Command command = arguments();
      command.append_range(Command{"--dir", dir, "--json"});
      Child child(scratch.path(), command);
      if (child.finish() != 0 && !child.errors().contains("TOO_LATE"))
        throw std::runtime_error(child.errors());
      out = child.out();
      return child.finish() == 0;
    });
    return Json::parse(out);
  }

  static constexpr std::array homes{"TYO", "LDN", "NYC"};

  std::optional<QueueLoad> load;
  std::map<u64, std::pair<Json, std::set<std::string>>> agreed;  // by the epoch that ended
};

TEST_F(Handoffs, KeepEveryOrderAndItsPlace) {
  begin(wanted("SUNBOOK_EPOCH_SECONDS", shortest_epoch_seconds));
  Outlook last = outlook();
  for (u32 done = 0; done < wanted("SUNBOOK_HANDOFFS", 3) && !HasFailure(); ++done) {
    sleep_for(last.boundary - clock_now());
    last = await_outlook("another home",
                         [&](const Outlook& now) { return now.epoch > last.epoch && now.home != last.home; });
    await_trades();
    expect_agreement(last.epoch);
  }
  const u64 epoch = last.epoch;
  load->finish();
  EXPECT_GT(load->queued(), 0U);
  for (const auto& [ended, record] : agreed)
    EXPECT_TRUE(ended >= epoch || record.second.size() == 18) << ended;

  running.reset();
  const Command replay{"replay", "--json", "--config", config(voters().back()).file};
  succeed(replay);
  const Json& sealed = std::prev(agreed.lower_bound(epoch))->second.first;
  Command up_to_a_seal = replay;
  up_to_a_seal.append_range(Command{"--height", sealed.at("height").dump()});
  EXPECT_EQ(Json::parse(succeed(up_to_a_seal)).at("state_root"), sealed.at("state_root"));
}

TEST_F(Handoffs, OutliveTheOldSequencerAndTheNew) {
  begin();
  for (const bool old : {true, false}) {
    const Outlook go = await_go();
    const std::string leader = status(nodes_in(go.home, Role::voter).back()).at("sequencer");
    const std::vector<NodeId> victim =
        old ? nodes_where([&](const NodeIdentity& node) { return node.name.view() == leader; })
            : nodes_in(go.next_home, Role::sequencer);
    // No window is shorter than the 35 ms between the nearest homes.
    sleep_for((old ? go.boundary - millis(10) : go.boundary + millis(20)) - clock_now());
    kill_nodes(victim);
    await_epoch_after(go.epoch);
    await_trades();
    restart(victim.front());
    await_ready();
  }
  load->finish();
  expect_agreement(outlook().epoch);
}

TEST_F(Handoffs, AreHeldForAHomeWithoutAQuorum) {
  begin();
  const std::string target =
      neither_home_of(await_outlook("a quiet moment", [](const Outlook& now) { return !now.firm; }));
  std::vector<NodeId> victims = nodes_in(target, Role::voter);
  victims.resize(2);
  kill_nodes(victims);
  const Outlook hold =
      await_outlook("a hold", [&](const Outlook& now) { return now.held && now.next_home == target; });
  await_trades();
  EXPECT_NE(await_epoch_after(hold.epoch).home, target);
  await_trades();

  for (const NodeId node : victims) restart(node);
  const Outlook there =
      await_outlook("the home's turn", [&](const Outlook& now) { return now.home == target; });
  await_trades();
  load->finish();
  expect_agreement(there.epoch);
}

TEST_F(Handoffs, TheAdminReassignsAStrandedEpoch) {
  begin();
  // The new home must go down before the boundary, or its voters may have armed.
  Outlook go{};
  for (;;) {
    go = await_go();
    if (go.next_home == go.home) continue;
    kill_nodes(nodes_in(go.next_home));
    if (clock_now() < go.boundary) break;
    for (const NodeId node : nodes_in(go.next_home)) restart(node);
    await_epoch_after(go.epoch);
  }
  // Its voters come back deaf to their peers, since they listen at other addresses.
  std::map<NodeId, std::string> texts;
  for (const NodeId node : nodes_in(go.next_home, Role::voter)) {
    const NodeConfig& voter = config(node);
    const std::string deaf = fmt::format("[listen]\npeer = '127.0.0.2:{}'\nsecond = '127.0.0.2:{}'\n",
                                         voter.own.peer.port, voter.own.second.port);
    texts[node] = read_file(voter.file);
    write_file(voter.file, boost::replace_first_copy(texts[node], "[listen]\n", deaf));
    restart(node);
  }
  for (const auto& [node, text] : texts) {
    status(node);
    write_file(config(node).file, text);
  }
  const u64 soonest_ms = Leads::of(config({}).genesis).reassign.value / millis(1).value;
  await_outlook("a stranded epoch", [&](const Outlook& now) { return now.window_ms > soonest_ms; });

  const std::string third = neither_home_of(go);
  const Json done = Json::parse(succeed({"admin", "reassign", "--epoch", std::to_string(go.next_epoch),
                                         "--home", third, "--dir", dir, "--json"}));
  EXPECT_EQ(done.at("epoch"), go.next_epoch + 1);
  await_epoch_after(go.epoch);
  await_trades();

  for (const NodeId node : nodes_in(go.next_home)) restart(node);
  await_outlook("the stranded home's next turn",
                [&](const Outlook& now) { return now.home == go.next_home; });
  await_trades();
  load->finish();
  expect_agreement(outlook().epoch);
  EXPECT_EQ(agreed.at(go.epoch).first.at("next_epoch"), go.next_epoch + 1);
  EXPECT_EQ(agreed.at(go.epoch).first.at("next_home"), third);
}

TEST_F(Handoffs, BringAnEnrolledVoterIntoACrew) {
  begin();
  const std::string key = scratch.path() / "node.key";
  succeed({"keygen", "--out", key});
  std::vector<Address> addresses;
  for (std::deque<UdpSocket> free; free.size() < 3;)
    addresses.push_back(free.emplace_back(Address::parse("127.0.0.2:0").value()).address());
  const std::string peer = addresses[0].text();
  const std::string second = addresses[1].text();
  const Json enrolled = amend_schedule([&] {
    return Command{"admin", "enrol", "LDN/newcomer=" + key + ".pub", "--peer", peer, "--second", second};
  });
  ASSERT_EQ(enrolled.value("id", 0), 18) << enrolled;

  const std::vector<NodeId> old_voters = nodes_in("LDN", Role::voter);
  const NodeConfig& model = config(old_voters.front());
  std::string text = read_file(model.file);
  boost::replace_first(text, model.identity.name.view(), "newcomer");
  boost::replace_first(text, "../genesis.toml", dir + "/genesis.toml");
  boost::replace_first(text, model.http.text(), addresses[2].text());
  text += fmt::format(
      "[nodes.newcomer]\npeer = '{}'\nsecond = '{}'\n[enrolled]\nnumber = 18\nrole = 'voter'\nhome = 'LDN'\n",
      peer, second);
  const Child newcomer(scratch.path(), {"node", "--config", file("node.toml", text)});

  u64 first = 0;
  amend_schedule([&] {
    first = (outlook().epoch + 3) / 3 * 3 + 1;
    Command command{"admin", "epoch", "--epoch", std::to_string(first), "--node", "newcomer"};
    for (const NodeId node : nodes_in("LDN")) {
      if (node != model.self)
        command.append_range(Command{"--node", std::string(config(node).identity.name.view())});
    }
    return command;
  });
  const auto await_london = [&](u64 least) {
    return await_outlook("London's turn",
                         [&](const Outlook& now) { return now.home == "LDN" && now.epoch >= least; })
        .epoch;
  };
  await("the new crew in the schedule",
        [&] { return succeed({"admin", "schedule", "--dir", dir}).contains("newcomer"); });
  first = await_london(first);

  // Now London has no quorum without it.
  kill_nodes({old_voters[0], old_voters[1]});
  const u64 last = await_epoch_after(await_london(first + 1)).epoch;
  await_trades();
  load->finish();
  expect_agreement(addresses[2], last);
  expect_agreement(config({}).http, last);
  const std::string table = succeed({"admin", "handoffs", "--dir", dir});
  EXPECT_TRUE(table.contains(agreed.at(first).first.value("state_root", "").substr(0, 16))) << table;
}

}  // namespace
}  // namespace sunbook::test
