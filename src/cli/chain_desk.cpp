#include "cli/chain_desk.hpp"

#include <fmt/format.h>

#include "chain/screen.hpp"
#include "cli/node_argument.hpp"
#include "cli/terminal.hpp"
#include "devnet/wallet.hpp"
#include "node/venue_files.hpp"
#include "runtime/clock.hpp"

namespace sunbook {
namespace {

constexpr Duration call_timeout = seconds(10);

std::vector<Url> urls_of(const ChainTarget& target) {
  if (target.urls.empty()) return DevnetLayout(target.directory).urls();
  return {std::from_range, target.urls | std::views::transform(url_argument)};
}

std::optional<Hash> id_of(const ChainTarget& target) {
  if (target.genesis_id.empty())
    return target.urls.empty() ? std::optional(Venue(DevnetLayout(target.directory).genesis()).id())
                               : std::nullopt;
  const auto id = array_from_hex<Hash>(target.genesis_id);
  if (!id) throw InputError("--genesis-id must be 64 hexadecimal digits");
  return id;
}

Failure unsettled(const OutcomeUnknown& unknown) {
  return Failure{fmt::format("{}\nBefore you repeat it, run: sunbook wallet receipt {}", unknown.what(),
                             to_hex(unknown.transaction))};
}

}  // namespace

ChainDesk::ChainDesk(const ChainTarget& target)
    : target_(target),
      urls_(urls_of(target)),
      venue_(NodeClient(urls_, seconds(target.timeout), id_of(target))
                 .for_group({static_cast<u16>(target.group % max_groups)})) {
  if (!venue_.is_chain())
    throw InputError(
        "this command is for a chain, and this venue is run by one firm; see: sunbook admin --help");
  if (const auto port = quic_port()) venue_.use_quic(port->first, port->second);
  if (const std::string file = light_client_file(); std::filesystem::exists(file)) {
    if (const auto restored =
            venue_.light_client().restore(bytes_of(read_argument_file(file, size_t{64} << 20U)));
        !restored)
      throw InputError(
          fmt::format("{}: {}; remove it to start again from the genesis", file, restored.error()));
  }
  remembered_ = venue_.light_client().save();
  venue_.on_stale = [this] { anchor(); };
}

std::optional<std::pair<Address, PublicKey>> ChainDesk::quic_port() const {
  if (target_.quic.empty()) return std::nullopt;
  const size_t equals = target_.quic.find('=');
  const NodeId node = node_named(venue_.venue(), target_.quic.substr(0, equals));
  std::optional<Address> address;
  if (equals != std::string::npos) {
    address = Address::parse(target_.quic.substr(equals + 1));
  } else if (target_.urls.empty()) {
    for (const NodeConfig& config : DevnetLayout(target_.directory).configs()) {
      if (config.self == node && config.quic.known()) address = config.quic;
    }
  }
  if (!address) throw InputError("--quic must be NODE=IP:PORT, or the name of one of a devnet's voters");
  return std::pair(*address, venue_.venue().node(node).signing_key);
}

GroupId ChainDesk::group() const {
  const u16 count = venue_.venue().genesis().group_count;
  if (target_.group == max_groups && count > 1)
    throw InputError(fmt::format("--group is needed, from 0 to {}", count - 1));
  return venue_.group();
}

AssetInfo ChainDesk::asset(const std::string& symbol) {
  const Json chain = venue_.get("/v1/chain");
  for (const Json& one : chain.at("assets")) {
    if (one.at("symbol") != symbol) continue;
    const AssetId id{one.at("asset").get<u16>()};
    auto terms = venue_.proved_asset(id);
    // One that was listed just now is in the next commit.
    for (const Time deadline = clock_now() + seconds(3); !terms && clock_now() < deadline;
         terms = venue_.proved_asset(id))
      sleep_for(millis(100));
    if (!terms || terms->symbol.view() != symbol)
      throw Failure(fmt::format("the chain does not bear out the node's id for {}", symbol));
    return {.id = id, .decimals = terms->decimals};
  }
  throw InputError(fmt::format("there is no asset {:?}", symbol));
}

BookId ChainDesk::book(const std::string& symbol) {
  const auto found = venue_.for_group(group()).find_book(symbol);
  if (!found) throw InputError(fmt::format("there is no book {:?}", symbol));
  return *found;
}

Epoch ChainDesk::next_epoch() { return {venue_.get("/v1/schedule").at("next").at("epoch").get<u32>()}; }

std::filesystem::path ChainDesk::light_client_file() const {
  namespace fs = std::filesystem;
  if (!target_.light_client_file.empty()) return target_.light_client_file;
  if (target_.is_devnet()) return fs::path(target_.directory) / "light-client.bin";
  const char* state = std::getenv("XDG_STATE_HOME");
  const char* home = std::getenv("HOME");
  if (state == nullptr && home == nullptr)
    throw InputError("--light-client is needed, since there is no HOME");
  return (state != nullptr ? fs::path(state) : fs::path(home) / ".local/state") / "sunbook" /
         (to_hex(venue_.venue().id()) + ".bin");
}

void ChainDesk::keep_light_client() {
  const Bytes memory = venue_.light_client().save();
  if (memory == remembered_) return;
  const std::filesystem::path file = std::filesystem::absolute(light_client_file());
  try {
    std::filesystem::create_directories(file.parent_path());
    if (LockFile lock(file.string() + ".lock"); lock.try_lock()) replace_file(file, memory, Readers::owner);
  } catch (const std::runtime_error& error) {
    // The command has done its work, and must not look as if it should be repeated.
    fmt::println(stderr, "sunbook: the light client will not remember this: {}", error.what());
  }
}

void ChainDesk::anchor() {
  const ethereum::AnchorPost post = ethereum().contract.anchor(ethereum::finalized);
  if (post.id != Hash{}) venue_.anchor_on(post.id, post.number);
  if (venue_.light_client().is_stale(clock_now()))
    throw Failure("the contract has no post that is recent enough to say whose keys the chain has");
}

Json ChainDesk::account() {
  if (target_.key_file.empty() && !target_.account.empty()) {
    const auto named = venue_.find_account(target_.account);
    if (!named) throw InputError(fmt::format("there is no account {:?}", target_.account));
    return venue_.get(fmt::format("/v1/chain/accounts/{}", named->id.value));
  }
  Json found = venue_.get("/v1/chain/accounts/" + to_hex(owner()));
  if (found.is_null())
    throw InputError(
        "no account belongs to that key, since nothing was deposited for it. Does it need --evm?");
  if (!target_.account.empty() && found.at("name") != target_.account)
    throw InputError(fmt::format("that is not the key of {}", target_.account));
  return found;
}

// A node cannot promise that an item without its fee will never take effect, so none is signed.
void ChainDesk::check_fee(const Json& payer, chain::ActionKind kind) {
  if (payer.at("exit").is_null() && kind != chain::ActionKind::set_exit)
    throw Failure(
        "the account must first have an exit address, which is free; see: sunbook wallet set-exit --help");
  if (!payer.at("pays_fees").get<bool>()) return;
  const u64 fee = chain::fee_for(venue_.chain_info().parameters, kind);
  const Json& funds = payer.at("free").at(0);
  const std::string price = fmt::format("{} {}", format_units({fee}, funds.at("decimals").get<u32>()),
                                        funds.at("symbol").get<std::string>());
  if (target_.max_fee < fee) throw InputError(fmt::format("--max-fee is below the fee of {} units", fee));
  if (parse_decimal(funds.at("free").get<std::string>()).value().digits < fee)
    throw Failure(fmt::format("the fee is {}, and the account has less than that free", price));
}

std::optional<ChainHeader> ChainDesk::prove_final(const Hash& item) {
  const Json shown = venue_.get(fmt::format("/v1/items/{}/proof", to_hex(item)));
  if (shown.is_null()) return std::nullopt;
  const auto proof = decode_field<chain::ItemProof>(shown, "proof");
  expect_true(venue_.light_client().check(item, proof));
  return proof.header;
}

void ChainDesk::confirm(const ItemResult& result) {
  expect_ok(result.outcome, "item " + to_hex(result.id));
  try {
    // Another node than the one that answered may be a moment behind.
    for (const Time deadline = clock_now() + seconds(target_.timeout); !prove_final(result.id);
         sleep_for(millis(50))) {
      if (clock_now() >= deadline) throw Failure("the node says that it is final, and gives no proof");
    }
  } catch (const Failure& failure) {
    throw OutcomeUnknown(result.id, failure.what());
  }
}

Outcome ChainDesk::proved_outcome(const ItemResult& told) {
  for (const Time deadline = clock_now() + seconds(target_.timeout); clock_now() < deadline;
       sleep_for(millis(100))) {
    try {
      const auto leaf = venue_.proved_leaf({.kind = chain::LeafKind::receipt, .item = told.id}).leaf.leaf;
      if (leaf) return decode<chain::ItemReceipt>(*leaf).value().outcome;
    } catch (const Failure& failure) {
      throw OutcomeUnknown(told.id, failure.what());
    }
  }
  throw OutcomeUnknown(told.id,
                       fmt::format("the node says {}, and gives no proof", reason_text(told.outcome.reason)));
}

void ChainDesk::report(const ItemResult& result, const Json& extra) {
  const u32 created = result.outcome.created;
  Json shown{{"status", "final"}, {"item", to_hex(result.id)}};
  if (created != 0) shown["id"] = created;
  shown.update(extra);
  print_report(shown, target_.json);
}

void ChainDesk::submit(const chain::Action& action, const Json& extra) { report(transact(action), extra); }

ItemResult ChainDesk::transact(const chain::Action& action, bool only_as_first) {
  const Json signer = account();
  if (signer.at("owner") != to_hex(owner()))
    throw InputError(fmt::format("the devnet does not hold the key of {}; give --key", target_.account));
  check_fee(signer, static_cast<chain::ActionKind>(action.index()));
  try {
    ItemResult result = venue_.submit(ItemIntent{.signer = {signer.at("id").get<u32>()},
                                                 .key = keys_.key(),
                                                 .action = action,
                                                 .evm = target_.evm,
                                                 .max_fee = target_.max_fee,
                                                 .only_as_first = only_as_first});
    // Its owner would repeat one that a node calls refused.
    if (std::holds_alternative<chain::Withdraw>(action)) result.outcome = proved_outcome(result);
    confirm(result);
    return result;
  } catch (const OutcomeUnknown& unknown) {
    throw unsettled(unknown);
  }
}

void ChainDesk::submit(const chain::Item& item, const Json& extra) {
  check_fee(account(), chain::kind_of(item.body));
  try {
    const ItemResult result = venue_.submit(item);
    confirm(result);
    report(result, extra);
  } catch (const OutcomeUnknown& unknown) {
    throw unsettled(unknown);
  }
}

HttpResponse ChainDesk::call(const Url& url, const HttpRequest& request) const {
  for (const Time deadline = clock_now() + seconds(target_.timeout);; sleep_for(millis(20))) {
    auto response = http_call(url, request, call_timeout);
    if (!response) throw Failure(fmt::format("no answer from {}: {}", url.text(), response.error()));
    if ((response->status != 429 && response->status != 503) || clock_now() >= deadline)
      return std::move(*response);
  }
}

std::pair<Url, std::string> ChainDesk::call_any(const HttpRequest& request) const {
  std::string why;
  for (const Url& url : urls_) {
    try {
      HttpResponse response = call(url, request);
      // That a node is not a voter matters only if none is.
      if (response.status == 409 && !why.empty()) continue;
      return {url, body_of(url, std::move(response))};
    } catch (const Failure& failure) {
      why = failure.what();
    }
  }
  throw Failure(why);
}

std::string body_of(const Url& url, HttpResponse response) {
  if (response.status == 200) return std::move(response.body);
  const Json body = Json::parse(response.body, nullptr, false);
  throw Failure(fmt::format("{} answered {}: {}", url.text(), response.status,
                            body.is_object() ? body.value("error", "") : "this is not a Sunbook node"));
}

Arguments add_chain_command(Arguments parent, const std::string& name, const std::string& about,
                            const std::string& example, Needs needs, ChainTarget& target,
                            std::function<void(ChainDesk&)> run) {
  Arguments command = parent.command(name, about, example);
  command.text("--dir", target.directory, "A devnet's directory");
  command.list("--url", target.urls, "Or the HTTP address of a node, and more if you like");
  command.text("--genesis-id", target.genesis_id, "The chain's id, without which the node's word is taken");
  command.number("--timeout", target.timeout, 1, 86'400, "Seconds to wait for the chain");
  command.flag("--json", target.json, "Print JSON");
  add_ethereum_option(command, target);
  command.text("--light-client", target.light_client_file,
               "Where to remember whose keys the chain has, if not the usual place");
  if (needs >= Needs::account) add_owner_options(command, target);
  if (needs == Needs::signer) {
    command.text("--quic", target.quic,
                 "Send the item to a node's QUIC port: NODE=IP:PORT, or a devnet's NODE");
    command.number("--max-fee", target.max_fee, 0, ~u64{0},
                   "The most to pay, in the bond asset's smallest units");
  }
  command.on_run([&target, run = std::move(run)] {
    ChainDesk desk(target);
    explaining([&] { run(desk); });
    desk.keep_light_client();
  });
  return command;
}

void add_group_option(Arguments command, ChainTarget& target) {
  command.number("--group", target.group, 0, max_groups - 1,
                 "The group of books, on a chain that has several");
}

std::string coins_text(const Json& units, u32 decimals) {
  return format_units({parse_decimal(units.get<std::string>()).value().digits}, decimals);
}

void ChainDesk::await_next_commit() {
  const u64 final_height = venue_.get("/v1/chain").at("height");
  for (const Time deadline = clock_now() + seconds(3);
       venue_.get("/v1/commit").at("height") < final_height && clock_now() < deadline;)
    sleep_for(millis(50));
}

}  // namespace sunbook
