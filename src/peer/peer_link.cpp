#include "peer/peer_link.hpp"

namespace sunbook {
namespace {

constexpr size_t most_partials = 4;

template <class... Kinds>
bool holds_one_of(const PeerMessage& message) {
  return (std::holds_alternative<Kinds>(message) || ...);
}

PeerHeader header_of(ByteView datagram) { return Reader(datagram).read<PeerHeader>(); }

}  // namespace

PeerLink::PeerLink(const Membership& membership, const Secret& entropy, const Timing& timing,
                   DatagramSink& network, Drops& drops)
    : membership_(membership),
      entropy_(entropy),
      timing_(timing),
      drops_(drops),
      outlet_(membership, Channel::control, network) {
  add_peers();
}

void PeerLink::add_peers() {
  due_ = {};
  for (const NodeId node : membership_.venue.all_nodes()) {
    if (node != membership_.self && !knows(node))
      peers_.emplace(node, Peer{.handshake = Handshake(membership_, node, entropy_, timing_)});
  }
}

void PeerLink::receive(std::span<const Datagram> datagrams, Handler& handler, Time now) {
  jobs_.clear();
  for (const Datagram& datagram : datagrams) {
    const ByteView bytes = datagram.bytes;
    const PeerHeader header = header_of(bytes);
    if (bytes.size() <= peer_header_size + sizeof(Tag) || bytes.size() > max_datagram ||
        !knows(header.from) || header.channel > Channel::frames) {
      drops_.count(Drop::malformed);
      continue;
    }
    Peer& peer = peers_.at(header.from);
    if (header.channel == Channel::hello || !peer.handshake.keys()) due_ = {};
    if (header.channel == Channel::hello) {
      if (!peer.handshake.receive(bytes, drops_)) continue;
      peer.windows = {};
      outlet_.set_key(header.from, peer.handshake.keys()->to);
      peer.handshake.tick(outlet_, now);  // its last hello must go ahead of anything under the new key
      handler.on_key(header.from, peer.handshake.keys()->to);
    } else if (const auto& keys = peer.handshake.keys()) {
      jobs_.push_back({.key = &keys->from, .message = bytes.first(bytes.size() - sizeof(Tag))});
    } else {
      drops_.count(Drop::bad_tag);
      peer.handshake.doubt();
    }
  }
  tags_.resize(jobs_.size());
  siphash_many(jobs_, tags_);
  for (size_t i = 0; i < jobs_.size(); ++i) {
    const ByteView tagged = jobs_[i].message;
    if (tags_[i] == load<Tag>(tagged.data() + tagged.size())) {
      open(tagged, handler, now);
    } else {
      drops_.count(Drop::bad_tag);
      peers_.at(header_of(tagged).from).handshake.doubt();
      due_ = {};
    }
  }
}

void PeerLink::open(ByteView tagged, Handler& handler, Time now) {
  const PeerHeader header = header_of(tagged);
  Peer& peer = peers_.at(header.from);
  if (!peer.windows[std::to_underlying(header.channel)].admit(header.number)) {
    if (!membership_.is_far(header.from)) drops_.count(Drop::replayed);  // from afar, all comes twice
    return;
  }
  auto message = decode<PeerMessage>(tagged.subspan(peer_header_size));
  std::optional<Bytes> whole;
  if (const auto* fragment = message ? std::get_if<Fragment>(&*message) : nullptr) {
    whole = assemble(peer, *fragment);
    if (!whole) return;
    message = decode<PeerMessage>(*whole);
  }
  // What is cut into slices by its sender never comes in fragments.
  if (!message || (whole && holds_one_of<Fragment, Frame, ThinFrame, Copies, Piece, Feed>(*message))) {
    drops_.count(Drop::malformed);
    return;
  }
  handler.on_message(header.from, *message, now);
}

std::optional<Bytes> PeerLink::assemble(Peer& peer, const Fragment& fragment) {
  if (fragment.size > max_peer_message || fragment.offset + fragment.bytes.size() > fragment.size) {
    drops_.count(Drop::malformed);
    return std::nullopt;
  }
  auto partial = std::ranges::find(peer.partials, fragment.message, &Partial::message);
  if (partial == peer.partials.end()) {
    if (peer.partials.size() == most_partials) peer.partials.pop_front();
    partial = peer.partials.insert(peer.partials.end(), {.message = fragment.message});
  }
  partial->bytes.add(fragment.offset, fragment.bytes);
  if (partial->bytes.prefix().size() < fragment.size) return std::nullopt;
  Bytes whole = partial->bytes.take();
  peer.partials.erase(partial);
  return whole;
}

Time PeerLink::tick(Time now) {
  if (now < due_) return due_;
  due_ = never;
  for (auto& [node, peer] : peers_) due_ = std::min(due_, peer.handshake.tick(outlet_, now));
  return due_;
}

}  // namespace sunbook
