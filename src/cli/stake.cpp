#include <fmt/format.h>
#include "cli/consensus_argument.hpp"
#include "cli/node_argument.hpp"
#include "cli/ops_desk.hpp"
#include "cli/terminal.hpp"
#include "devnet/layout.hpp"
#include "node/venue_files.hpp"

namespace sunbook {

namespace {

struct StakeFlags {
  OpsTarget target;
  std::string voter;
  std::string amount;
  std::string key_file;
  std::string account;
};

SigningKey staker_key(const StakeFlags& options, StakeMove move) {
  if (!options.key_file.empty()) return ed25519().key_from(read_secret(options.key_file));
  if (!options.target.url.empty()) throw InputError("--url needs --key, the staker's key file");
  if (options.account.empty() && move == StakeMove::nominate)
    throw InputError("--account or --key is needed: who nominates");
  return DevnetLayout(options.target.directory)
      .owner_key(options.account.empty() ? options.voter : options.account);
}

void move_stake(NodeClient& node, const StakeFlags& options, StakeMove move) {
  const SigningKey key = staker_key(options, move);
  StakeOrder order{.staker = key.public_key,
                   .move = move,
                   .voter = node_named(node.venue(), options.voter),
                   .amount = stake_argument(options.amount)};
  if (!node.venue().has_role(order.voter, Role::voter)) throw InputError(options.voter + " is not a voter");
  const Json stakers = node.get("/v1/sumeragi/stake").at("stakers");
  const auto own = std::ranges::find(stakers, to_hex(key.public_key),
                                     [](const Json& one) { return one.at("key").get<std::string>(); });
  if (own == stakers.end()) throw Failure("that key has no stake; see: sunbook admin grant-stake --help");
  order.nonce = own->at("nonce").get<u64>() + 1;
  settle_filing(node, options.target, "stake",
                {{"order_hex", to_hex(encode(SignedStakeOrder{order, node.venue().sign(key, order)}))}});
  print_report({{"status", "final"}}, options.target.json);
}

}  // namespace

void add_stake(Arguments program) {
  const auto options = std::make_shared<StakeFlags>();
  Arguments parent = program.command("stake", "Back the voters that NPoS elects",
                                     "sunbook stake bond tyo-voter-0 500 --dir demo");
  parent.needs_a_command();
  add_ops_command(
      parent, "show", "Show the candidates, the stakers and what they back", "stake show", options->target,
      [options](NodeClient& node) { print_tree(node.get("/v1/sumeragi/stake"), options->target.json); });
  for (const auto& [move, about, more] :
       {std::tuple{StakeMove::bond, "Add to the bond of a voter that you own", ""},
        {StakeMove::nominate, "Back another's voter", " --account alice"},
        {StakeMove::unbond, "Take stake back, once no roster counts it and no evidence can come", ""}}) {
    const std::string name(name_of(move));
    const StakeMove chosen = move;
    Arguments command = add_ops_command(
        parent, name, about, fmt::format("stake {} tyo-voter-0 500{}", name, more), options->target,
        [options, chosen](NodeClient& node) { move_stake(node, *options, chosen); });
    command.required("voter", options->voter, "Its name");
    command.required("amount", options->amount, "A whole number");
    command.text("--key", options->key_file, "The staker's key file");
    command.text("--account", options->account,
                 "Or, on a devnet, the name of its key, if not the voter's owner");
  }
}

}  // namespace sunbook
