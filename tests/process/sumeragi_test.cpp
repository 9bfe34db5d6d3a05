#include <fmt/format.h>
#include <sys/socket.h>
#include "consensus/sumeragi/evidence.hpp"
#include "node/venue_files.hpp"
#include "process/chain_program.hpp"
#include "runtime/system.hpp"
#include "runtime/udp.hpp"

namespace sunbook::test {

namespace {

class SumeragiNodes : public ChainProgram {
 protected:
  Json ops(const std::string& words) { return run("ops sumeragi " + words); }
  NodeId named(const Json& name) {
    return nodes_where([&](const NodeIdentity& node) { return name == node.name.view(); }).front();
  }
  void await_mode(const std::string& mode) {
    await(mode, [&] { return ops("status").at("consensus_mode") == mode; });
  }

  u64 sumeragi_metric(const std::string& name) {
    return metric(config(voters().front()).http, "sumeragi_" + name);
  }

  // Two prepare votes of one round. The second is by `second`.
  std::string evidence_against(NodeId voter, NodeId second) {
    const Venue& known = venue().venue();
    const auto vote = [&](NodeId by, u8 block) {
      const sumeragi::Vote one{.round = 1, .block = {block}};
      return sumeragi::SignedVote{
          one, bls().sign(NodeKeys::from(read_secret(config(by).key_file)).voting, known.digest(one))};
    };
    return to_hex(
        encode(Indictment{{.voter = voter, .round = 1},
                          encode(sumeragi::Proof{sumeragi::TwoVotes{vote(voter, 1), vote(second, 2)}})}));
  }
};

// Both change with every block, so whoever is killed is soon wanted in each part.
TEST_F(SumeragiNodes, SendGivesTheEventsOfMatchWhileALeaderAndACollectorAreKilled) {
  start(busy_storage, {.protocol = Protocol::sumeragi, .observers = 1});
  trade(2000);
  for (const char* part : {"/topology/0/peer_id", "/collectors/0/peer_id"}) {
    const Json before = ops("status").at("view_change_install_total");
    NodeId victim;
    trade(8000, [&] { kill_nodes({victim = named(ops("collectors").at(Json::json_pointer(part)))}); });
    await("a view change", [&] { return ops("status").at("view_change_install_total") > before; });
    restart(victim);
    await_ready();
  }
  trade(4000, [&] { kill_nodes({{0}}); });
  restart({0});
  expect_the_events_of_match();
  await_one_root();
  succeed({"replay", "--config", config(voters().front()).file});
}

TEST_F(SumeragiNodes, EachCommandShowsWhatHasHappened) {
  start(busy_storage, {.protocol = Protocol::sumeragi,
                       .parameters = SumeragiParameters{
                           .period_ms = 2000, .commit_window_ms = 700, .reveal_window_ms = 700}});
  trade(500);
  await("a named root", [&] { return ops("status").at("certified_root").at("height") > 0; });
  const Json last = ops("status").at("commit_qc");
  const Json certificate = ops("commit-qc " + last.at("block_hash").get<std::string>());
  EXPECT_EQ(certificate, ops("commit-qc " + last.at("height").dump()));
  EXPECT_GE(certificate.at("signers").size(), 3U);
  EXPECT_NE(certificate.at("certified_state_root"), to_hex(Hash{}));
  fail(1, "no Sumeragi certificate", on_devnet("ops sumeragi commit-qc 99999999"));

  EXPECT_EQ(ops("params").at("collectors").at("k"), 1);
  EXPECT_EQ(ops("configuration").at("sumeragi").at("mode_flip_enabled"), true);
  EXPECT_EQ(ops("collectors").at("topology").size(), 4U);
  EXPECT_GE(ops("pacemaker").at("timeouts").at("propose_ms"), 87.5);
  EXPECT_GT(ops("phases").at("ema_ms").at("pipeline_total_ms"), 0);
  EXPECT_GT(ops("telemetry").at("certificates_formed_total"), 0);
  EXPECT_GT(ops("rbc status").at("rbc_ready_broadcasts_total"), 0);
  EXPECT_FALSE(ops("rbc sessions").at("sessions").empty());
  await("a period in which all reveal", [&] { return ops("vrf-epoch").at("reveals_total") == 4; });
  EXPECT_EQ(ops("vrf-penalties --period 0").at("period"), 0);
  EXPECT_GT(sumeragi_metric("blocks_committed_total"), 0U);
  for (const char* words : {"status", "params", "configuration", "collectors", "pacemaker", "phases",
                            "telemetry", "rbc status", "rbc sessions", "vrf-epoch", "evidence list"})
    EXPECT_FALSE(succeed(on_devnet(fmt::format("ops sumeragi {}", words))).contains('{')) << words;

  sockaddr_in6 address{};
  const socklen_t size = to_sockaddr(config(voters().front()).http, address);
  const Descriptor stream(socket(AF_INET, SOCK_STREAM, 0), "socket");
  ASSERT_EQ(connect(stream.get(), reinterpret_cast<const sockaddr*>(&address), size), 0);
  const std::string_view request = "GET /v1/sumeragi/status/sse HTTP/1.1\r\nHost: x\r\n\r\n";
  ASSERT_EQ(write(stream.get(), request.data(), request.size()), std::ssize(request));
  std::string events;
  await("two events", [&] {
    std::array<char, 8192> buffer{};
    events.append(buffer.data(), static_cast<size_t>(std::max<ssize_t>(
                                     0, recv(stream.get(), buffer.data(), buffer.size(), MSG_DONTWAIT))));
    return events.contains("}\n\ndata: {");
  });
  EXPECT_TRUE(events.contains("Content-Type: text/event-stream\r\n"));
}

TEST_F(SumeragiNodes, ForgedEvidenceIsRefusedAndTrueEvidenceCountsOnce) {
  start(busy_storage, {.protocol = Protocol::npos, .parameters = SumeragiParameters{}});
  const std::vector<NodeId> all = voters();
  const std::string submit = "ops sumeragi evidence submit --evidence-hex ";
  const std::string proof = evidence_against(all[1], all[1]);
  fail(1, "invalid consensus evidence", on_devnet(submit + evidence_against(all[1], all[2])));
  fail(1, "invalid consensus evidence", on_devnet(submit + to_hex(encode(all[2])) + proof.substr(2)));
  fail(2, "invalid consensus evidence", on_devnet(submit + proof.substr(2)));
  for (const std::string body : {"", "[]", R"({"evidence_hex": 5})", R"({"evidence_hex": "0xzz"})"})
    EXPECT_EQ(ask("/v1/sumeragi/evidence", Bytes(std::from_range, bytes_of(body))).status, 400U) << body;
  await_one_root();
  EXPECT_EQ(ops("evidence count").at("count"), 0);

  for (int again = 0; again < 2; ++again) run(submit + proof);
  await_one_root();
  EXPECT_EQ(ops("evidence count --node tyo-seq-0").at("count"), 1);
  EXPECT_EQ(sumeragi_metric("evidence_records_total"), 1U);
  EXPECT_EQ(ops("evidence list --kind double_commit").at("total"), 0);
  const Json record = ops("evidence list --kind DoublePrepare").at("records").at(0);
  EXPECT_EQ(std::pair(record.at("voter"), record.at("penalty")),
            std::pair(Json("tyo-voter-1"), Json("pending")));
  run("admin cancel-penalty " + record.at("id").get<std::string>());
  await("the pardon", [&] { return ops("evidence list").at("records").at(0).at("penalty") == "cancelled"; });
}

TEST_F(SumeragiNodes, AVenueSwitchesToNposAndItsElectionDropsAVoter) {
  start(busy_storage, {.epoch_seconds = 4, .voters = 5});
  run("admin grant-stake 700 --account alice");
  await_one_root();
  run("stake nominate tyo-voter-0 700 --account alice");
  fail(1, "INSUFFICIENT_FUNDS: this key has less free", on_devnet("stake bond tyo-voter-0 10001"));
  fail(1, "everyone else nominates", on_devnet("stake bond tyo-voter-1 1 --account alice"));
  fail(1, "has another owner", on_devnet("admin grant-stake 5 --account alice --voter tyo-voter-0"));
  fail(1, "min_finality_ms above block_time_ms", on_devnet("admin tune min_finality_ms 5000"));
  run("stake unbond tyo-voter-4 10000");
  run("admin tune collectors.k 2");
  fail(2, "collectors.k must be from 1", on_devnet("admin tune collectors.k 0"));
  run(fmt::format("admin epoch --epoch {} --npos",
                  run("admin schedule").at("next").at("epoch").get<u64>() + 2));
  await("the election", [&] {
    trade(200);
    const Json now = ops("status");
    return now.at("consensus_mode") == "npos" && now.at("commit_quorum").at("weight") == 40'700;
  });
  EXPECT_EQ(ops("params").at("collectors").at("k"), 2);
  EXPECT_EQ(run("stake show").at("candidates").at(4).at("weight_now"), 0);
  await_one_root();
}

TEST_F(SumeragiNodes, AChainsOperatorsSwitchItsEngineAndItsProofsStillHold) {
  start(busy_storage, {.chain = true, .epoch_seconds = 4});
  pass("switch-consensus npos");
  await_mode("npos");
  run("wallet deposit USDT 10 --account dora");
  run("wallet allocate USDT 1 --account dora");
  EXPECT_EQ(run("wallet balance --account dora").at("verified"), true);
}

}  // namespace

}  // namespace sunbook::test
