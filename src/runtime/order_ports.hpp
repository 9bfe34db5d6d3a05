#pragma once

#include <deque>

#include "core/team.hpp"
#include "node/config.hpp"
#include "runtime/udp.hpp"
#include "runtime/xdp.hpp"

namespace sunbook {

// A sequencer's ports for clients, one for each lane. The lanes read them side by side.
class OrderPorts final : public Inlet {
 public:
  OrderPorts(const NodeConfig& config, Team& team);

  // In the order of their lanes.
  std::span<const Datagram> receive() override;
  [[nodiscard]] bool drained() const override { return drained_; }
  [[nodiscard]] int fd() const override { return only_ != nullptr ? only_->fd() : watch_.get(); }

  // By lane. Each can send from its own port and from the first.
  [[nodiscard]] std::vector<DatagramSink*> sinks();

 private:
  struct alignas(apart) Port final : DatagramSink {
    Port(const Address& address, u8 number, const Port* first);
    void send(std::span<const Datagram> datagrams) override;
    void read(bool from_kernel);

    u8 lane;
    UdpSocket socket;
    UdpSender from_own;
    UdpSender from_first;
    std::unique_ptr<XdpSocket> bypass;
    std::vector<Datagram> arrived;
  };

  void watch(int descriptor, u64 name) const;

  Team& team_;
  std::unique_ptr<XdpProgram> program_;
  std::deque<Port> ports_;
  Inlet* only_ = nullptr;  // if there is one socket and no more
  Descriptor watch_;
  std::vector<Datagram> arrived_;
  bool drained_ = true;
};

}  // namespace sunbook
