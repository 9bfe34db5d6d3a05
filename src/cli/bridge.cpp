#include <fmt/format.h>
#include "bridge/duty.hpp"
#include "cli/chain_desk.hpp"
#include "cli/terminal.hpp"
#include "core/decimal.hpp"

namespace sunbook {

namespace {

struct BridgeFlags {
  ChainTarget target;
  std::string config;
  std::string subject;
  std::vector<std::string> bridge_keys;
  std::vector<std::string> guardian_keys;
  std::vector<std::string> tokens;
  u64 chain_id = chain::Founding{}.l1_chain_id;
  u64 challenge_seconds = 3600;
};

void deploy(BridgeFlags& options) {
  if (options.bridge_keys.size() != chain::seats || options.guardian_keys.size() != chain::seats)
    throw InputError("--bridge-key and --guardian-key are each needed five times, in the order of the seats");
  chain::BridgeKeys keys;
  for (size_t seat = 0; seat < chain::seats; ++seat) {
    keys.signers[seat] = evm_argument("--bridge-key", options.bridge_keys[seat]);
    keys.guardians[seat] = evm_argument("--guardian-key", options.guardian_keys[seat]);
  }
  if (!keys.are_distinct()) throw InputError("the ten keys must all differ");
  if (options.tokens.empty()) throw InputError("--token is needed for each of the genesis's assets");
  options.target.directory.clear();
  OwnKeys own(options.target);
  EthereumDesk desk(options.target, {.l1_chain_id = options.chain_id}, own);
  std::vector<EvmAddress> tokens;
  for (const std::string& text : options.tokens) {
    tokens.push_back(evm_argument("--token", text));
    if (desk.rpc.call("eth_getCode", Json::array({text, ethereum::latest})) == "0x")
      throw InputError("there is no contract at " + text);
  }
  const Json receipt = desk.transact(ethereum::deploy_bridge(keys, tokens, options.challenge_seconds));
  print_report({{"bridge", receipt.at("contractAddress")},
                {"l1_chain_id", options.chain_id},
                {"transaction", receipt.at("transactionHash")}},
               options.target.json);
}

std::string_view standing_text(const ethereum::Proposal& one, u64 now) {
  return one.standing == ethereum::Standing::open && one.time <= now ? "mature" : name_of(one.standing);
}

Json recent_proposals(ethereum::Contract& contract, ethereum::Docket docket, u64 now) {
  constexpr u64 shown = 8;
  const u64 count = contract.count(docket);
  Json rows = Json::array();
  for (const ethereum::Proposal& one : contract.proposals(docket, count - std::min(count, shown), shown)) {
    if (one.standing == ethereum::Standing::replaced) continue;  // a later row has the same id
    const bool is_open = one.standing == ethereum::Standing::open;
    rows.push_back({{"number", one.number},
                    {"standing", standing_text(one, now)},
                    {"matures_in_s", is_open && one.time > now ? Json(one.time - now) : Json()},
                    {"votes_to_kill", one.killers.size()},
                    {"id", to_hex(one.id)}});
  }
  return rows;
}

void show_bridge(ChainDesk& desk, const BridgeFlags& options) {
  ethereum::Contract& contract = desk.ethereum().contract;
  const chain::Founding& founding = *desk.venue().venue().genesis().chain;
  const chain::BridgeState known = desk.venue().bridge_status().state;
  const ethereum::AnchorPost anchor = contract.anchor();
  const u64 now = desk.ethereum().rpc.block(ethereum::latest).time;
  constexpr u64 for_good = (u64{1} << 48U) - 1;
  const u64 paused_until = contract.number("pausedUntil()");
  Json assets = Json::array();
  const Json chain = desk.venue().get("/v1/chain");
  for (const Json& one : chain.at("assets")) {
    const EvmAddress token = evm_argument("a token", one.at("token"));
    const u32 decimals = one.at("decimals");
    assets.push_back(
        {{"symbol", one.at("symbol")},
         {"token", one.at("token")},
         {"listed", contract.flag("listed(address)", Abi().address(token))},
         {"held",
          format_units(ethereum::token_balance(desk.ethereum().rpc, token, founding.bridge), decimals)},
         {"in_accounts", coins_text(one.at("custody"), decimals)},
         {"claimable_today",
          format_units({contract.number<u128>("allowance(address)", Abi().address(token))}, decimals)}});
  }
  Json report{
      {"contract", evm_address_text(founding.bridge)},
      {"keys_agree", contract.keys() == known.wanted.keys},
      {"paused", contract.flag("paused()")},
      {"pauses", contract.number("pauses()")},
      {"unpause_in_s", paused_until > now && paused_until != for_good ? Json(paused_until - now) : Json()},
      {"escaped", contract.flag("escaped()")},
      {"escape_in_s", anchor.escape_from - std::min(now, anchor.escape_from)},
      {"challenge_s", contract.number("CHALLENGE_PERIOD()")},
      {"events", contract.number("events()")},
      {"events_applied", known.events},
      {"posts_cut", known.cuts},
      {"anchor", anchor.number}};
  const Json posts = recent_proposals(contract, ethereum::Docket::posts, now);
  const Json rotations = recent_proposals(contract, ethereum::Docket::rotations, now);
  if (options.target.json) report.update({{"assets", assets}, {"posts", posts}, {"rotations", rotations}});
  print_report(report, options.target.json);
  if (options.target.json) return;
  print_section("Assets", assets, {"symbol", "token", "listed", "held", "in_accounts", "claimable_today"});
  for (const auto& [title, rows] : {std::pair{"Posts", posts}, {"Rotations", rotations}})
    print_section(title, rows, {"number", "standing", "matures_in_s", "votes_to_kill", "id"});
}

using GuardianCall = ethereum::Call (*)(const ethereum::Contract&, const std::string& subject);

std::array<Hash, 1> id_argument(const std::string& text) {
  const auto id = array_from_hex<Hash>(without_0x(text));
  if (!id) throw InputError("an id is 64 hexadecimal digits, as `sunbook bridge status` shows it");
  return {*id};
}

// The contract passes over an id that it does not have, so that one bad id cannot spoil a batch.
std::string standing_of(ethereum::Contract& contract, const std::string& id) {
  const u64 now = contract.rpc().block(ethereum::latest).time;
  for (const ethereum::Docket docket : {ethereum::Docket::posts, ethereum::Docket::rotations}) {
    constexpr u64 page = 256;
    for (u64 end = contract.count(docket); end > 0; end -= std::min(end, page)) {
      const auto some = contract.proposals(docket, end - std::min(end, page), std::min(end, page));
      if (const auto one = std::ranges::find_last(some, id_argument(id).front(), &ethereum::Proposal::id);
          !one.empty())
        return std::string(standing_text(one.front(), now));
    }
  }
  throw InputError("the contract has no post or rotation with that id; see: sunbook bridge status");
}

void act_as_guardian(const BridgeFlags& options, GuardianCall make, const std::string& deed) {
  const bridge::Config config = bridge::read_config(options.config);
  bridge::Station station(config);
  const ethereum::Call call = make(station.contract, options.subject);
  const bool names_one = deed == "veto" || deed == "kill";
  if (names_one && standing_of(station.contract, options.subject) == "mature" && deed == "veto")
    throw Failure("it has matured, so it is too late for a veto; see: sunbook bridge kill --help");
  const chain::BridgeKeys keys = station.contract.keys();
  const auto own = std::ranges::find_first_of(config.guardian_keys, keys.guardians, {}, evm_address);
  if (own == config.guardian_keys.end())
    throw InputError(options.config + ": guardian_key is not one of the contract's guardians");
  const Json receipt = ethereum::Sender(station.rpc, *own, config.sending).transact(call, seconds(600));
  Json report{{"status", "mined"}, {"transaction", receipt.at("transactionHash")}};
  if (names_one) report["standing"] = standing_of(station.contract, options.subject);
  print_report(report, options.target.json);
}

}  // namespace

void add_bridge(Arguments program) {
  const auto options = std::make_shared<BridgeFlags>();
  Arguments parent = program.command("bridge", "Run, deploy, watch or guard a chain's bridge on Ethereum",
                                     "sunbook bridge status --dir demo");
  parent.needs_a_command();
  add_chain_command(parent, "status", "Show the contract beside what the chain knows of it",
                    "sunbook bridge status --dir demo", Needs::chain, options->target,
                    [options](ChainDesk& desk) { show_bridge(desk, *options); });
  const auto with_config = [&](const std::string& name, const std::string& about,
                               const std::string& example) {
    Arguments command = parent.command(
        name, about, fmt::format("sunbook bridge {} {}--config demo/bridge-0/bridge.toml", name, example));
    command.required("--config", options->config, "The operator's TOML file for its bridge");
    return command;
  };
  with_config("run", "Be an operator's watcher, signer, relayer and guardian", "").on_run([options] {
    bridge::run_duties(bridge::read_config(options->config));
  });
  const auto for_guardian = [&](const std::string& name, const std::string& about, const std::string& example,
                                GuardianCall make) {
    Arguments command = with_config(name, about, example);
    command.flag("--json", options->target.json, "Print JSON");
    command.on_run([options, make, name] { explaining([&] { act_as_guardian(*options, make, name); }); });
    return command;
  };
  using ethereum::Contract;
  for_guardian("pause", "As a guardian, stop deposits and claims", "",
               [](const Contract& contract, const std::string&) { return contract.call("pause()"); });
  for (Arguments command : {for_guardian("veto", "As a guardian, delay a post or a rotation", "ID ",
                                         [](const Contract& contract, const std::string& id) {
                                           return contract.veto(id_argument(id));
                                         }),
                            for_guardian("kill", "As a guardian, vote to end one for good; it takes three",
                                         "ID ", [](const Contract& contract, const std::string& id) {
                                           return contract.vote_to_kill(id_argument(id));
                                         })})
    command.required("id", options->subject, "As `sunbook bridge status` shows it");
  for_guardian("expel", "As a guardian, vote to expel another; it takes four", "3 ",
               [](const Contract& contract, const std::string& seat) {
                 return contract.call("voteToExpel(uint8)",
                                      Abi().number(number_argument("the seat", seat, chain::seats - 1U)));
               })
      .required("seat", options->subject, "From 0 to 4");

  Arguments deploying =
      parent.command("deploy", "Deploy a new chain's contract, which its genesis then names",
                     "sunbook bridge deploy --ethereum URL --payer gas.key --token 0x... --bridge-key 0x... "
                     "--guardian-key 0x...");
  deploying.list("--bridge-key", options->bridge_keys, "An address, five times, in the order of the seats");
  deploying.list("--guardian-key", options->guardian_keys, "Likewise");
  deploying.list("--token", options->tokens, "The address of each of the genesis's assets");
  deploying.number("--l1-chain-id", options->chain_id, 1, ~u64{0} >> 1U, "Of the Ethereum that is meant");
  deploying.number("--challenge-seconds", options->challenge_seconds, 1, u64{72} * 3600,
                   "For which guardians can veto a post");
  deploying.text("--passphrase-file", options->target.passphrase_file,
                 "Its first line opens an encrypted key");
  deploying.flag("--json", options->target.json, "Print JSON");
  add_ethereum_option(deploying, options->target);
  add_payer_options(deploying, options->target);
  deploying.on_run([options] { explaining([&] { deploy(*options); }); });
}

}  // namespace sunbook
