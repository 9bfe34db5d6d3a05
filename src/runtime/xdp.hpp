#pragma once

#include <linux/if_xdp.h>

#include <atomic>
#include <memory>

#include "core/datagram.hpp"
#include "core/slab.hpp"
#include "runtime/xdp_program.hpp"

namespace sunbook {

// One lane's UDP port, on rings that it shares with the driver. It answers a peer by way of the neighbour
// that its last datagram came from, so it needs no routes and no ARP.
class XdpSocket final : public DatagramSink {
 public:
  XdpSocket(const XdpProgram& program, u8 lane, const Address& local);

  [[nodiscard]] int fd() const { return socket_.get(); }
  // Never waits. The datagrams last until the next call.
  std::span<const Datagram> receive();

  [[nodiscard]] bool knows(const Address& peer) const { return ways_[place_of(peer)].peer == peer; }
  // Only to peers that it knows.
  void send(std::span<const Datagram> datagrams) override;

 private:
  static constexpr u32 ring_size = 4096;
  static constexpr u64 frame_size = 2048;

  struct Unmap {
    size_t size;
    void operator()(u8* start) const;
  };

  // One side of it is the kernel's.
  template <class Item>
  struct Ring {
    Item& operator[](u32 place) const {
      return reinterpret_cast<Item*>(memory.get() + offsets.desc)[place % ring_size];
    }
    [[nodiscard]] std::atomic_ref<u32> word(u64 offset) const {
      return std::atomic_ref(*reinterpret_cast<u32*>(memory.get() + offset));
    }
    [[nodiscard]] u32 produced() const { return word(offsets.producer).load(std::memory_order_acquire); }
    [[nodiscard]] u32 consumed() const { return word(offsets.consumer).load(std::memory_order_acquire); }
    void produce() const { word(offsets.producer).store(next, std::memory_order_release); }
    void consume() const { word(offsets.consumer).store(next, std::memory_order_release); }
    [[nodiscard]] bool needs_a_call() const {
      return (word(offsets.flags).load() & XDP_RING_NEED_WAKEUP) != 0;
    }

    std::unique_ptr<u8, Unmap> memory;
    xdp_ring_offset offsets;
    u32 next;  // this side's place
  };

  struct Way {
    Address peer;
    std::array<u8, 12> macs;  // as a frame to it has them
  };

  static size_t place_of(const Address& peer);
  void take(const xdp_desc& frame, u32 now);
  size_t write_frame(u8* frame, const Datagram& datagram) const;
  void transmit();

  Address local_;
  FrameLayout layout_;
  Slab<u8> memory_;
  u8* frames_;  // a ring's worth to receive in, and then one to send from
  Descriptor socket_;
  Ring<u64> fill_{};
  Ring<xdp_desc> received_{};
  Ring<xdp_desc> sending_{};
  Ring<u64> sent_{};
  std::vector<u64> lent_;  // frames that the last call's datagrams are in
  std::vector<u64> idle_;  // frames to send from
  std::vector<Way> ways_;
  std::vector<Datagram> datagrams_;
};

}  // namespace sunbook
