#include "cli/genesis_chain.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "chain/ledger.hpp"
#include "cli/terminal.hpp"
#include "cli/value_argument.hpp"
#include "node/venue_files.hpp"
#include "runtime/files.hpp"

namespace sunbook {
namespace {

constexpr std::string_view asset_form = "SYMBOL:DECIMALS:WORTH:TOKEN";
constexpr std::string_view book_form = "BASE/QUOTE[@GROUP]:LOT_SIZE:TICK_VALUE[:MAKER_PPM:TAKER_PPM]";

std::vector<std::string> split(std::string_view text, char mark) {
  return text | std::views::split(mark) | std::ranges::to<std::vector<std::string>>();
}

[[noreturn]] void fail_form(std::string_view option, std::string_view form, std::string_view text) {
  throw InputError(fmt::format("{} must be {}, not {:?}", option, form, text));
}

std::pair<std::string, std::string> name_and_value(std::string_view option, const std::string& text) {
  const size_t equals = text.find('=');
  if (equals == std::string::npos) fail_form(option, "NAME=VALUE", text);
  return {text.substr(0, equals), text.substr(equals + 1)};
}

// No larger than the file can hold.
template <class T>
T number_in(std::string_view option, const std::string& text) {
  constexpr u64 most = std::min<u64>(std::numeric_limits<T>::max(), ~u64{0} >> 1U);
  return static_cast<T>(number_argument(fmt::format("a number in {}", option), text, most));
}

Seat seat_named(std::string_view name, const chain::Founding& founding) {
  for (const Seat seat : chain::all_seats()) {
    if (founding.operators[seat.value].name.view() == name) return seat;
  }
  throw InputError(fmt::format("no --operator is named {:?}", name));
}

chain::AssetTerms asset_in(const std::string& text) {
  const std::vector<std::string> parts = split(text, ':');
  const auto symbol = parts.size() == 4 && plain_name(parts[0]) ? Symbol::from(parts[0]) : std::nullopt;
  if (!symbol) fail_form("--asset", asset_form, text);
  return {.symbol = *symbol,
          .decimals = number_in<u8>("--asset", parts[1]),
          .token = evm_argument("the token in --asset", parts[3]),
          .worth = number_in<u64>("--asset", parts[2])};
}

chain::BookTerms book_in(const std::string& text, std::span<const chain::AssetTerms> assets) {
  std::vector<std::string> parts = split(text, ':');
  if (parts.size() == 3) parts.resize(5, "0");
  const std::vector<std::string> place = split(parts.size() == 5 ? parts[0] : "", '@');
  const std::vector<std::string> pair = split(place.size() == 1 || place.size() == 2 ? place[0] : "", '/');
  if (pair.size() != 2) fail_form("--book", book_form, text);
  const auto asset = [&](const std::string& symbol) {
    const auto found =
        std::ranges::find(assets, symbol, [](const chain::AssetTerms& one) { return one.symbol.view(); });
    if (found == assets.end())
      throw InputError(fmt::format("--book names {:?}, which is no --asset", symbol));
    return AssetId{static_cast<u16>(found - assets.begin() + 1)};
  };
  return {.group = {place.size() == 2 ? number_in<u16>("--book", place[1]) : u16{}},
          .spec = {.base = asset(pair[0]),
                   .quote = asset(pair[1]),
                   .lot_size = {number_in<u64>("--book", parts[1])},
                   .tick_value = number_in<u64>("--book", parts[2]),
                   .maker_fee_ppm = number_in<u32>("--book", parts[3]),
                   .taker_fee_ppm = number_in<u32>("--book", parts[4])}};
}

chain::Parameters parameters_in(std::span<const std::string> texts) {
  auto values = std::bit_cast<chain::ParameterValues>(chain::Parameters{});
  for (const std::string& text : texts) {
    const auto [name, value] = name_and_value("--parameter", text);
    values[parameter_argument(name)] = number_in<u64>("--parameter", value);
  }
  return std::bit_cast<chain::Parameters>(values);
}

struct SignOptions {
  std::string file = "genesis.toml";
  std::string key_file;
  bool json = false;
};

void sign(const SignOptions& options) {
  auto [genesis, endorsements] = read_draft_genesis(options.file);
  if (!genesis.chain) throw InputError(options.file + " is not a chain's genesis, and needs no signatures");
  check_listings(genesis);
  const SigningKey key = ed25519().key_from(read_secret(options.key_file));
  const auto& operators = genesis.chain->operators;
  const auto* own = std::ranges::find(operators, key.public_key, &chain::OperatorEntry::identity);
  if (own == operators.end())
    throw InputError(options.key_file + " is no operator's identity key in this genesis");
  const Seat seat{static_cast<u8>(own - operators.begin())};
  endorsements[seat.value] = endorse(genesis, seat, key);
  replace_file(options.file, bytes_of(genesis_text(genesis, endorsements)), Readers::anyone);
  print_report(
      {{"venue_id", to_hex(Venue(genesis).id())},
       {"signed_as", own->name.view()},
       {"signatures_missing", std::ranges::count(endorsements, false, &std::optional<Signature>::has_value)}},
      options.json);
}

}  // namespace

void FoundingOptions::declare(Arguments command) {
  command.list(
      "--operator", operators,
      "For a chain: NAME=FILE.pub, with its identity key, five times. Each node then begins with OPERATOR:");
  command.list("--bridge-key", bridge_keys, "For a chain: OPERATOR=0xADDRESS");
  command.list("--guardian-key", guardian_keys, "For a chain: OPERATOR=0xADDRESS");
  command.list(
      "--asset", assets,
      fmt::format("For a chain: {}. The first pays bonds and fees, and WORTH is a whole token's in its units",
                  asset_form));
  command.list("--book", books, fmt::format("For a chain: {}", book_form));
  command.list("--parameter", parameters, "For a chain: NAME=VALUE, in place of a default");
  command.text("--bridge", bridge, "For a chain: its bridge contract's address");
  command.text("--treasury", treasury,
               "For a chain: the address that an escape pays the insurance fund and fee pools");
  command.number("--l1-chain-id", l1_chain_id, 1, ~u64{0} >> 1U, "For a chain: the id of its bridge's chain");
}

bool FoundingOptions::any_given() const {
  return operators.size() + bridge_keys.size() + guardian_keys.size() + assets.size() + books.size() +
             parameters.size() + bridge.size() + treasury.size() >
         0;
}

chain::Founding FoundingOptions::founding() const {
  if (operators.size() != chain::seats) throw InputError("--operator is needed five times");
  if (bridge.empty() || treasury.empty())
    throw InputError("--bridge and --treasury are needed; see: sunbook bridge deploy --help");
  chain::Founding made{.parameters = parameters_in(parameters),
                       .l1_chain_id = l1_chain_id,
                       .bridge = evm_argument("--bridge", bridge),
                       .treasury = evm_argument("--treasury", treasury)};
  for (const auto& [text, entry] : std::views::zip(operators, made.operators)) {
    const auto [name, file] = name_and_value("--operator", text);
    if (!plain_name(name))
      fail_form("--operator", "NAME=FILE.pub, with a name of letters, digits and hyphens", text);
    entry = {.name = *plain_name(name), .identity = read_public_keys(file).signing_key};
  }
  const auto set_keys = [&](std::string_view option, std::span<const std::string> texts,
                            EvmAddress chain::OperatorEntry::* key) {
    for (const std::string& text : texts) {
      const auto [name, address] = name_and_value(option, text);
      made.operators[seat_named(name, made).value].*key = evm_argument(option, address);
    }
  };
  set_keys("--bridge-key", bridge_keys, &chain::OperatorEntry::bridge_key);
  set_keys("--guardian-key", guardian_keys, &chain::OperatorEntry::guardian_key);
  for (const std::string& text : assets) made.assets.push_back(asset_in(text));
  for (const std::string& text : books) made.books.push_back(book_in(text, made.assets));
  return made;
}

Seat take_seat(std::string& argument, const chain::Founding& founding) {
  const size_t colon = argument.find(':');
  if (colon >= argument.find('='))
    fail_form("a chain's node", "OPERATOR:[HOME/]NAME[@GROUP]=FILE.pub", argument);
  const Seat seat = seat_named(argument.substr(0, colon), founding);
  argument.erase(0, colon + 1);
  return seat;
}

void check_listings(const Genesis& genesis) {
  const Venue venue(genesis);
  Directory directory(venue);
  const chain::Ledger unused(venue, directory);
}

void add_genesis_sign(Arguments parent, const std::shared_ptr<bool>& has_run) {
  const auto options = std::make_shared<SignOptions>();
  Arguments command =
      parent.command("sign", "Add one operator's signature to a chain's genesis; it needs no network",
                     "sunbook genesis sign --file genesis.toml --key identity.key");
  command.text("--file", options->file, "The genesis, which is rewritten");
  command.required("--key", options->key_file, "The operator's identity key");
  command.flag("--json", options->json, "Print JSON");
  command.on_run([options, has_run] {
    *has_run = true;
    sign(*options);
  });
}

}  // namespace sunbook
