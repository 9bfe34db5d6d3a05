#pragma once

#include <deque>
#include <map>
#include <set>

#include "engine/engine.hpp"

namespace sunbook {

// The outcomes of the latest final transactions.
class Receipts {
 public:
  static constexpr size_t capacity = 65'536;

  void add(const Receipt& receipt) {
    if (in_order_.size() == capacity) {
      outcomes_.erase(in_order_.front().transaction);
      turns_.erase(in_order_.front().turn);
      in_order_.pop_front();
    }
    digest_.reset();
    in_order_.push_back(receipt);
    outcomes_[receipt.transaction] = receipt.outcome;
    turns_.insert(receipt.turn);
  }

  [[nodiscard]] std::optional<Outcome> find(const Hash& transaction) const {
    const auto found = outcomes_.find(transaction);
    return found == outcomes_.end() ? std::nullopt : std::optional(found->second);
  }

  // Whether it still knows which transaction used that nonce. Only then does a missing receipt prove
  // anything.
  [[nodiscard]] bool covers(const Turn& turn) const { return turns_.contains(turn); }

  [[nodiscard]] std::vector<Receipt> all() const { return {in_order_.begin(), in_order_.end()}; }

  Hash digest() {
    if (!digest_) digest_ = hash({encode(all())});
    return *digest_;
  }

 private:
  std::deque<Receipt> in_order_;
  std::map<Hash, Outcome> outcomes_;
  std::set<Turn> turns_;
  std::optional<Hash> digest_;
};

}  // namespace sunbook
