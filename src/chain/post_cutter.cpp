#include "chain/post_cutter.hpp"

namespace sunbook::chain {

namespace {

constexpr size_t hashes_in_a_leaf = 3;

std::vector<Stake> stakes_of(const State& state, u32 account, std::span<const Equities::Share> shares) {
  std::vector<Stake> stakes;
  for (const auto& [asset, exit, equity, withdrawn] : shares)
    stakes.push_back({.account = account,
                      .token = state.assets[asset.value - 1U].terms.token,
                      .exit = exit,
                      .equity = equity,
                      .withdrawn = withdrawn});
  return stakes;
}

std::vector<Hash> leaves_of(std::span<const Stake> stakes) {
  return {std::from_range, stakes | std::views::transform(leaf_of<Stake>)};
}

}  // namespace

void PostCutter::update(const State& state, std::span<const EngineState* const> engines,
                        const std::set<AccountId>& changed) {
  equities_.update(state, engines, changed);
  stakes_.reach(static_cast<u32>(state.accounts.rows().size()));
}

void PostCutter::begin(const Venue& venue, const State& state, const StateCommit& commit) {
  record_ = *state.posts.find(state.bridge.cuts);
  post_ = {.number = state.bridge.cuts,
           .previous = state.bridge.last_post,
           .commit = venue.digest(commit),
           .events = record_.events};
  cut_at_ = commit.height;
  constexpr u64 leaves_at_once = 256;
  const u64 leaves = equities_.count() + state.withdrawals.rows().size();
  const u64 pace = state.parameters.post_pace;
  due_ = commit.second + (leaves + pace - std::min(pace, leaves_at_once)) / pace;
  next_withdrawal_ = 0;
  payouts_.emplace();
  strays_.clear();
  frozen_ = equities_.take_changed();
  next_account_ = frozen_.begin();
}

size_t PostCutter::hash_withdrawals(const State& state, size_t budget) {
  if (!next_withdrawal_) return budget;
  const auto& rows = state.withdrawals.rows();
  for (auto row = rows.lower_bound(*next_withdrawal_); row != rows.end() && row->first <= record_.asked;
       ++row) {
    next_withdrawal_ = row->first;
    if (budget <= hashes_in_a_leaf) return 0;
    budget -= hashes_in_a_leaf;
    const auto& [payout, asset, until] = row->second;
    if (asset == AssetId{} && until > post_->number)
      strays_.push_back({.account = payout.account,
                         .token = payout.token,
                         .exit = payout.recipient,
                         .equity = payout.amount});
    if (!is_in_post(row->second, post_->number, record_)) continue;
    payouts_->set(post_->withdrawals++, leaf_of(payout));
    const auto total = std::ranges::find(post_->totals, payout.token, &Total::token);
    (total != post_->totals.end() ? *total : post_->totals.emplace_back(payout.token)).amount +=
        payout.amount;
  }
  next_withdrawal_.reset();
  stakes_.set(0, keccak_root(leaves_of(strays_)));
  return budget;
}

size_t PostCutter::hash_stakes(const State& state, size_t budget) {
  for (; next_account_ != frozen_.end() && budget > 0; frozen_.erase(next_account_++)) {
    const auto& [account, shares] = *next_account_;
    stakes_.set(account, keccak_root(leaves_of(stakes_of(state, account, *shares))));
    budget -= std::min(budget, 1 + (hashes_in_a_leaf + 1) * shares->size());
  }
  return budget;
}

bool PostCutter::work(const State& state, size_t budget) {
  return post_ &&
         stakes_.hash_some(hash_stakes(state, payouts_->hash_some(hash_withdrawals(state, budget)))) == 0;
}

const Post& PostCutter::result(const State& state) {
  work(state, ~size_t{0});
  post_->escape_root = stakes_.root();
  post_->withdrawal_root = payouts_->root();
  return *post_;
}

std::vector<Proved<Stake>> PostCutter::prove(const State& state, AccountId account) {
  result(state);
  const std::vector<Stake> stakes =
      account == AccountId{} ? strays_ : stakes_of(state, account.value, equities_.of(account));
  const KeccakTree own(leaves_of(stakes));
  std::vector<Proved<Stake>> proved;
  for (u32 index = 0; const Stake& stake : stakes)
    proved.emplace_back(stake, own.path(index++)).path.append_range(stakes_.path(account.value));
  return proved;
}

}  // namespace sunbook::chain
