#pragma once

#include "book/market.hpp"

namespace sunbook {

// A cancel follows three links: id to bucket, bucket to order, and order to its queue and neighbours. Each
// can be a wait on main memory that costs as much as several messages. This follows them for a whole batch at
// a time, so that the waits overlap. It changes no result, so the messages need not have been checked.
class Lookahead {
 public:
  explicit Lookahead(const Market& market) : market_(market), orders_(market.orders()) {}

  // Call these three in order, with other work between them if there is any.
  void add(SessionId session, OrderId id) {
    const Handle* bucket = &orders_.bucket(order_key(session, id));
    __builtin_prefetch(bucket, 1);
    __builtin_prefetch(bucket + 16, 1);  // for the ids that the session is likely to use next
    buckets_[count_++ % capacity] = bucket;
  }

  void fetch_orders() {
    size_t found = 0;
    for (size_t i = 0; i < std::min(count_, capacity); ++i) {
      const Order* order = &orders_[*buckets_[i]];
      __builtin_prefetch(order, 1);
      candidates_[found] = order;
      found += *buckets_[i] != 0 ? 1U : 0U;
    }
    count_ = found;
  }

  void fetch_neighbours() const {
    for (const Order* order : std::span(candidates_).first(count_)) {
      orders_.prefetch_links(*order);
      __builtin_prefetch(&market_.queues().chunk_at(order->place), 1);
      __builtin_prefetch(&market_.levels()[order->level], 1);
    }
  }

 private:
  static constexpr size_t capacity = 512;

  const Market& market_;
  const OrderTable& orders_;
  size_t count_ = 0;
  std::array<const Handle*, capacity> buckets_;
  std::array<const Order*, capacity> candidates_;
};

}  // namespace sunbook
