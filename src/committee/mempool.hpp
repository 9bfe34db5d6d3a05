#pragma once

#include "committee/briefing.hpp"
#include "consensus/consensus.hpp"

namespace sunbook::chain {

// The items that wait for a block, and whose turn it is. It goes by the replay's last word on each signer,
// and by the items in the blocks since.
class Mempool {
 public:
  explicit Mempool(const Venue& venue) : venue_(venue) {}

  void brief(const Briefing& briefing);
  // `rate_limited` if there is no room for it.
  Reason add(const Item& item, Time now);
  // For each final block, with the log's time after it.
  void follow(const ConsensusBlock& block, Time time, Time now);

  // In the order of their arrival, but each signer's by nonce.
  [[nodiscard]] std::vector<Item> choose(const Pending& pending, Time time, size_t most) const;
  // Why a block may not have these, or `ok`.
  Reason check(const Pending& pending, std::span<const Item> items, Time time, Time now);
  [[nodiscard]] size_t size() const { return arrivals_.size(); }

 private:
  struct Waiting {
    Item item;
    u64 arrival;
    Time since;
  };
  using Queue = std::map<u64, Waiting>;  // by nonce
  using Usages = std::map<Signer, Usage>;

  [[nodiscard]] std::optional<Credential> credential(const Signer& signer) const;
  [[nodiscard]] Credentials credentials() const {
    return [this](const Signer& signer) { return credential(signer); };
  }
  [[nodiscard]] bool holds(const Item& item) const;
  [[nodiscard]] bool is_next(const ItemBody& body, Time now) const;
  [[nodiscard]] bool has_room_to_wait(const ItemBody& body) const;
  Reason take(Usages& usages, const ItemBody& body, Time time) const;
  [[nodiscard]] Usages after(const Pending& pending, Time time) const;
  void drop(const std::function<bool(const Waiting&)>& is_gone, const Signer& signer);

  const Venue& venue_;
  Parameters parameters_;
  std::map<Signer, Credential> credentials_;
  std::map<Signer, std::pair<Height, Usage>> used_;  // by final blocks that the replay has yet to reach
  std::map<Signer, Queue> queues_;
  std::map<u64, Signer> arrivals_;
  u64 arrived_ = 0;
  size_t bytes_ = 0;
};

}  // namespace sunbook::chain
