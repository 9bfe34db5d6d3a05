// One book, as two lists of orders.
#pragma once

#include "protocol/state.hpp"

namespace sunbook::reference {

struct Order : OrderRow {
  AccountId account;

  [[nodiscard]] Side side() const { return flags.side(); }
  // Whether its limit lets it trade at that price.
  [[nodiscard]] bool accepts(Ticks at) const { return side() == Side::buy ? at <= price : at >= price; }
};

// The prices that an auction allows, both ends included.
struct Band {
  Ticks low;
  Ticks high;
};

// Both are zero if nothing crosses.
struct Clearing {
  Ticks price;
  u64 volume{};
};

struct Book : BookRow {
  // Each in priority: the first is the next to trade.
  std::vector<Order> buys;
  std::vector<Order> sells;

  std::vector<Order>& queue(Side side) { return side == Side::buy ? buys : sells; }
  [[nodiscard]] const std::vector<Order>& queue(Side side) const { return side == Side::buy ? buys : sells; }

  // Puts it behind every order with the same price or a better one.
  void insert(const Order& order);
  void erase(const Order& order);

  [[nodiscard]] bool crosses(const Order& taker) const;
  [[nodiscard]] bool fills_completely(const Order& taker) const;
  [[nodiscard]] bool within_collar(Ticks price) const;

  [[nodiscard]] bool collecting() const { return !reference.zero(); }
  // For an auction that starts now. Zero if there is nothing to go by.
  [[nodiscard]] Ticks choose_reference(Ticks fallback) const;
  // These two are for a book that collects.
  [[nodiscard]] Band band() const;
  [[nodiscard]] Clearing clearing() const;
};

}  // namespace sunbook::reference
