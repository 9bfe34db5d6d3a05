// `sunbook audit`, and the public log that it reads.
#include <fmt/format.h>

#include "audit/proofs.hpp"
#include "audit/streams.hpp"
#include "consensus/simplex/messages.hpp"
#include "process/chain_program.hpp"

namespace sunbook::test {
namespace {

class Audit : public ChainProgram {
 protected:
  template <class Record>
  chain::Page<Record> page(const std::string& stream, u64 from) {
    return decode<chain::Page<Record>>(bytes_of(ask(fmt::format("/v1/log/{}?from={}", stream, from)).body))
        .value();
  }

  // Waits until every packet so far is disclosed.
  Json full_report() {
    Json report;
    await("the disclosures", [&] {
      report = run("audit");
      return report.at("packets_undisclosed") == 0 && report.at("packets_checked") > 0;
    });
    return report;
  }

  // The height of the first packet, and what would exclude it.
  std::pair<u64, chain::Exclusion> first_packet() {
    for (u64 height = 1;;) {
      for (const chain::DataRecord& record : page<chain::DataRecord>("data", height).records) {
        for (const Bytes& entries : record) {
          for (ByteView rest = entries; const auto entry = take_entry(rest);) {
            if (entry->kind == EntryKind::packet)
              return {height,
                      {.session = Request::parse(entry->payload)->header().session, .from = entry->stamp}};
          }
        }
        ++height;
      }
    }
  }

  // As a dishonest quorum would.
  Bytes certify(const ConsensusBlock& block) {
    const Venue& own = venue().venue();
    const simplex::Vote vote{.epoch = block.epoch,
                             .kind = simplex::VoteKind::finalize,
                             .view = block.round,
                             .height = block.height,
                             .block = id_of(own, block)};
    simplex::Finality finality{.view = vote.view, .height = vote.height};
    for (const NodeId voter : voters()) finality.signatures.push_back({voter, own.sign(key_of(voter), vote)});
    return encode(finality);
  }
};

TEST_F(Audit, AnHonestLogPassesAcrossHandoffs) {
  start(busy_storage, {.chain = true, .epoch_seconds = 5});
  for (const u64 last = figure(voters().front(), "epoch") + 2; figure(voters().front(), "epoch") < last;)
    trade(300);
  const Json report = full_report();
  EXPECT_EQ(report.at("first_height"), 1);
  EXPECT_GE(report.at("state_commits"), 5);
  for (const char* none : {"wrong", "dissents", "packets_excluded"}) EXPECT_EQ(report.at(none), 0) << none;

  const LyingNode mute(url(voters().front()), [](const std::string& target, std::string& body) {
    if (target.contains("log/disclosures")) body = text_of(encode(chain::Page<chain::KeySecret>{}));
  });
  fail(1, "withheld keys", {"audit", "--url", mute.url()});

  const Json now = status(voters().front());
  const std::string height = now.at("root_height").dump();
  await("the archive", [&] { return venue().get("/v1/log").at("last_height") >= now.at("root_height"); });
  EXPECT_EQ(run("audit --height " + height).at("state_root"), now.at("state_root"));

  const auto commits = page<Attested<chain::StateCommit>>("commits", 1).records;
  EXPECT_TRUE(std::ranges::any_of(commits, [&](const auto& one) {
    return chain::LightClient(venue().venue())
        .check(chain::CertifiedCommit{one.record, one.signatures})
        .has_value();
  }));
  EXPECT_TRUE(page<chain::OrderRecord>("order", ~u64{0}).records.empty());
  EXPECT_EQ(ask("/v1/log/blocks?count=1025").status, 400U);
}

TEST_F(Audit, ARightExclusionPassesAfterAFailover) {
  start(busy_storage, {.chain = true});
  trade(100);
  const NodeId first = sequencer();
  kill_nodes({first});
  restart(first);
  trade(100);
  DevnetWallet wallet(running->layout(), venue());
  const auto cheat =
      wallet.traders(wallet.accounts(std::array<std::string, 1>{"cheat"}), {}, "test", {}).front();
  // With the wrong length for its hash chains, a client gets only its committee tags wrong.
  Genesis wrong = venue().venue().genesis();
  --wrong.epoch_seconds;
  const Venue imagined(wrong);
  Listener deaf;
  Connection connection(venue());
  connection.belong_to(imagined, group);
  const Session& session = connection.attach(cheat.session, deaf);
  connection.submit(session.id(), Message::cancel_all());
  await("the bust", [&] {
    connection.poll(millis(5));
    return !session.ended().empty();
  });
  await("the archive", [&] { return full_report().at("packets_excluded") > 0; });
}

TEST_F(Audit, APrunedLogIsTakenUpFromASnapshot) {
  start(pruned_storage, {.chain = true});
  const std::string node = url(voters().front()).text();
  while (Json::parse(ask("/v1/log").body).at("first_height") == 1) trade(20'000);
  await_one_root();  // by when no more snapshots are on their way
  EXPECT_EQ(ask("/v1/log/blocks?from=1").status, 410U);
  const Json report = Json::parse(succeed({"audit", "--url", node, "--json"}));
  EXPECT_GT(report.at("first_height"), 1);
  EXPECT_GT(report.at("blocks"), 0);
  trade(100);
  full_report();

  const LyingNode liar(url(voters().front()), [](const std::string& target, std::string& body) {
    if (target.contains("snapshots") && body.size() > 100) body[body.size() / 2] ^= 1;
  });
  fail(1, "is refused", {"audit", "--url", liar.url()});
}

TEST_F(Audit, AnAlteredLogOrAWrongListFails) {
  start(busy_storage, {.chain = true});
  trade(100);
  full_report();
  const auto [height, slander] = first_packet();
  Decision altered = page<chain::BlocksRecord>("blocks", height).records.front().decision;
  altered.block.annex->exclusions = {slander};
  const auto audit_fails = [&](const std::string& why) {
    const LyingNode liar(url(voters().front()), [&](const std::string& target, std::string& body) {
      if (!target.contains("/blocks")) return;
      auto blocks = decode<chain::Page<chain::BlocksRecord>>(bytes_of(body)).value();
      // NOLINTNEXTLINE(modernize-type-traits): there is no trait here
      if (blocks.next == height + 1) blocks.records.back().decision = altered;
      body = text_of(encode(blocks));
    });
    fail(1, why,
         {"audit", "--url", liar.url(), "--url", url(voters().back()).text(), "--height",
          std::to_string(height)});
  };
  audit_fails(fmt::format("the log is false at height {}", height));
  altered.certificate = certify(altered.block);
  audit_fails("a wrong exclusion list");
}

}  // namespace
}  // namespace sunbook::test
