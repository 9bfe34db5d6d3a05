// What each account would be owed if the chain stopped now.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>
#include <memory>
#include "chain/ledger.hpp"
#include "engine/state.hpp"

namespace sunbook::chain {

class Equities {
 public:
  struct Share {
    AssetId asset;
    EvmAddress exit{};
    Amount equity;
    Amount withdrawn;
    bool operator==(const Share&) const = default;
  };
  // An account's, which never change, so that a cut need copy none.
  using Shares = std::shared_ptr<const std::vector<Share>>;
  using Changed = boost::unordered_flat_map<u32, Shares>;

  explicit Equities(const EvmAddress& treasury) : treasury_(treasury) {}

  // `engines` are by group. Asserts that each unit in custody is in exactly one share.
  void update(const State& state, std::span<const EngineState* const> engines,
              const std::set<AccountId>& changed);
  // By account, since the last call.
  Changed take_changed() { return std::exchange(changed_, {}); }
  [[nodiscard]] std::span<const Share> of(AccountId account) const;
  [[nodiscard]] size_t count() const { return count_; }

 private:
  void set(AccountId account, std::vector<Share> shares);

  EvmAddress treasury_;
  std::deque<Shares> accounts_;
  Changed changed_;
  std::vector<Amount> sums_;  // by asset
  size_t count_ = 0;
};

}  // namespace sunbook::chain
