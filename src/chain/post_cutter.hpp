// Hashes a post's two trees, a little at a time, while the state moves on.
#pragma once

#include "chain/equity.hpp"
#include "commitment/keccak_tree.hpp"

namespace sunbook::chain {

template <class Leaf>
struct Proved {
  Leaf leaf;
  std::vector<Hash> path;
};

template <class Leaf>
Hash leaf_of(const Leaf& leaf) {
  return keccak_leaf(abi_of(leaf).encoded());
}

// Whether the post with that number has it. The state keeps those of the anchor and of later posts.
inline bool is_in_post(const Withdrawal& withdrawal, u64 number, const PostRecord& record) {
  return withdrawal.payout.id <= record.posted && withdrawal.until > number;
}

// In the escape tree each account's stakes are a subtree, at the account's number. Strays are at 0.
class PostCutter {
 public:
  explicit PostCutter(const Founding& founding) : equities_(founding.treasury) {}

  // At each state commit, with the accounts that have changed since the last.
  void update(const State& state, std::span<const EngineState* const> engines,
              const std::set<AccountId>& changed);
  [[nodiscard]] size_t stake_count() const { return equities_.count(); }

  // At the commit that has cut it, after `update`.
  void begin(const Venue& venue, const State& state, const StateCommit& commit);
  [[nodiscard]] bool is_cutting() const { return post_.has_value(); }
  [[nodiscard]] Height cut_at() const { return cut_at_; }
  // The second whose first commit publishes it. It follows from the state, so every node agrees.
  [[nodiscard]] u64 due() const { return due_; }

  // About so many hashes. False once none are left.
  bool work(const State& state, size_t budget);
  // Does all that is left.
  const Post& result(const State& state);
  void end() { post_.reset(); }

  // Of an account, or all strays for account 0. The state must not have moved on since the cut.
  std::vector<Proved<Stake>> prove(const State& state, AccountId account);

 private:
  size_t hash_withdrawals(const State& state, size_t budget);
  size_t hash_stakes(const State& state, size_t budget);

  Equities equities_;
  std::optional<Post> post_;
  Height cut_at_;
  u64 due_ = 0;
  PostRecord record_;

  std::optional<u32> next_withdrawal_;
  std::optional<KeccakTree> payouts_;
  std::vector<Stake> strays_;
  Equities::Changed frozen_;
  Equities::Changed::iterator next_account_;
  KeccakTree stakes_;
};

}  // namespace sunbook::chain
