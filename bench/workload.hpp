#pragma once

#include "benchmarks.hpp"

namespace sunbook::bench {

// As many datagrams as a socket hands over at once, without GRO.
inline constexpr size_t receive_batch = 32;

// Packets of messages for one book, from sessions numbered from 1.
struct Flow {
  struct Packet {
    SessionId session;
    u32 first;
    u32 count;
    u32 seen;  // how many records the session had been sent before it
  };

  // Joins the last packet if that is the session's and has fewer than `packing` messages.
  void add(SessionId session, const Message& message, size_t packing, u32 seen = 0);
  [[nodiscard]] std::span<const Message> of(const Packet& packet) const {
    return {messages.data() + packet.first, packet.count};
  }

  std::vector<Packet> packets;
  std::vector<Message> messages;
};

struct Workload {
  std::string name;
  u32 sessions{};
  u32 most_resting{};
  u32 runs{};  // each on a new book; the median counts
  Flow setup;  // not timed
  Flow timed;

  // A venue's tables are as large as its limit, however few orders rest.
  [[nodiscard]] u32 capacity() const { return std::max(most_resting, Limits{}.orders); }
};

Workload make_workload(const std::string& name, const Settings& settings);

// Those that the settings ask for.
std::vector<std::string> workload_names(const Settings& settings);

}  // namespace sunbook::bench
