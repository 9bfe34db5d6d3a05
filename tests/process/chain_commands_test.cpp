// Founding a chain from the command line.
#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "devnet/layout.hpp"
#include "node/venue_files.hpp"
#include "process/program.hpp"

namespace sunbook::test {
namespace {

namespace fs = std::filesystem;

class ChainCommands : public Program {
 protected:
  std::string path(const std::string& name) { return scratch.path() / name; }

  std::string private_file(const std::string& name, std::string_view content) {
    fs::permissions(file(name, content), fs::perms::owner_read | fs::perms::owner_write);
    return path(name);
  }

  Command founding() {
    Command command{"genesis", "--mode", "chain", "--out", path("genesis.toml")};
    for (u8 seat = 0; seat < chain::seats; ++seat) {
      for (const std::string kind : {"operator", "voter", "sequencer"}) {
        const std::string name = fmt::format("{}{}", kind, seat);
        succeed({"keygen", "--out", path(name)});
        const std::string owner = kind == "operator" ? "" : fmt::format("operator{}:", seat);
        command.append_range(Command{"--" + kind, fmt::format("{}{}={}.pub", owner, name, path(name))});
      }
    }
    const auto address = [](u8 number) { return evm_address_text({number}); };
    for (u8 seat = 0; seat < chain::seats; ++seat)
      command.append_range(Command{"--bridge-key", fmt::format("operator{}={}", seat, address(10 + seat)),
                                   "--guardian-key", fmt::format("operator{}={}", seat, address(20 + seat))});
    command.append_range(Command{"--bridge", address(1), "--treasury", address(2), "--asset",
                                 "USDC:6:1000000:" + address(3), "--asset",
                                 "ETH:18:3000000000:" + address(4)});
    return command;
  }

  static Command with(Command command, const Command& more) {
    command.append_range(more);
    return command;
  }
};

TEST_F(ChainCommands, AGenesisNeedsAllFiveSignaturesAndCannotChangeAfterOne) {
  const Command command = founding();
  const std::string genesis = path("genesis.toml");
  fail(2, "no parameter", with(command, {"--parameter", "item_fees=1"}));
  fail(2, "which is no --asset", with(command, {"--book", "BTC/USDC:1:1"}));
  fail(2, "cannot be listed", with(command, {"--book", "ETH/USDC:0:1"}));
  fail(2, "a guardian key of their own",
       with(command, {"--guardian-key", "operator0=" + evm_address_text({10})}));
  fail(2, "cannot be listed", with(command, {"--asset", "DAI:18:1000000:" + evm_address_text({3})}));
  fail(2, "OPERATOR:", with(command, {"--observer", "watch=" + path("voter0.pub")}));
  succeed(with(command, {"--book", "ETH/USDC:1000000000000000:10:100:400", "--parameter", "item_fee=7"}));

  const std::string node = file("node.toml", "name = \"voter0\"\n");
  const auto signing = [&](const std::string& key) {
    return Command{"genesis", "sign", "--file", genesis, "--key", path(key)};
  };
  fail(2, "no operator's identity key", signing("voter0"));
  for (const int seat : {4, 3, 2, 1, 0}) {
    fail(2, "operator operator0 has not signed", {"node", "--config", node});
    succeed(signing(fmt::format("operator{}", seat)));
  }
  const Genesis read = read_genesis(genesis);
  EXPECT_EQ(read.chain->parameters.item_fee, 7U);
  EXPECT_EQ(read.chain->books.at(0).spec.taker_fee_ppm, 400U);
  EXPECT_EQ(read.nodes.back().seat, Seat{4});

  write_file(genesis, boost::replace_first_copy(read_file(genesis), "item_fee = 7", "item_fee = 8"));
  fail(2, "changed after signing", {"node", "--config", node});
}

TEST_F(ChainCommands, AKeyIsEncryptedAndAChainsNodeTakesNoOther) {
  const std::string passphrase = private_file("passphrase", "correct horse\n");
  const std::string key = path("evm.key");
  const std::string report = succeed({"keygen", "--evm", "--out", key, "--passphrase-file", passphrase});
  const Secret secret = read_secret(key, passphrase);
  EXPECT_TRUE(report.contains(evm_address_text(evm_address(secret).value())));
  EXPECT_FALSE(read_file(key).contains(to_hex(secret)));
  EXPECT_THROW(read_secret(key, private_file("wrong", "battery\n")), InputError);
  fs::permissions(passphrase, fs::perms::others_read, fs::perm_options::add);
  EXPECT_THROW(read_secret(key, passphrase), InputError);

  fs::create_directories(dir);
  const DevnetLayout layout(dir);
  layout.prepare({.chain = true});
  const NodeConfig node = layout.configs().front();
  write_file(node.key_file, secret_text(read_secret(node.key_file, node.passphrase_file)));
  fail(2, "takes only an encrypted key", {"node", "--config", node.file});
}

}  // namespace
}  // namespace sunbook::test
