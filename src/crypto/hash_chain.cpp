// Pebble p serves the depths that are odd multiples of 2^p. Once the position has passed one, the pebble
// starts 2^p short of the next, where a higher pebble rests, and gets there at two hashes a step. It is then
// idle for three times as long, and two neighbouring pebbles are never on their way together.
#include "crypto/hash_chain.hpp"

#include <numeric>

#include "core/result.hpp"
#include "crypto/batch_hash.hpp"

namespace sunbook {
namespace {

constexpr size_t head = HashChain::pebble_count - 1;
using PerPebble = std::array<u32, HashChain::pebble_count>;

// How deep each pebble lies when the position is at `depth`. One with nothing left to serve lies on the head.
PerPebble places_for(u32 depth) {
  PerPebble places{};
  for (u32 pebble = 0, stride = 1; stride <= depth; ++pebble, stride *= 2) {
    const u32 start = (depth - stride) & ~(2 * stride - 1);
    const u32 steps_taken = start + 3 * stride - depth;
    places[pebble] = start + std::min(stride, 2 * steps_taken);
  }
  return places;
}

PerPebble shallowest_first(const PerPebble& places) {
  PerPebble order;
  std::ranges::iota(order, 0U);
  std::ranges::sort(order, {}, [&](u32 pebble) { return places[pebble]; });
  return order;
}

// The pebble from which `depth` is the fewest hashes away.
size_t nearest(const PerPebble& places, u32 depth) {
  size_t best = head;
  for (size_t pebble = 0; pebble < head; ++pebble) {
    if (places[pebble] <= depth && places[pebble] > places[best]) best = pebble;
  }
  return best;
}

}  // namespace

Hash hash_back(Hash value, u32 steps) {
  for (; steps > 0; --steps) value = hash({value});
  return value;
}

std::vector<HashChain> HashChain::walk(std::span<const Hash> heads, u32 length, u32 index) {
  invariant(length >= 1 && length <= max_length && index <= length);
  std::vector<HashChain> chains(heads.size());
  std::vector<Hash> values(heads.begin(), heads.end());
  const PerPebble places = places_for(length - index);
  u32 reached = 0;
  for (const u32 pebble : shallowest_first(places)) {
    hash_each(values, places[pebble] - reached);
    reached = places[pebble];
    for (size_t i = 0; i < chains.size(); ++i) chains[i].pebbles_[pebble] = values[i];
  }
  hash_each(values, length - reached);
  for (size_t i = 0; i < chains.size(); ++i) {
    chains[i].anchor_ = values[i];
    chains[i].length_ = length;
    chains[i].depth_ = length - index;
  }
  return chains;
}

Hash HashChain::at(u32 index) {
  invariant(index <= length_);
  if (index > position()) move_to(length_ - index);
  const size_t current = depth_ == 0 ? head : static_cast<size_t>(std::countr_zero(depth_));
  return spend(pebbles_[current], position() - index);
}

// Each pebble starts from the nearest value, old or new, so no stretch of the chain is hashed twice.
void HashChain::move_to(u32 depth) {
  const PerPebble old_places = places_for(depth_);
  const auto old_pebbles = pebbles_;
  const PerPebble places = places_for(depth);
  size_t previous = head;
  for (const u32 pebble : shallowest_first(places)) {
    const u32 place = places[pebble];
    if (place != old_places[pebble]) {
      const size_t old = nearest(old_places, place);
      pebbles_[pebble] = old_places[old] >= places[previous]
                             ? spend(old_pebbles[old], place - old_places[old])
                             : spend(pebbles_[previous], place - places[previous]);
    }
    previous = pebble;
  }
  depth_ = depth;
}

Hash HashChain::spend(const Hash& value, u32 steps) {
  hashes_ += steps;
  return hash_back(value, steps);
}

}  // namespace sunbook
