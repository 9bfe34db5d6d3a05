#include "runtime/xdp.hpp"

#include <fmt/format.h>
#include <linux/if_ether.h>
#include <netinet/in.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "core/codec.hpp"
#include "core/random.hpp"

namespace sunbook {
namespace {

constexpr size_t page_size = 4096;
constexpr u32 batch = 128;
constexpr size_t way_count = 1U << 14U;
constexpr u8 hop_limit = 64;

u16 load_big(const u8* bytes) { return ntohs(load<u16>(bytes)); }
void store_big(u8* bytes, size_t number) { encode_at(bytes, htons(static_cast<u16>(number))); }

// The Internet checksum, which comes out right in either byte order.
u16 checksum(ByteView bytes, u64 sum) {
  for (; bytes.size() >= sizeof(u32); bytes = bytes.subspan(sizeof(u32))) sum += load<u32>(bytes.data());
  for (size_t i = 0; i < bytes.size(); ++i) sum += u64{bytes[i]} << (8 * i);
  while (sum > 0xffff) sum = (sum & 0xffffU) + (sum >> 16U);
  return static_cast<u16>(~sum);
}

}  // namespace

void XdpSocket::Unmap::operator()(u8* start) const { munmap(start, size); }

XdpSocket::XdpSocket(const XdpProgram& program, u8 lane, const Address& local)
    : local_(local),
      layout_(local),
      memory_(frame_size * 2 * ring_size + page_size),
      frames_(memory_.data() + -reinterpret_cast<std::uintptr_t>(memory_.data()) % page_size),
      socket_(program.own(socket(AF_XDP, SOCK_RAW | SOCK_CLOEXEC, 0), "cannot open a socket")),
      ways_(way_count) {
  const auto set = [&](int option, const auto& value) {
    if (setsockopt(fd(), SOL_XDP, option, &value, sizeof value) != 0)
      program.fail("cannot share memory with the driver");
  };
  xdp_umem_reg region;
  std::memset(&region, 0, sizeof region);  // newer kernels read its padding
  region.addr = reinterpret_cast<std::uintptr_t>(frames_);
  region.len = frame_size * 2 * ring_size;
  region.chunk_size = frame_size;
  set(XDP_UMEM_REG, region);
  for (const int ring : {XDP_UMEM_FILL_RING, XDP_UMEM_COMPLETION_RING, XDP_RX_RING, XDP_TX_RING})
    set(ring, ring_size);

  xdp_mmap_offsets offsets{};
  socklen_t size = sizeof offsets;
  if (getsockopt(fd(), SOL_XDP, XDP_MMAP_OFFSETS, &offsets, &size) != 0)
    program.fail("cannot find the rings");
  const auto map = [&]<class Item>(Ring<Item>& ring, const xdp_ring_offset& where, u64 page) {
    const size_t length = where.desc + ring_size * sizeof(Item);
    void* start = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, fd(),
                       static_cast<off_t>(page));
    if (start == MAP_FAILED) program.fail("cannot map a ring");
    ring.memory = {static_cast<u8*>(start), Unmap{length}};
    ring.offsets = where;
  };
  map(fill_, offsets.fr, XDP_UMEM_PGOFF_FILL_RING);
  map(sent_, offsets.cr, XDP_UMEM_PGOFF_COMPLETION_RING);
  map(received_, offsets.rx, XDP_PGOFF_RX_RING);
  map(sending_, offsets.tx, XDP_PGOFF_TX_RING);
  for (u64 frame = 0; frame < ring_size; ++frame) {
    fill_[fill_.next++] = frame * frame_size;
    idle_.push_back((ring_size + frame) * frame_size);
  }
  fill_.produce();
  lent_.reserve(batch);
  datagrams_.reserve(batch);

  // The kernel chooses zero copy where the driver has it.
  const sockaddr_xdp queue{.sxdp_family = AF_XDP,
                           .sxdp_flags = XDP_USE_NEED_WAKEUP,
                           .sxdp_ifindex = program.device(),
                           .sxdp_queue_id = program.queue_of(lane)};
  if (bind(fd(), reinterpret_cast<const sockaddr*>(&queue), sizeof queue) != 0)
    program.fail(fmt::format("cannot use queue {} (each lane needs one of its own)", queue.sxdp_queue_id));
  program.add_socket(lane, fd());
}

// Two peers that meet here only make the earlier one's answers go through the kernel.
size_t XdpSocket::place_of(const Address& peer) {
  return scramble(scramble(load<u64>(peer.ip.data()) + peer.port) ^ load<u64>(&peer.ip[8])) % way_count;
}

std::span<const Datagram> XdpSocket::receive() {
  for (const u64 frame : lent_) fill_[fill_.next++] = frame;
  fill_.produce();
  if (fill_.needs_a_call()) recvfrom(fd(), nullptr, 0, MSG_DONTWAIT, nullptr, nullptr);
  transmit();  // in case the driver was busy
  lent_.clear();
  datagrams_.clear();

  const u32 count = std::min(batch, received_.produced() - received_.next);
  const auto now = static_cast<u32>(read_clock(CLOCK_MONOTONIC).value >> stamp_shift);
  for (u32 i = 0; i < count; ++i) take(received_[received_.next++], now);
  received_.consume();
  return datagrams_;
}

// The program has seen to it that the headers are there. A packet's tag does more than its checksum would.
void XdpSocket::take(const xdp_desc& frame, u32 now) {
  lent_.push_back(frame.addr);
  const u8* bytes = frames_ + frame.addr;
  const size_t length = load_big(bytes + layout_.udp + 4);
  if (length < FrameLayout::udp_size || layout_.udp + length > frame.len) return;

  Address peer{.port = load_big(bytes + layout_.udp), .version = local_.version};
  std::copy_n(bytes + layout_.source, layout_.address_size, peer.ip.begin());
  Way& way = ways_[place_of(peer)];
  way.peer = peer;
  std::rotate_copy(bytes, bytes + ETH_ALEN, bytes + way.macs.size(), way.macs.begin());
  datagrams_.push_back({.bytes = {bytes + layout_.payload, length - FrameLayout::udp_size},
                        .peer = peer,
                        .waited = {u64{now - load<u32>(bytes + layout_.stamp)} << stamp_shift}});
}

size_t XdpSocket::write_frame(u8* frame, const Datagram& datagram) const {
  const size_t length = FrameLayout::udp_size + datagram.bytes.size();
  std::fill_n(frame, layout_.payload, 0);
  store_big(std::ranges::copy(ways_[place_of(datagram.peer)].macs, frame).out,
            layout_.v6 ? ETH_P_IPV6 : ETH_P_IP);
  std::copy_n(local_.ip.begin(), layout_.address_size, frame + layout_.source);
  std::copy_n(datagram.peer.ip.begin(), layout_.address_size, frame + layout_.target);
  u8* ip = frame + FrameLayout::ip;
  if (layout_.v6) {
    ip[0] = 0x60;
    store_big(ip + 4, length);
    ip[6] = IPPROTO_UDP;
    ip[7] = hop_limit;
  } else {
    const size_t header = layout_.udp - FrameLayout::ip;
    ip[0] = 0x45;
    store_big(ip + 2, header + length);
    ip[6] = 0x40;  // do not fragment
    ip[8] = hop_limit;
    ip[9] = IPPROTO_UDP;
    encode_at(ip + 10, checksum({ip, header}, 0));
  }
  u8* udp = frame + layout_.udp;
  store_big(udp, local_.port);
  store_big(udp + 2, datagram.peer.port);
  store_big(udp + 4, length);
  std::ranges::copy(datagram.bytes, frame + layout_.payload);
  // The two addresses lie just before the UDP header, and are part of its sum.
  const u16 sum = checksum({frame + layout_.source, udp + length},
                           u64{htons(IPPROTO_UDP)} + htons(static_cast<u16>(length)));
  encode_at(udp + 6, sum == 0 ? u16{0xffff} : sum);
  return layout_.udp + length;
}

void XdpSocket::send(std::span<const Datagram> datagrams) {
  for (const u32 end = sent_.produced(); sent_.next != end;) idle_.push_back(sent_[sent_.next++]);
  sent_.consume();
  for (const Datagram& datagram : datagrams.first(std::min(datagrams.size(), idle_.size()))) {
    const u64 frame = idle_.back();
    idle_.pop_back();
    sending_[sending_.next++] = {.addr = frame,
                                 .len = static_cast<u32>(write_frame(frames_ + frame, datagram))};
  }
  sending_.produce();
  transmit();
}

// Without zero copy, each call sends only a few.
void XdpSocket::transmit() {
  for (u32 before = sending_.consumed(); before != sending_.next && sending_.needs_a_call();) {
    sendto(fd(), nullptr, 0, MSG_DONTWAIT, nullptr, 0);
    if (std::exchange(before, sending_.consumed()) == sending_.consumed()) return;
  }
}

}  // namespace sunbook
