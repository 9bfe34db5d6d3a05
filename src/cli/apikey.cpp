#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "devnet/wallet.hpp"
#include "gateway/credentials.hpp"
#include "node/venue_files.hpp"
#include "node/views.hpp"

namespace sunbook {
namespace {

constexpr Duration patience = seconds(30);

struct ApiKeyFlags {
  std::string directory{default_devnet};
  std::string url;
  std::string key_file;
  std::string account;
  std::string api_key;
  u64 rate = 0;
  bool read_only = false;
  bool cancel_on_disconnect = false;
  bool json = false;
};

// An account's owner, at a gateway.
struct Counter {
  Url gateway;
  NodeClient venue;
  Owner owner;
};

Counter counter_for(const ApiKeyFlags& options) {
  const DevnetLayout layout(options.directory);
  if (!options.url.empty() && options.key_file.empty())
    throw InputError("--url needs --key, the owner's key file");
  const Url gateway = options.url.empty() ? layout.gateway_url() : url_argument(options.url);
  // To wait would not mend a wrong address or certificate.
  if (const auto answer = http_call(gateway, {.method = "GET", .target = "/api/v3/ping"}, patience); !answer)
    throw Failure(fmt::format("{}: {}", gateway.text(), answer.error()));
  NodeClient any({gateway}, patience);
  const Json serves = any.get("/v1/gateway");
  if (serves.is_null()) throw InputError(gateway.text() + " is a node's address, and not a gateway's");
  NodeClient venue = any.for_group({serves.at("group").get<u16>()});
  const auto account = venue.find_account(options.account);
  if (!account) throw InputError(fmt::format("there is no account {:?}", options.account));
  const SigningKey key = options.key_file.empty() ? layout.owner_key(options.account)
                                                  : ed25519().key_from(read_secret(options.key_file));
  if (key.public_key != account->owner)
    throw InputError(fmt::format("that is not the key of {}'s owner", options.account));
  return {.gateway = gateway,
          .venue = std::move(venue),
          .owner = {.name = options.account, .id = account->id, .key = key}};
}

void create(const ApiKeyFlags& options) {
  auto [gateway, venue, owner] = counter_for(options);
  const SessionTicket session = open_session(
      venue, owner,
      {.messages_per_second = options.rate != 0 ? static_cast<u32>(options.rate) : venue.usual_rate(),
       .disconnect_ms = options.cancel_on_disconnect ? OpenSession{}.disconnect_ms : 0});
  ApiCredentials credentials;
  try {
    credentials = register_key(gateway, session, options.read_only, patience);
  } catch (const Failure& failure) {
    throw Failure(fmt::format(
        "{}\nIts session is open, and on a chain holds a bond. To close it: sunbook apikey revoke {} {}",
        failure.what(), options.account,
        api_key_of(venue.group(), session.id, exchange_public_key(session.secret))));
  }
  print_report({{"api_key", credentials.key}, {"api_secret", credentials.secret}}, options.json);
}

Json keys_of(Counter& counter) {
  Json keys = Json::array();
  for (const auto& [session, key] : counter.venue.statement(counter.owner.id, counter.owner.key).sessions)
    keys.push_back(
        {{"session", session.value}, {"api_key", api_key_of(counter.venue.group(), session, key)}});
  return keys;
}

void list(const ApiKeyFlags& options) {
  Counter counter = counter_for(options);
  const Json keys = keys_of(counter);
  options.json ? print_report({{"keys", keys}}, true) : print_table(keys, {"session", "api_key"});
}

void revoke(const ApiKeyFlags& options) {
  Counter counter = counter_for(options);
  const Json keys = keys_of(counter);
  if (std::ranges::none_of(keys, [&](const Json& one) { return one.at("api_key") == options.api_key; }))
    throw InputError(fmt::format("{} has no such key; see: sunbook apikey list", options.account));
  expect_ok(counter.venue.transact(
                counter.owner.intent(CloseSession{session_of_key(options.api_key).value().second})),
            "revoking the key");
  print_report({{"status", "revoked"}}, options.json);
}

}  // namespace

void add_apikey(Arguments program) {
  const auto options = std::make_shared<ApiKeyFlags>();
  Arguments parent = program.command("apikey", "Create, list and revoke an account's keys for a gateway",
                                     "sunbook apikey create alice --dir demo");
  parent.needs_a_command();
  const auto add = [&](const std::string& name, const std::string& about, std::string_view more,
                       void (*run)(const ApiKeyFlags&)) {
    Arguments command = parent.command(
        name, about,
        fmt::format("sunbook apikey {} alice {}--url https://gateway.example --key alice.key", name, more));
    command.required("account", options->account, "The account's name");
    command.text("--dir", options->directory, "A devnet's directory");
    command.text("--url", options->url, "Or a gateway's address");
    command.text("--key", options->key_file,
                 "The owner's key file; a devnet holds those of its own accounts");
    command.flag("--json", options->json, "Print JSON");
    command.on_run([options, run] { run(*options); });
    return command;
  };
  Arguments creating =
      add("create", "Open a session for the gateway to hold, and print its key and secret", "", create);
  creating.number(
      "--rate", options->rate, 1, most_u32,
      "Messages a second, if not the venue's limit, or on a chain the most that the least bond pays for");
  creating.flag("--read-only", options->read_only, "It cannot trade, and over FIX it is a drop copy");
  creating.flag("--cancel-on-disconnect", options->cancel_on_disconnect,
                "The venue cancels its orders if the gateway is silent for 3 seconds");
  add("list", "List the account's open sessions, as keys", "", list);
  add("revoke", "Close a key's session, which cancels its orders", "API_KEY ", revoke)
      .required("api-key", options->api_key, "The key to revoke");
}

}  // namespace sunbook
