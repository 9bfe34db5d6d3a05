#pragma once

#include "sim/inspector.hpp"

namespace sunbook::sim {

// The users of a simulated chain's transaction path. Whatever waits runs the world meanwhile.
class Bank {
 public:
  struct Holder {
    AccountId account;
    SigningKey key{};
  };

  Bank(World& world, Inspector& inspector) : world_(world), inspector_(inspector) {}

  // Deposits, bonds, allocations and sessions. The traders come group by group.
  void open_for_business();
  // Some item that a trader might send.
  void stir();

  [[nodiscard]] Holder holder_of(const SigningKey& key) const {
    return {*state().owners.find(key.public_key), key};
  }
  [[nodiscard]] Holder operator_in(Seat seat) const {
    return holder_of(operator_key(seat.value, *world_.shape.scheme));
  }
  // From 0.
  [[nodiscard]] Holder customer(size_t index) const { return holder_of(customer_key(index)); }
  [[nodiscard]] const chain::State& state() const { return inspector_.oracle().chain()->state(); }

  // It is posted again until it is final. Returns its id.
  Hash post(const Holder& signer, const chain::Action& action);
  // Once, to any voter.
  void send(const chain::Item& item);
  void await_all();
  Outcome transact(const Holder& signer, const chain::Action& action);
  // It then sets each one's exit.
  void deposit(std::span<const std::pair<SigningKey, AssetId>> to, Amount amount);
  // As the contract's next events, by every bridge key, until they are applied.
  void attest(std::span<const decltype(chain::BridgeEvent::what)> events);
  // With the signatures of those seats' first operators.
  chain::Govern approved(const chain::Motion& motion, Epoch activation = {},
                         std::initializer_list<u8> signers = {1, 2, 3, 4}) const;
  chain::Open opening(GroupId group, const Secret& secret, u32 disconnect_ms = 0) const;
  Trader& add_trader(SessionId id, const Secret& secret, GroupId group);

 private:
  [[nodiscard]] SigningKey customer_key(size_t index) const {
    return key_of({static_cast<u32>(index + 1)}, *world_.shape.scheme);
  }
  [[nodiscard]] bool is_done(const chain::Item& item) const;
  void repost();

  World& world_;
  Inspector& inspector_;
  Alarm poster_{world_.scheduler, [this] { repost(); }};
  std::vector<chain::Item> pending_;
  std::map<AccountId, u64> nonces_;

  Time stir_at_;
};

// Small enough for the simulated traders' funds, with a timelock of one epoch.
chain::Parameters small_parameters();

}  // namespace sunbook::sim
