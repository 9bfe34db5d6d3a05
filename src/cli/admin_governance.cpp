// What a chain's operators decide together: proposed online, signed offline, and submitted by anyone.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/admin_desk.hpp"
#include "cli/book_argument.hpp"
#include "cli/chain_desk.hpp"
#include "cli/consensus_argument.hpp"
#include "cli/epoch_argument.hpp"
#include "cli/node_argument.hpp"
#include "cli/proposal_file.hpp"
#include "cli/terminal.hpp"
#include "node/venue_files.hpp"
#include "runtime/files.hpp"

namespace sunbook {
namespace {

using chain::Motion;

struct MotionFlags {
  ChainTarget target;
  std::string file;
  u64 activation = 0;
  u64 nonce = 0;
  bool dry_run = false;
  bool leap_second = false;
  std::string name;
  std::string value;
  std::string seat;
  std::string identity;
  std::string bridge_key;
  std::string guardian_key;
  std::string token;
  std::string decimals;
  BookOptions book;
};

Seat seat_of(const MotionFlags& options) {
  return {static_cast<u8>(number_argument("the seat", options.seat, chain::seats - 1U))};
}

Motion set_parameter(ChainDesk& desk, const MotionFlags& options) {
  const u16 index = parameter_argument(options.name);
  auto values = std::bit_cast<chain::ParameterValues>(desk.venue().chain_info().parameters);
  values[index] = number_argument("the value", options.value, ~u64{0});
  if (const auto fault = find_fault(std::bit_cast<chain::Parameters>(values))) throw InputError(*fault);
  return chain::SetParameter{.index = index, .value = values[index]};
}

Motion replace_operator(ChainDesk& /*unused*/, const MotionFlags& options) {
  const auto name = plain_name(options.name);
  if (!name) throw InputError("--name must be of letters, digits and hyphens");
  return chain::ReplaceOperator{
      .seat = seat_of(options),
      .entry = {.name = *name,
                .identity = signing_key_argument("--identity", options.identity),
                .bridge_key = evm_argument("--bridge-key", options.bridge_key),
                .guardian_key = evm_argument("--guardian-key", options.guardian_key)}};
}

Motion upgrade(ChainDesk& /*unused*/, const MotionFlags& options) {
  const auto release = array_from_hex<Hash>(options.name);
  if (!release) throw InputError("--release must be 64 hexadecimal digits");
  return chain::Upgrade{.version = static_cast<u32>(number_argument("the version", options.value, most_u32)),
                        .release = *release};
}

Motion add_asset(ChainDesk& desk, const MotionFlags& options) {
  const Amount worth =
      units_argument("--worth", decimal_argument("--worth", options.value), desk.bond_asset());
  if (worth.value > ~u64{0}) throw InputError("--worth must fit in 64 bits of the bond asset's units");
  return chain::AssetTerms{
      .symbol = symbol_argument(options.name),
      .decimals = static_cast<u8>(number_argument("--decimals", options.decimals, max_decimals)),
      .token = evm_argument("--token", options.token),
      .worth = static_cast<u64>(worth.value)};
}

Motion add_book(ChainDesk& desk, const MotionFlags& options) {
  BookSpec spec = options.book.spec([&](const std::string& symbol) { return desk.asset(symbol); });
  spec.fee_account = chain::fee_pool;
  return chain::BookTerms{.group = desk.group(), .spec = spec};
}

template <class Kind>
Motion about_seat(ChainDesk& /*unused*/, const MotionFlags& options) {
  return Kind{seat_of(options)};
}

Motion halt(ChainDesk& desk, const MotionFlags& options) {
  return chain::Halt{.group = desk.group(), .halt = {desk.book(options.book.symbol)}};
}

Motion resume(ChainDesk& desk, const MotionFlags& options) {
  return chain::Resume{.group = desk.group(),
                       .resume = options.book.resumption(desk.book(options.book.symbol))};
}

template <class Kind>
Motion about_epoch(ChainDesk& desk, const MotionFlags& options) {
  const Genesis& genesis = desk.venue().venue().genesis();
  const Epoch epoch{static_cast<u32>(number_argument("--epoch", options.value, most_u32))};
  Kind motion{epoch, home_argument(genesis, options.name)};
  if constexpr (requires { motion.leap_second; })
    motion.leap_second = leap_second_argument(genesis, epoch, options.leap_second);
  return motion;
}

Motion rotate_identity(ChainDesk& /*unused*/, const MotionFlags& options) {
  return chain::RotateIdentity{.seat = seat_of(options),
                               .identity = signing_key_argument("--identity", options.identity)};
}

Motion rotate_bridge_keys(ChainDesk& /*unused*/, const MotionFlags& options) {
  return chain::RotateBridgeKeys{.seat = seat_of(options),
                                 .bridge_key = evm_argument("--bridge-key", options.bridge_key),
                                 .guardian_key = evm_argument("--guardian-key", options.guardian_key)};
}

Motion unpause_bridge(ChainDesk& /*unused*/, const MotionFlags& options) {
  return chain::Unpause{number_argument("the pause", options.value, ~u64{0})};
}

Motion switch_consensus(ChainDesk& /*unused*/, const MotionFlags& options) {
  const auto protocol = enum_named<Protocol>(options.name);
  if (!protocol) throw InputError("the engine is simplex, sumeragi or npos");
  return chain::SwitchConsensus{*protocol};
}

Motion issue_stake(ChainDesk& desk, const MotionFlags& options) {
  return grant_argument(desk.venue().venue(), signing_key_argument("--owner", options.identity),
                        options.value, options.name);
}

Motion retune(ChainDesk& /*unused*/, const MotionFlags& options) {
  return tune_argument(options.name, options.value);
}

Motion cancel_penalty(ChainDesk& /*unused*/, const MotionFlags& options) {
  return pardon_argument(options.name);
}

void propose(ChainDesk& desk, const MotionFlags& options, const Motion& motion) {
  if (std::filesystem::exists(options.file))
    throw InputError(options.file + " exists, and may hold signatures");
  const Json chain = desk.venue().get("/v1/chain");
  // The extra epoch is for gathering the signatures.
  const Epoch usual = desk.next_epoch() + chain.at("parameters").at("timelock_epochs").get<u32>() + 1;
  if (options.activation != 0 && options.activation + 1 < usual.value)
    fmt::println(stderr,
                 "sunbook: unless the motion only tightens, that activation will be refused; the timelock "
                 "ends at epoch {}",
                 usual.value - 1);
  ProposalFile file{
      .genesis = desk.venue().venue().genesis(),
      .govern = {
          .proposal = {
              .nonce = options.nonce != 0 ? options.nonce : chain.at("proposals").get<u64>() + 1,
              .activation = options.activation != 0 ? Epoch{static_cast<u32>(options.activation)} : usual,
              .motion = motion}}};
  for (const Json& one : chain.at("operators")) {
    if (one.at("seated").get<bool>())
      file.identities.at(one.at("seat").get<size_t>()) = decode_field<PublicKey>(one, "identity");
  }
  create_file(options.file, bytes_of(file.text()), Readers::anyone);
  print_report(file.describe(), options.target.json);
}

void sign(const MotionFlags& options) {
  const ChainTarget& target = options.target;
  if (target.key_file.empty() && !options.dry_run)
    throw InputError("--key is needed: an operator's identity key");
  ProposalFile file = ProposalFile::read(options.file);
  Json report = file.describe();
  // Before the passphrase is asked for, so that it can be withheld.
  if (!target.json) print_report(std::exchange(report, Json::object()), false);
  std::fflush(stdout);
  if (!options.dry_run) {
    report["signed_as_seat"] =
        file.approve(ed25519().key_from(read_secret(target.key_file, target.passphrase_file))).value;
    replace_file(options.file, bytes_of(file.text()), Readers::anyone);
  }
  report["signed_by"] = file.signers();
  report["still_needed"] = chain::seat_quorum - std::min(chain::seat_quorum, file.signers().size());
  print_report(report, target.json);
}

void submit(ChainDesk& desk, const MotionFlags& options) {
  const ProposalFile file = ProposalFile::read(options.file);
  if (Venue(file.genesis).id() != desk.venue().venue().id())
    throw InputError(options.file + ": this is for another chain");
  if (const size_t count = file.signers().size(); count < chain::seat_quorum)
    throw InputError(fmt::format("{}: it has {} of the {} signatures that it needs", options.file, count,
                                 chain::seat_quorum));
  const auto* motion = std::get_if<chain::Reassign>(&file.govern.proposal.motion);
  if (motion == nullptr) return desk.submit(file.govern);
  run_reassignment(desk.venue().venue(), file.govern, desk.urls(), *motion, options.target.json);
}

void add_motions(Arguments parent, const std::shared_ptr<MotionFlags>& options) {
  const auto add = [&](const std::string& name, const std::string& about, const std::string& example,
                       Motion (*make)(ChainDesk&, const MotionFlags&)) {
    Arguments command = add_chain_command(
        parent, name, about,
        fmt::format("sunbook admin propose {} {} --out motion.json --dir demo", name, example), Needs::chain,
        options->target, [options, make](ChainDesk& desk) { propose(desk, *options, make(desk, *options)); });
    command.required("--out", options->file, "The proposal's file");
    command.number(
        "--activation", options->activation, 1, most_u32,
        "Its epoch, if not one more than the timelock needs. What only tightens takes effect at once");
    command.number("--nonce", options->nonce, 1, ~u64{0},
                   "Its number, if it is to follow others that are being signed");
    return command;
  };
  const auto for_seat = [&](const std::string& name, const std::string& about, const std::string& more,
                            Motion (*make)(ChainDesk&, const MotionFlags&)) {
    Arguments command = add(name, about, "3" + more, make);
    command.required("seat", options->seat, "From 0 to 4");
    return command;
  };
  const auto for_book = [&](const std::string& name, const std::string& about, const std::string& example,
                            Motion (*make)(ChainDesk&, const MotionFlags&)) {
    Arguments command = add(name, about, example, make);
    command.required("book", options->book.symbol, "BASE/QUOTE");
    add_group_option(command, options->target);
    return command;
  };

  Arguments parameter = add("set-parameter", "Change a parameter", "item_fee 20000", set_parameter);
  parameter.required("name", options->name, "As `sunbook admin chain` shows it");
  parameter.required("value", options->value,
                     "A whole number; an amount is in the bond asset's smallest units");
  Arguments version = add("upgrade", "Move to a later version of the engine", "2 --release HASH", upgrade);
  version.required("version", options->value, "Its number");
  version.required("--release", options->name, "The release's hash");
  add("switch-consensus", "Change how the voters agree", "sumeragi", switch_consensus)
      .required("engine", options->name, "simplex, sumeragi or npos");
  Arguments grant = add("grant-stake", "Issue stake to a key", "5000 --owner acme.key.pub", issue_stake);
  grant.required("amount", options->value, "A whole number");
  grant.required("--owner", options->identity, "The staker's public key file, or the key in hex");
  grant.text("--voter", options->name, "Make the staker this voter's owner, and the stake its bond");
  Arguments tuning = add("tune", "Change one of Sumeragi's parameters", "collectors.k 2", retune);
  tuning.required("parameter", options->name, "As `sunbook ops sumeragi params` shows it");
  tuning.required("value", options->value, "A whole number");
  add("cancel-penalty", "Spare a voter's stake the slash that evidence has scheduled", "ID", cancel_penalty)
      .required("id", options->name, "The evidence's id");

  Arguments asset =
      add("add-asset", "List an asset", "ETH --decimals 18 --worth 3000 --token 0x...", add_asset);
  asset.required("symbol", options->name, "Its symbol");
  asset.required("--decimals", options->decimals, "Decimal places of its smallest unit");
  asset.required("--worth", options->value,
                 "Of one coin in the bond asset, by which a busted fill is valued");
  asset.required("--token", options->token, "Its contract's address");
  options->book.add_terms(for_book("add-book", "List a book", "ETH/USDT --tick 0.01 --lot 0.001", add_book));
  for_book("halt", "Stop a book from taking orders", "BTC/USDT", halt);
  options->book.add_auction(for_book("resume", "End a halt with an auction", "BTC/USDT", resume));
  Arguments home = add("override-home", "Give an epoch to another home", "--epoch 7 --home TYO",
                       about_epoch<chain::OverrideHome>);
  home.flag("--leap-second", options->leap_second, "UTC has a leap second just before it begins");
  for (Arguments command :
       {home, add("reassign", "Give up an epoch that does not open, and move the book elsewhere",
                  "--epoch 7 --home NYC", about_epoch<chain::Reassign>)}) {
    command.required("--epoch", options->value, "Its number");
    command.required("--home", options->name, "Where the book is to go");
  }

  for_seat("jail", "Take an operator's roles and fees away", "", about_seat<chain::Jail>);
  for_seat("unjail", "Give them back", "", about_seat<chain::Unjail>);
  Arguments replace = for_seat("replace-operator", "Give a seat to a newcomer",
                               " --name acme --identity acme.key.pub --bridge-key 0x... --guardian-key 0x...",
                               replace_operator);
  replace.required("--name", options->name, "The newcomer's name");
  const std::string keys = " --bridge-key 0x... --guardian-key 0x...";
  for (Arguments command :
       {replace, for_seat("rotate-bridge-keys", "Change an operator's bridge key, its guardian key or both",
                          keys, rotate_bridge_keys)}) {
    command.required("--bridge-key", options->bridge_key, "An Ethereum address");
    command.required("--guardian-key", options->guardian_key, "An Ethereum address");
  }
  add("unpause-bridge", "End a guardian's pause, a day later", "1", unpause_bridge)
      .required("pause", options->value, "Its number: `pauses` in `sunbook bridge status`");
  for (Arguments command : {replace, for_seat("rotate-identity", "Change an operator's identity key",
                                              " --identity new.key.pub", rotate_identity)})
    command.required("--identity", options->identity, "The new public key's file, or the key in hex");
}

}  // namespace

void add_governance_commands(Arguments parent) {
  const auto options = std::make_shared<MotionFlags>();
  Arguments proposing = parent.command("propose", "Write a proposal for a chain's operators to sign",
                                       "sunbook admin propose jail 3 --out motion.json --dir demo");
  proposing.needs_a_command();
  add_motions(proposing, options);

  Arguments signing = parent.command(
      "sign", "Show a proposal and add one operator's signature to it, offline",
      "sunbook admin sign motion.json --key demo/operator-0.key --passphrase-file demo/passphrase");
  signing.text("--key", options->target.key_file, "The operator's identity key");
  signing.text("--passphrase-file", options->target.passphrase_file, "Its first line opens an encrypted key");
  signing.flag("--dry-run", options->dry_run, "Only show it");
  signing.flag("--json", options->target.json, "Print JSON");
  signing.on_run([options] { sign(*options); });

  Arguments sending = add_chain_command(
      parent, "submit", "Put a proposal with four signatures on the chain, from any account",
      "sunbook admin submit motion.json --account operator-0 --dir demo", Needs::signer, options->target,
      [options](ChainDesk& desk) { submit(desk, *options); });
  for (Arguments command : {signing, sending}) command.required("file", options->file, "The proposal's file");
}

}  // namespace sunbook
