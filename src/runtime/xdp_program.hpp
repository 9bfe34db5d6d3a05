#pragma once

#include "node/config.hpp"
#include "runtime/system.hpp"

namespace sunbook {

// Where things are in an Ethernet frame of UDP, with no VLAN tag and no IP options.
struct FrameLayout {
  static constexpr size_t ip = 14;
  static constexpr size_t udp_size = 8;

  explicit FrameLayout(const Address& local)
      : v6(local.version == 6),
        address_size(v6 ? 16 : 4),
        source(ip + (v6 ? 8 : 12)),
        target(source + address_size),
        udp(target + address_size),
        payload(udp + udp_size),
        stamp(ip + (v6 ? 0 : 8)) {}

  bool v6;
  size_t address_size;
  size_t source;
  size_t target;
  size_t udp;
  size_t payload;
  size_t stamp;  // four bytes of the IP header that nothing needs, where the program notes the time
};

// That time is CLOCK_MONOTONIC without these low bits, and wraps round after a minute.
inline constexpr u32 stamp_shift = 4;

// Runs in a device's driver for as long as this object lives. It hands a lane's datagrams to the socket on
// that lane's queue, and leaves all else to the kernel. Throws Failure, with what to do about it.
class XdpProgram {
 public:
  XdpProgram(const XdpConfig& config, const Address& first_port, u32 lanes);

  [[nodiscard]] u32 device() const { return device_; }
  [[nodiscard]] u32 queue_of(u8 lane) const { return config_.first_queue + lane; }
  void add_socket(u8 lane, int socket) const;
  // For `errno`.
  [[noreturn]] void fail(std::string_view what) const;
  // Takes a system call's result.
  [[nodiscard]] Descriptor own(long result, std::string_view what) const;

 private:
  XdpConfig config_;
  u32 device_;
  Descriptor sockets_;
  Descriptor code_;
  Descriptor link_;
};

}  // namespace sunbook
