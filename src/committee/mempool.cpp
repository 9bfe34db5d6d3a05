#include "committee/mempool.hpp"

namespace sunbook::chain {

namespace {

constexpr size_t most_items = 8192;
constexpr size_t most_bytes = size_t{64} << 20U;
constexpr size_t most_of_a_signer = 256;
constexpr size_t most_bytes_of_a_signer = 4 * max_item_size;
// Of the room, for items that cannot run yet. They may never pay.
constexpr size_t waiting_share = 4;
constexpr Duration lifetime = seconds(30);
// A proposal is sent as datagrams, and needs them all.
constexpr size_t usual_block_bytes = max_item_size + 1024;

}  // namespace

void Mempool::brief(const Briefing& briefing) {
  parameters_ = briefing.parameters;
  if (briefing.whole) credentials_.clear();
  for (const auto& [signer, told] : briefing.credentials) {
    if (told) {
      credentials_[signer] = *told;
    } else {
      credentials_.erase(signer);
    }
  }
  std::erase_if(used_, [&](const auto& entry) { return entry.second.first <= briefing.height; });
}

std::optional<Credential> Mempool::credential(const Signer& signer) const {
  const auto found = credentials_.find(signer);
  if (found == credentials_.end()) return std::nullopt;
  Credential known = found->second;
  if (const auto later = used_.find(signer); later != used_.end()) known.usage = later->second.second;
  return known;
}

bool Mempool::holds(const Item& item) const {
  const auto queue = queues_.find(item.body.signer);
  return queue != queues_.end() && queue->second.contains(item.body.nonce) &&
         encode(queue->second.at(item.body.nonce).item) == encode(item);
}

bool Mempool::is_next(const ItemBody& body, Time now) const {
  const auto queue = queues_.find(body.signer);
  Usages usages;
  return (queue == queues_.end() || body.nonce < queue->second.begin()->first) &&
         take(usages, body, now) == Reason::ok;
}

bool Mempool::has_room_to_wait(const ItemBody& body) const {
  if (size() >= most_items / waiting_share || bytes_ >= most_bytes / waiting_share) return false;
  const auto queue = queues_.find(body.signer);
  if (queue == queues_.end()) return true;
  size_t bytes = 0;
  for (const Waiting& one : queue->second | std::views::values) bytes += one.item.body.action.size();
  return !queue->second.contains(body.nonce) && queue->second.size() < most_of_a_signer &&
         bytes < most_bytes_of_a_signer;
}

// What can run now always gets in, so no flood can keep anyone out. The oldest give way, since they would
// have left if they could run.
Reason Mempool::add(const Item& item, Time now) {
  const ItemBody& body = item.body;
  if (holds(item)) return Reason::ok;
  if (!has_room_to_wait(body) && !is_next(body, now)) return Reason::rate_limited;
  if (const Reason reason = check_item(venue_, parameters_, credentials(), item); reason != Reason::ok)
    return reason;
  if (const auto own = queues_.find(body.signer);
      own != queues_.end() && own->second.size() >= most_of_a_signer)
    drop([last = own->second.rbegin()->first](const Waiting& one) { return one.item.body.nonce == last; },
         body.signer);
  while (size() >= most_items || bytes_ >= most_bytes) {
    const auto [oldest, signer] = *arrivals_.begin();
    // NOLINTNEXTLINE(modernize-type-traits): there is no trait here
    drop([&](const Waiting& one) { return one.arrival == oldest; }, signer);
  }
  queues_[body.signer][body.nonce] = {.item = item, .arrival = ++arrived_, .since = now};
  arrivals_[arrived_] = body.signer;
  bytes_ += encoded_size(item);
  return Reason::ok;
}

void Mempool::drop(const std::function<bool(const Waiting&)>& is_gone, const Signer& signer) {
  const auto queue = queues_.find(signer);
  if (queue == queues_.end()) return;
  std::erase_if(queue->second, [&](const auto& entry) {
    if (!is_gone(entry.second)) return false;
    arrivals_.erase(entry.second.arrival);
    bytes_ -= encoded_size(entry.second.item);
    return true;
  });
  if (queue->second.empty()) queues_.erase(queue);
}

void Mempool::follow(const ConsensusBlock& block, Time time, Time now) {
  for (const Item& item : block.annex->items) {
    const ItemBody& body = item.body;
    Usage usage = credential(body.signer).value_or(Credential{}).usage;
    take_turn(parameters_, usage, body, time);
    usage.nonce = std::max(usage.nonce, body.nonce);
    used_[body.signer] = {block.height, usage};
    drop([&](const Waiting& one) { return one.item.body.nonce <= body.nonce; }, body.signer);
  }
  for (size_t before = 0; !arrivals_.empty() && std::exchange(before, size()) != size();)
    drop([&](const Waiting& one) { return one.since + lifetime < now; }, Signer(arrivals_.begin()->second));
}

Reason Mempool::take(Usages& usages, const ItemBody& body, Time time) const {
  const auto [usage, added] = usages.try_emplace(body.signer);
  if (added) usage->second = credential(body.signer).value_or(Credential{}).usage;
  return take_turn(parameters_, usage->second, body, time);
}

Mempool::Usages Mempool::after(const Pending& pending, Time time) const {
  Usages usages;
  for (const ConsensusBlock* block : pending) {
    for (const Item& item : block->annex->items) {
      take(usages, item.body, time);
      usages[item.body.signer].nonce = std::max(usages[item.body.signer].nonce, item.body.nonce);
    }
  }
  return usages;
}

std::vector<Item> Mempool::choose(const Pending& pending, Time time, size_t most) const {
  std::vector<Item> chosen;
  if (arrivals_.empty()) return chosen;
  Usages usages = after(pending, time);
  size_t bytes = 0;
  for (const Signer& signer : arrivals_ | std::views::values) {
    const Queue& queue = queues_.at(signer);
    const auto next =
        queue.upper_bound(usages.contains(signer) ? usages[signer].nonce
                                                  : credential(signer).value_or(Credential{}).usage.nonce);
    if (next == queue.end()) continue;
    const Item& item = next->second.item;
    if (chosen.size() == most || bytes + encoded_size(item) > usual_block_bytes) break;
    if (check_standing(parameters_, credentials(), item.body) != Reason::ok ||
        take(usages, item.body, time) != Reason::ok)
      continue;
    bytes += encoded_size(chosen.emplace_back(item));
  }
  return chosen;
}

// A leader's replay may be further on or less far, so rates get a second's grace. The ledger gives none.
Reason Mempool::check(const Pending& pending, std::span<const Item> items, Time time, Time now) {
  Usages usages = after(pending, time);
  for (const Item& item : items) {
    if (add(item, now) != Reason::ok) {
      if (const Reason reason = check_item(venue_, parameters_, credentials(), item); reason != Reason::ok)
        return reason;
    }
    if (const Reason reason = take(usages, item.body, time + seconds(1)); reason != Reason::ok) return reason;
  }
  return Reason::ok;
}

}  // namespace sunbook::chain
