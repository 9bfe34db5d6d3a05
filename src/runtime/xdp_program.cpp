#include "runtime/xdp_program.hpp"

#include <fmt/format.h>
#include <linux/bpf.h>
#include <linux/if_ether.h>
#include <net/if.h>
#include <netinet/in.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>

namespace sunbook {
namespace {

class Assembler {
 public:
  enum Register : u8 { result, first, second, third, queue = 6, frame };

  void add(u32 code, u8 to, u8 from = 0, size_t offset = 0, u32 number = 0) {
    code_.push_back({.code = static_cast<u8>(code),
                     .dst_reg = static_cast<u8>(to & 15U),
                     .src_reg = static_cast<u8>(from & 15U),
                     .off = static_cast<std::int16_t>(offset),
                     .imm = static_cast<std::int32_t>(number)});
  }
  void load(u32 size, u8 to, u8 base, size_t offset) { add(BPF_LDX | BPF_MEM | size, to, base, offset); }
  void compute(u32 operation, u8 to, u32 number) { add(BPF_ALU64 | operation, to, 0, 0, number); }
  void copy(u8 to, u8 from) { add(BPF_ALU64 | BPF_MOV | BPF_X, to, from); }
  void call(u32 helper) { add(BPF_JMP | BPF_CALL, 0, 0, 0, helper); }

  void pass_if(u32 test, u8 left, u8 right, u32 number = 0) {
    exits_.push_back(code_.size());
    add(test, left, right, 0, number);
  }
  // As a little-endian load sees it.
  void require(u32 size, size_t offset, u32 value) {
    load(size, first, frame, offset);
    pass_if(BPF_JMP32 | BPF_JNE, first, 0, value);
  }

  std::vector<bpf_insn> finish() {
    add(BPF_JMP | BPF_EXIT, 0);
    for (const size_t jump : exits_) code_[jump].off = static_cast<std::int16_t>(code_.size() - jump - 1);
    compute(BPF_MOV, result, XDP_PASS);
    add(BPF_JMP | BPF_EXIT, 0);
    return code_;
  }

 private:
  std::vector<bpf_insn> code_;
  std::vector<size_t> exits_;
};

std::vector<bpf_insn> assemble(const Address& first_port, u32 first_queue, u32 lanes, int sockets) {
  using enum Assembler::Register;
  const FrameLayout layout(first_port);
  Assembler code;
  code.load(BPF_W, queue, first, offsetof(xdp_md, rx_queue_index));
  code.load(BPF_W, frame, first, offsetof(xdp_md, data));
  code.load(BPF_W, third, first, offsetof(xdp_md, data_end));
  code.copy(second, frame);
  code.compute(BPF_ADD, second, static_cast<u32>(layout.payload));
  code.pass_if(BPF_JMP | BPF_JGT | BPF_X, second, third);
  code.pass_if(BPF_JMP | BPF_JLT, queue, 0, first_queue);
  code.pass_if(BPF_JMP | BPF_JGE, queue, 0, first_queue + lanes);

  code.require(BPF_H, offsetof(ethhdr, h_proto), htons(layout.v6 ? ETH_P_IPV6 : ETH_P_IP));
  code.require(BPF_B, FrameLayout::ip + (layout.v6 ? 6 : 9), IPPROTO_UDP);
  if (!layout.v6) {
    code.require(BPF_B, FrameLayout::ip, 0x45);  // no options
    code.load(BPF_H, first, frame, FrameLayout::ip + 6);
    code.pass_if(BPF_JMP | BPF_JSET, first, 0, htons(0x3fff));  // a fragment
  }
  for (size_t at = 0; at < layout.address_size; at += sizeof(u32))
    code.require(BPF_W, layout.target + at, load<u32>(&first_port.ip[at]));
  code.load(BPF_H, first, frame, layout.udp + 2);
  code.add(BPF_ALU | BPF_END | BPF_TO_BE, first, 0, 0, 16);
  code.compute(BPF_ADD, first, first_queue - first_port.port);
  code.pass_if(BPF_JMP | BPF_JNE | BPF_X, first, queue);

  code.call(BPF_FUNC_ktime_get_ns);
  code.compute(BPF_RSH, result, stamp_shift);
  code.add(BPF_STX | BPF_MEM | BPF_W, frame, result, layout.stamp);
  code.add(BPF_LD | BPF_DW, first, BPF_PSEUDO_MAP_FD, 0, static_cast<u32>(sockets));
  code.add(0, 0);  // that load's upper half
  code.copy(second, queue);
  code.compute(BPF_MOV, third, XDP_DROP);  // until the socket is there
  code.call(BPF_FUNC_redirect_map);
  return code.finish();
}

// The kernel refuses a request unless all its unused bytes are zero.
long bpf(bpf_cmd command, auto fill) {
  bpf_attr request;
  std::memset(&request, 0, sizeof request);
  fill(request);
  return syscall(SYS_bpf, command, &request, sizeof request);
}

u64 address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

}  // namespace

XdpProgram::XdpProgram(const XdpConfig& config, const Address& first_port, u32 lanes)
    : config_(config), device_(if_nametoindex(config.device.c_str())) {
  if (device_ == 0) fail("cannot find the device");
  sockets_ = own(bpf(BPF_MAP_CREATE,
                     [&](bpf_attr& request) {
                       request.map_type = BPF_MAP_TYPE_XSKMAP;
                       request.key_size = request.value_size = sizeof(u32);
                       request.max_entries = config.first_queue + lanes;
                     }),
                 "cannot make a map of sockets");
  const std::vector<bpf_insn> code = assemble(first_port, config.first_queue, lanes, sockets_.get());
  code_ = own(bpf(BPF_PROG_LOAD,
                  [&](bpf_attr& request) {
                    request.prog_type = BPF_PROG_TYPE_XDP;
                    request.insn_cnt = static_cast<u32>(code.size());
                    request.insns = address_of(code.data());
                    request.license = address_of("");
                  }),
              "cannot load the program");
  link_ = own(bpf(BPF_LINK_CREATE,
                  [&](bpf_attr& request) {
                    request.link_create.prog_fd = static_cast<u32>(code_.get());
                    request.link_create.target_ifindex = device_;
                    request.link_create.attach_type = BPF_XDP;
                  }),
              "cannot attach the program");
}

void XdpProgram::add_socket(u8 lane, int socket) const {
  const u32 queue = queue_of(lane);
  const long result = bpf(BPF_MAP_UPDATE_ELEM, [&](bpf_attr& request) {
    request.map_fd = static_cast<u32>(sockets_.get());
    request.key = address_of(&queue);
    request.value = address_of(&socket);
  });
  if (result != 0) fail("cannot hand a socket to the program");
}

Descriptor XdpProgram::own(long result, std::string_view what) const {
  if (result < 0) fail(what);
  return {static_cast<int>(result), what};
}

void XdpProgram::fail(std::string_view what) const {
  const int error = errno;
  std::string_view advice;
  if (error == EPERM || error == EACCES || error == ENOBUFS)
    advice = ". It needs CAP_NET_ADMIN, CAP_NET_RAW, CAP_BPF and CAP_IPC_LOCK";
  if (error == EBUSY || error == EEXIST) advice = ". Another program is using XDP there";
  throw Failure(
      fmt::format(R"(AF_XDP on {}: {}: {}{}. For the kernel's own sockets, set trading.transport = "udp")",
                  config_.device, what, std::system_category().message(error), advice));
}

}  // namespace sunbook
