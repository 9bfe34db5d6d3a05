#include "devnet/devnet.hpp"

#include <fmt/format.h>

#include <csignal>
#include <fstream>
#include <nlohmann/json.hpp>
#include <ranges>

#include <fmt/ranges.h>
#include "runtime/clock.hpp"

namespace sunbook {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> first_accounts() { return {"fees", "alice", "bob"}; }

fs::path lock_path(const fs::path& directory) {
  std::error_code error;
  fs::create_directories(directory, error);
  if (error) throw InputError(fmt::format("{}: {}", directory.string(), error.message()));
  return directory / "devnet.lock";
}

std::string last_line(const fs::path& file) {
  std::ifstream input(file);
  std::string last;
  for (std::string line; std::getline(input, line);) last = line;
  return last;
}

// Creates only what is missing, so that a start that was cut short is finished by the next.
void list_books(NodeClient& venue, const DevnetWallet& wallet, AccountId fee_account) {
  const auto asset = [&](std::string_view symbol, u8 decimals) {
    if (const auto found = venue.find_asset(symbol)) return found->id;
    const CreateAsset create{.symbol = *Symbol::from(symbol), .decimals = decimals};
    return AssetId{static_cast<u16>(expect_ok(venue.transact(wallet.as_admin(create)), "creating an asset"))};
  };
  const auto book = [&](std::string_view symbol, const BookSpec& spec) {
    if (!venue.find_book(symbol))
      expect_ok(venue.transact(wallet.as_admin(CreateBook{spec})), "creating a book");
  };
  const AssetId btc = asset("BTC", 8);
  book(demo_book, demo_spec(btc, asset("USDT", 6), fee_account));
  book(test_book, {.base = asset("TEST", 0), .quote = asset("USD", 0)});
}

}  // namespace

Devnet::Child::Child(NodeConfig node_config, const DevnetLayout& layout, const fs::path& program)
    : config(std::move(node_config)),
      log(layout.node_file(config.identity.name, "node.log")),
      process({program, "node", "--config", layout.node_file(config.identity.name, "node.toml")}, log, log) {}

Devnet::Devnet(const fs::path& directory, const fs::path& program, const DevnetShape& shape)
    : layout_(directory), lock_(lock_path(directory)), program_(program) {
  if (!lock_.try_lock())
    throw Failure(fmt::format("a devnet is running in {} already", layout_.directory().string()));
  fs::remove(layout_.manifest_file());
  layout_.prepare(shape);
  if (layout_.genesis().chain) anvil_.emplace(layout_, program);
  for (NodeConfig& config : layout_.configs())
    children_.push_back(std::make_unique<Child>(std::move(config), layout_, program));
  await_readiness();  // however long they take to replay their logs

  if (venue_.emplace(layout_.client(seconds(60))).is_chain()) open_bridge();
  for (const GroupId group : venue_->venue().groups()) {
    NodeClient venue = venue_->for_group(group);
    DevnetWallet wallet(layout_, venue);
    const std::vector<Owner> accounts = wallet.accounts(first_accounts());
    const Owner& first = accounts.front();
    // Either last call moves nothing, but ends only when the sequencer has taken up its tenure.
    if (venue.is_chain()) {
      venue.submit(first.item(chain::Deallocate{.group = group, .asset = chain::bond_asset, .amount = {1}}));
    } else {
      list_books(venue, wallet, first.id);
      expect_ok(venue.transact(first.intent(CloseSession{})), "a first transaction");
    }
  }
  if (layout_.gateway()) make_api_keys();
}

void Devnet::open_bridge() {
  if (TestEthereum(layout_).contract.number("events()") < venue_->bridge_status().state.events)
    throw Failure(
        fmt::format("the devnet's Ethereum was killed, and has lost blocks that the chain has seen; remove "
                    "{} to begin again",
                    layout_.directory().string()));
  for (const Seat seat : chain::all_seats()) start_service(fmt::format("bridge-{}", seat.value));
  if (fs::exists(layout_.archive_directory())) start_service("archive");
  DevnetWallet(layout_, *venue_).post_bonds();
}

void Devnet::start_service(const std::string& name) {
  const fs::path directory = layout_.directory() / name;
  std::vector<std::string> command{program_, "bridge", "run", "--config", directory / "bridge.toml"};
  if (name == "archive")
    command = {program_,
               "archive",
               "sync",
               "--dir",
               layout_.directory(),
               "--follow",
               "--segment-seconds",
               "10",
               "--snapshot-minutes",
               "10",
               "--keep-hours",
               "1"};
  services_.erase(name);
  services_.try_emplace(name, command, directory / (name == "archive" ? "sync.log" : "bridge.log"));
}

void Devnet::make_api_keys() {
  DevnetWallet wallet(layout_, *venue_);
  std::vector<DevnetWallet::Funding> funding = test_funding(*venue_);
  funding.push_back({.asset = venue_->find_asset("BTC").value().id, .amount = {u128{100} * 100'000'000}});
  funding.push_back({.asset = venue_->find_asset("USDT").value().id, .amount = {u128{10'000'000} * million}});
  const std::vector<Owner> owners = wallet.accounts(first_accounts());
  for (const auto& [owner, session] :
       wallet.traders(std::span(owners).subspan(1), funding, "gateway", {.disconnect_ms = 0}))
    api_keys_[owner.name] = register_key(layout_.gateway_url(), session, false, seconds(600));
}

bool Devnet::renew_api_keys() {
  const auto has_ended = [&](const auto& entry) {
    const auto& [name, credentials] = entry;
    const Statement statement = venue_->statement(venue_->await_account(name).id, layout_.owner_key(name));
    return !std::ranges::contains(statement.sessions | std::views::keys,
                                  session_of_key(credentials.key).value().second);
  };
  if (!venue_->is_chain() || std::ranges::none_of(api_keys_, has_ended)) return false;
  make_api_keys();
  return true;
}

Devnet::~Devnet() {
  std::error_code ignored;
  fs::remove(layout_.manifest_file(), ignored);
  for (const Service& service : services_ | std::views::values) service.process.signal(SIGTERM);
  for (const auto& child : children_) child->process.signal(SIGTERM);
  for (Service& service : services_ | std::views::values) service.process.wait(seconds(3));
  for (const auto& child : children_) child->process.wait(seconds(3));
}

// Until then the loss of one node could be one too many.
void Devnet::await_readiness() {
  for (const auto& child : children_) {
    for (auto now = status(child->config.self); now.is_null() || now.at("ready") != true;
         now = status(child->config.self)) {
      if (stop_requested()) throw Failure("stopped while the nodes were starting");
      if (const auto dead = deaths(); !dead.empty()) throw Failure(dead.front());
      sleep_for(millis(5));
    }
  }
}

std::vector<std::string> Devnet::deaths() {
  std::vector<std::string> lines;
  for (const auto& owned : children_) {
    Child& child = *owned;
    const auto status = child.process.wait();
    if (!status || std::exchange(child.reported, true)) continue;
    const Name& name = child.config.identity.name;
    lines.push_back(fmt::format(
        "{} {}\n  Start it again, and later stop it yourself, with: sunbook node --config {}", name.view(),
        *status > 128 ? fmt::format("was ended by signal {}", *status - 128)
                      : "ended: " + last_line(child.log),
        layout_.node_file(name, "node.toml").string()));
  }
  for (auto& [name, service] : services_) {
    if (service.process.wait() && !std::exchange(service.reported, true))
      lines.push_back(
          fmt::format("{} ended: {}\n  Start it again, and later stop it yourself, with: sunbook {}", name,
                      last_line(service.log), fmt::join(service.command | std::views::drop(1), " ")));
  }
  return lines;
}

void Devnet::kill(NodeId node) { children_[node.value]->process.signal(SIGKILL); }

void Devnet::restart(NodeId node) {
  NodeConfig config = children_[node.value]->config;
  children_[node.value].reset();
  children_[node.value] = std::make_unique<Child>(std::move(config), layout_, program_);
}

nlohmann::ordered_json Devnet::status(NodeId node) const {
  const Url url = Url::parse(children_[node.value]->config.http.text()).value();
  const auto response = http_call(url, {.method = "GET", .target = "/v1/status"}, seconds(2));
  return response ? nlohmann::ordered_json::parse(response->body) : nlohmann::ordered_json();
}

void Devnet::publish() const {
  nlohmann::ordered_json manifest;
  for (const auto& owned : children_) {
    const Child& child = *owned;
    // When a devnet is resumed, either of its sequencing nodes may be the one that leads.
    const auto now = status(child.config.self);
    const NodeIdentity& node = child.config.identity;
    manifest["nodes"].push_back(
        {{"name", node.name.view()},
         {"role", now.is_null() ? std::string(name_of(node.role)) : now.value("role", "")},
         {"home", child.config.home()},
         {"pid", child.process.pid()},
         {"config", layout_.node_file(node.name, "node.toml").string()},
         {"http", "http://" + child.config.http.text()}});
    if (hears_clients(node.role)) manifest["nodes"].back()["group"] = node.group.value;
    if (child.config.genesis.chain) manifest["nodes"].back()["seat"] = node.seat.value;
    if (child.config.quic.known()) manifest["nodes"].back()["quic"] = child.config.quic.text();
  }
  if (anvil_) {
    const chain::Founding& founding = *venue_->venue().genesis().chain;
    manifest["ethereum"] = {{"url", "http://" + layout_.ethereum().text()},
                            {"pid", anvil_->process.pid()},
                            {"chain_id", founding.l1_chain_id},
                            {"bridge", evm_address_text(founding.bridge)}};
    for (const chain::AssetTerms& asset : founding.assets)
      manifest["ethereum"]["tokens"][asset.symbol.view()] = evm_address_text(asset.token);
  }
  for (const auto& [name, service] : services_)
    manifest["services"].push_back({{"name", name}, {"pid", service.process.pid()}});
  if (const auto gateway = layout_.gateway())
    manifest["gateway"] = {{"http", layout_.gateway_url().text()}, {"fix", gateway->fix.text()}};
  for (const std::string& name : first_accounts() | std::views::drop(1)) {
    auto& account = manifest["accounts"].emplace_back(nlohmann::ordered_json{{"name", name}});
    if (const auto key = api_keys_.find(name); key != api_keys_.end())
      account.update({{"api_key", key->second.key}, {"api_secret", key->second.secret}});
  }
  replace_file(layout_.manifest_file(), bytes_of(manifest.dump(2) + "\n"), Readers::owner);
}

std::vector<DevnetWallet::Funding> test_funding(NodeClient& venue) {
  constexpr Amount plenty{u128{1} << 96U};
  return {{.asset = venue.find_asset("TEST").value().id, .amount = plenty},
          {.asset = venue.find_asset("USD").value().id, .amount = plenty}};
}

}  // namespace sunbook
