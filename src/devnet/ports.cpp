#include "devnet/ports.hpp"

#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <map>
#include <ranges>
#include "crypto/keys.hpp"
#include "runtime/http_io.hpp"
#include "runtime/system.hpp"
#include "runtime/udp.hpp"

namespace sunbook {

namespace {

// Below the range from which the system gives ports to clients.
constexpr u32 lowest_port = 10'000;
constexpr u32 port_blocks = 170;
constexpr u32 ports_in_a_block = 128;

// An abstract socket's name is held until its process ends, and belongs to one network, as ports do.
std::optional<Descriptor> claim_block(u32 block) {
  Descriptor claim(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), "cannot make a socket");
  sockaddr_un name{.sun_family = AF_UNIX};
  fmt::format_to(&name.sun_path[1], "sunbook-ports-{}", block);
  if (bind(claim.get(), reinterpret_cast<const sockaddr*>(&name), sizeof name) != 0) return std::nullopt;
  return claim;
}

std::optional<Address> free_in(u32 block, std::set<u16>& chosen, u32 ports) {
  const u32 start = lowest_port + block * ports_in_a_block;
  for (u32 port = start; port + ports <= start + ports_in_a_block; ++port) {
    const Address address = Address::loopback(static_cast<u16>(port));
    const auto next = chosen.lower_bound(address.port);
    if ((next != chosen.end() && *next < port + ports) || !are_free(address, ports)) continue;
    chosen.insert_range(std::views::iota(address.port, static_cast<u16>(port + ports)));
    return address;
  }
  return std::nullopt;
}

}  // namespace

bool are_free(Address address, u32 ports) {
  try {
    for (; ports > 1; --ports, ++address.port) const UdpSocket udp(address);
    const UdpSocket udp(address);
    const HttpServer tcp(address);
    return true;
  } catch (const Failure&) {
    return false;
  }
}

Address free_address(std::set<u16>& chosen, u32 ports) {
  static std::vector<std::pair<u32, Descriptor>> claims;
  // Each devnet begins a block of its own, since an earlier one may not be listening yet.
  auto found = chosen.empty() || claims.empty() ? std::nullopt : free_in(claims.back().first, chosen, ports);
  for (int tries = 0; !found && tries < 1000; ++tries) {
    const auto block = static_cast<u32>(random_u64() % port_blocks);
    if (auto claim = claim_block(block))
      found = free_in(claims.emplace_back(block, std::move(*claim)).first, chosen, ports);
  }
  if (!found) throw Failure("cannot find a free port on 127.0.0.1");
  return *found;
}

}  // namespace sunbook
