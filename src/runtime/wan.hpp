#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "node/config.hpp"
#include "runtime/udp.hpp"

namespace sunbook {

// Sends a log part's datagrams. Those for a second address leave by the second socket, so that the two paths
// share nothing, and those for another home wait for the delay that a test venue has set.
class WanSender final : public DatagramSink {
 public:
  // The two sockets may be one.
  WanSender(const NodeConfig& config, const Venue& venue, const UdpSocket& first, const UdpSocket& second);

  void send(std::span<const Datagram> datagrams) override;

 private:
  struct Way {
    Address to;
    size_t path;
    Duration delay;
  };
  struct Held {
    Way way;
    Bytes bytes;  // of all, end to end
    std::vector<size_t> sizes;
  };

  Way way_to(const Address& to);
  void release(const std::stop_token& stop);

  const NodeConfig& config_;
  const Venue& venue_;
  std::vector<Way> ways_;
  std::array<UdpSender, 2> at_once_;
  std::array<UdpSender, 2> later_;
  std::array<std::vector<Datagram>, 2> sorted_;  // by path
  std::mutex mutex_;
  std::condition_variable_any earlier_;
  std::multimap<Time, Held> held_;
  std::jthread releaser_;  // only if there are delays
};

}  // namespace sunbook
