#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include "core/slab.hpp"
#include "runtime/inlet.hpp"
#include "runtime/system.hpp"

namespace sunbook {

// Receives many datagrams in one call, with GRO where the kernel has it.
class UdpSocket final : public Inlet {
 public:
  // Port 0 takes any free port.
  explicit UdpSocket(const Address& local, bool shares_port = false);
  // Takes the datagrams that begin with `mark` from the first, which must share its port.
  UdpSocket(const UdpSocket& first, u8 mark);

  [[nodiscard]] int fd() const override { return socket_.get(); }
  [[nodiscard]] Address address() const;

  // From now on each datagram says how long it waited.
  void measure_waits() const;

  std::span<const Datagram> receive() override;
  [[nodiscard]] bool drained() const override { return drained_; }

 private:
  static constexpr size_t batch = 32;
  static constexpr size_t buffer_size = 65'536 + 64;  // GRO can fill 64 KiB; the rest staggers the cache sets

  struct Slot {
    sockaddr_in6 peer;
    iovec buffer;
    alignas(cmsghdr) std::array<u8, CMSG_SPACE(sizeof(timespec)) + CMSG_SPACE(sizeof(int))> control;
  };

  void bind_to(const Address& local, bool shares_port);
  void prepare(size_t index);

  Descriptor socket_;
  Slab<u8> buffers_{batch * buffer_size};
  std::vector<Slot> slots_{batch};
  std::vector<mmsghdr> headers_{batch};
  std::vector<Datagram> datagrams_;
  bool drained_ = true;
};

// Sends many datagrams in one call, and a run of equal ones to one peer as one, with GSO where the kernel has
// it. Each thread that sends on a socket needs its own.
class UdpSender final : public DatagramSink {
 public:
  explicit UdpSender(const UdpSocket& socket);
  void send(std::span<const Datagram> datagrams) override;

 private:
  static constexpr size_t batch = 64;

  struct Slot {
    sockaddr_in6 peer;
    alignas(cmsghdr) std::array<u8, CMSG_SPACE(sizeof(u16))> control;
  };

  [[nodiscard]] size_t run_length(std::span<const Datagram> datagrams) const;
  size_t send_some(std::span<const Datagram> datagrams);

  int fd_;
  bool segmenting_;
  std::array<Slot, batch> slots_{};
  std::array<iovec, batch> pieces_{};
  std::array<mmsghdr, batch> headers_{};
};

// `storage` is large enough for either family. Returns the size used.
socklen_t to_sockaddr(const Address& address, sockaddr_in6& storage);

}  // namespace sunbook
