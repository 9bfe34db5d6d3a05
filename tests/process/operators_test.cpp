// A chain's operators, through `sunbook admin`.
#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "process/chain_program.hpp"
#include "runtime/udp.hpp"

namespace sunbook::test {
namespace {

class Operators : public ChainProgram {
 protected:
  Json shown(const std::string& pointer) { return run("admin chain").at(Json::json_pointer(pointer)); }
};

TEST_F(Operators, AProposalNeedsFourSignaturesOnWhatItSays) {
  start(busy_storage, {.chain = true});
  const std::string proposal = propose("set-parameter item_rate 9");
  const std::string submit = "admin submit --account operator-4 " + proposal;
  for (const u8 seat : std::array<u8, 4>{4, 1, 1, 2})
    EXPECT_TRUE(succeed(signing(proposal, seat)).contains("item_rate"));
  fail(2, "3 of the 4", on_devnet(submit));

  succeed({"keygen", "--out", path("stranger.key")});
  fail(2, "not the identity key", {"admin", "sign", proposal, "--key", path("stranger.key")});
  const std::string reworded = boost::replace_first_copy(read_file(proposal), "\"value\": 9", "\"value\": 8");
  fail(2, "its words are not those", signing(file("reworded", reworded), 0));
  fail(2, "not a proposal", signing(file("empty", "{}"), 0));
  fail(2, "must be from 1", on_devnet("admin propose set-parameter item_rate 0 --out " + path("none")));

  succeed(signing(proposal, 0));
  run(submit);
  EXPECT_EQ(shown("/parameters/item_rate"), 9) << "it only tightens";
  fail(1, "ALREADY_DONE", on_devnet(submit));
}

TEST_F(Operators, EveryMotionCanBePassed) {
  start(busy_storage, {.chain = true, .epoch_seconds = 5});
  for (const char* key : {"newcomer", "rotated"}) succeed({"keygen", "--out", path(key)});
  const auto phase = [&] { return venue().get("/v1/books/1").at("phase"); };
  const std::string book = venue().get("/v1/books/1").at("symbol");
  pass("halt " + book);
  EXPECT_EQ(phase(), "halted");
  pass("jail 3");
  EXPECT_EQ(shown("/operators/3/jailed"), true);
  pass(fmt::format("override-home --home TYO --epoch {}", shown("/epoch").get<u32>() + 4));
  pass(fmt::format("replace-operator 4 --name newcomer --identity {} --bridge-key {} --guardian-key {}",
                   path("newcomer.pub"), evm_address_text({1}), evm_address_text({2})));
  EXPECT_EQ(shown("/operators/5/name"), "newcomer");
  pass("upgrade 2 --release " + to_hex(Hash{1}));
  EXPECT_EQ(shown("/upgrade/version"), 2);

  pass("unjail 3");
  pass("resume --collect-ms 1 --reference 100 " + book);
  pass("add-asset ETH --decimals 18 --worth 3000 --token " + evm_address_text({3}));
  pass("add-book TEST/USDT --tick 0.01 --lot 1 --taker-fee-ppm 400");
  pass("rotate-identity 2 --identity " + path("rotated.pub"));
  EXPECT_EQ(shown("/timelocked").size(), 5U);
  const u32 activation = shown("/timelocked/4/activation");
  await("half the timelock", [&] { return venue().get("/v1/chain").at("epoch") >= activation - 5; });
  EXPECT_EQ(phase(), "halted");
  await("its end", [&] { return venue().get("/v1/chain").at("timelocked").empty(); });
  await("the book", [&] { return venue().find_book("TEST/USDT").has_value() && phase() != "halted"; });
  EXPECT_EQ(venue().find_asset("ETH")->decimals, 18U);
  EXPECT_EQ(shown("/operators/3/jailed"), false);
  EXPECT_EQ(run("wallet account --key " + path("rotated")).at("name"), "operator-2");
  fail(2, "does not hold the key", on_devnet("admin bond 1 --account operator-2"));
}

TEST_F(Operators, BondAndCertify) {
  start(busy_storage, {.chain = true});
  fail(1, "INSUFFICIENT_FUNDS", on_devnet("admin bond 7 --account operator-1"));
  run("wallet deposit USDT 7 --account operator-1");
  run("admin bond 5 --account operator-1");
  run("admin bond 2 --sequencing --account operator-1");
  EXPECT_EQ(shown("/operators/1/bond"), "20000005000000");
  EXPECT_EQ(shown("/operators/1/sequencer_bond"), "10000002000000");
  run("wallet deposit USDT 5 --account dora");
  fail(2, "only an operator", on_devnet("admin bond 1 --account dora"));

  succeed({"keygen", "--out", path("node")});
  const Json node = run(fmt::format("admin certify watcher={} --role observer --peer {} --account operator-1",
                                    path("node.pub"), UdpSocket(Address::loopback(0)).address().text()));
  EXPECT_EQ(node.at("id"), nodes().size());
  await("the enrolment", [&] {
    return running->layout().client(seconds(5)).venue().find({node.at("id").get<u8>()}) != nullptr;
  });
  EXPECT_EQ(run("admin fairness").at("operators").at(1).at("calls_for_jail"), false);
}

TEST_F(Operators, EvidenceConvictsOnce) {
  start(busy_storage, {.chain = true});
  const auto double_commit = [&](NodeId accused, NodeId signer) {
    const auto vote = [&](u64 orders) {
      const chain::StateCommit commit{.second = 1, .order_count = orders};
      return chain::CommitVote{commit, venue().venue().sign(key_of(signer), commit)};
    };
    return encode(chain::Evidence{chain::DoubleCommit{accused, vote(1), vote(2)}});
  };
  const std::string submit = "admin evidence submit ";
  fail(2, "not evidence", on_devnet(submit + file("noise", "noise")));
  fail(1, "BAD_EVIDENCE",
       on_devnet(submit + file("forged", to_hex(double_commit(voters()[4], voters()[3])))));
  EXPECT_EQ(run("admin evidence count").at("count"), 0);

  const std::string proof = file("proof", text_of(double_commit(voters()[4], voters()[4])));
  EXPECT_EQ(run(submit + proof).at("offence"), "double_commit");
  await("the conviction", [&] { return run("admin evidence count").at("double_commit") == 1; });
  fail(1, "ALREADY_DONE", on_devnet(submit + proof));
  await_one_root();
  EXPECT_EQ(metric(config(voters().front()).http, "sunbook_chain_unbonded"), 1U);
  fail(1, "is barred", split(fmt::format("{}{} --url {}", submit, proof, url(voters()[4]).text())));

  const Json dora = run("wallet deposit USDT 1 --account dora");
  run(submit + file("second", to_hex(double_commit(voters()[3], voters()[3])) + "\n") + " --account dora");
  const Json convictions = run("admin evidence list").at("convictions");
  ASSERT_EQ(convictions.size(), 2U);
  EXPECT_EQ(convictions[0].at("reporter"), dora.at("id"));
  EXPECT_EQ(convictions[1].at("slashed"), "5000000000000");
}

}  // namespace
}  // namespace sunbook::test
