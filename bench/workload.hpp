#pragma once

#include "benchmarks.hpp"

namespace sunbook::bench {

// Packets of messages for one book, from sessions numbered from 1.
struct Flow {
  struct Packet {
    SessionId session;
    u32 first;
    u32 count;
  };

  // Joins the last packet if that is the session's and has fewer than `packing` messages.
  void add(SessionId session, const Message& message, size_t packing);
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
};

Workload make_workload(const std::string& name, const Settings& settings);

// Those that the settings ask for.
std::vector<std::string> workload_names(const Settings& settings);

}  // namespace sunbook::bench
