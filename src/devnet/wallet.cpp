#include "devnet/wallet.hpp"

#include <fmt/format.h>

namespace sunbook {

SigningKey DevnetWallet::owner_key(std::string_view account) const {
  return ed25519().key_from(derive("sunbook v1 devnet owner", {secret_, bytes_of(account)}));
}

std::vector<Owner> DevnetWallet::accounts(std::span<const std::string> names) {
  std::vector<Owner> owners;
  std::vector<Intent> creations;
  for (const std::string& name : names) {
    const Owner& owner = owners.emplace_back(Owner{.name = name, .key = owner_key(name)});
    if (!venue_.find_account(name)) {
      creations.push_back(
          as_admin(CreateAccount{.name = Name::from(name).value(), .owner = owner.key.public_key}));
    }
  }
  for (const Outcome& outcome : venue_.transact(creations)) {
    if (outcome.reason != Reason::name_taken) expect_ok(outcome, "creating an account");
  }
  for (Owner& owner : owners) {
    const AccountInfo account = venue_.await_account(owner.name);
    if (account.owner != owner.key.public_key) {
      throw Failure(fmt::format("account {} belongs to a key that this devnet does not hold", owner.name));
    }
    owner.id = account.id;
  }
  return owners;
}

std::vector<DevnetWallet::Trader> DevnetWallet::traders(std::span<const Owner> owners,
                                                        std::span<const Funding> funding,
                                                        std::string_view purpose, const OpenSession& terms) {
  std::vector<Trader> traders;
  std::vector<Intent> intents;
  std::vector<std::pair<size_t, size_t>> openings;  // trader and intent
  for (const Owner& owner : owners) {
    const Statement statement = venue_.statement(owner.id, owner.key);
    for (const auto& [asset, amount] : funding) {
      const auto held = std::ranges::find(statement.balances, asset, &Statement::Holding::asset);
      if (held == statement.balances.end() || held->available.value < amount.value / 2) {
        intents.push_back(as_admin(Credit{.account = owner.id, .asset = asset, .amount = amount}));
      }
    }

    SessionTicket ticket{.secret = derive("sunbook v1 devnet session", {owner.key.seed, bytes_of(purpose)}),
                         .disconnect_ms = terms.disconnect_ms};
    OpenSession open = terms;
    open.key = exchange_public_key(ticket.secret);
    for (const auto& [id, key] : statement.sessions) {
      if (key == open.key) ticket.id = id;
    }
    if (ticket.id == SessionId{}) {
      openings.emplace_back(traders.size(), intents.size());
      intents.push_back(owner.intent(open));
    }
    traders.push_back({.owner = owner, .session = ticket});
  }
  const std::vector<Outcome> outcomes = venue_.transact(intents);
  for (const Outcome& outcome : outcomes) expect_ok(outcome, "funding an account or opening its session");
  for (const auto& [trader, intent] : openings) traders[trader].session.id = {outcomes[intent].created};
  return traders;
}

}  // namespace sunbook
