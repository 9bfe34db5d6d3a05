#include "client/session.hpp"

#include <tuple>
#include <utility>

namespace sunbook {
namespace {

constexpr u64 most_unanswered_packets = 128;
constexpr u64 records_per_acknowledgement = 256;
constexpr Duration least_patience = millis(10);
constexpr Duration most_patience = millis(200);

}  // namespace

std::vector<SequencerContact> sequencer_contacts(const Genesis& genesis, std::span<const Address> addresses,
                                                 const Secret& secret, Epoch epoch) {
  const PublicKey key = exchange_public_key(secret);
  std::vector<SequencerContact> contacts;
  for (const NodeId node : genesis.sequencing_nodes()) {
    const Secret shared = shared_secret(secret, genesis.nodes[node.value].exchange_key).value();
    contacts.push_back(
        {.address = addresses[node.value], .keys = derive_session_keys(shared, key, epoch, node)});
  }
  return contacts;
}

Session::Session(const SessionSetup& setup, Outbox& outbox, Listener& listener)
    : setup_(setup),
      outbox_(outbox),
      records_(listener, setup.first_record.value_or(RecordSeq{})),
      patience_(least_patience) {}

bool Session::submit(const Message& message) {
  if (message.kind == MessageKind::poll || !queue(message)) return false;
  ++packets_.back().submitted;
  ++submitted_;
  return true;
}

bool Session::queue(const Message& message) {
  if (!ended_.empty()) return false;
  if (packets_.size() == sealed_ - first_ || packets_.back().count == max_messages) {
    if (packets_.size() == most_unfinal_packets) return false;
    packets_.emplace_back();
  }
  Packet& packet = packets_.back();
  packet.messages[packet.count++] = message;
  return true;
}

// Only what is final, since a failover gives the numbers after that to other records.
Message Session::acknowledgement() {
  acknowledged_ = records_.first_unfinal();
  return Message::heartbeat(attached_ ? acknowledged_ - 1 : RecordSeq{});
}

void Session::receive(ByteView datagram, Time now) {
  size_t sender = sequencer_;
  auto response = Response::open(datagram, setup_.sequencers[sender].keys.response);
  for (size_t i = 0; !response && i < setup_.sequencers.size(); ++i) {
    if (i != sequencer_) response = Response::open(datagram, setup_.sequencers[sender = i].keys.response);
  }
  if (!response) return;
  const ResponseHeader header = response->header();
  if (header.session != setup_.id || header.tenure < tenure_ ||
      (header.tenure == tenure_ && sender != sequencer_))
    return;
  sequencer_ = sender;
  if (header.kind == ResponseKind::wrong_epoch) ended_ = "the venue is in another epoch";
  if (header.kind == ResponseKind::stale_poll &&
      (header.tenure > tenure_ || header.record.value > poll_number_)) {
    poll_number_ = std::max(poll_number_, header.record.value);
    retry_at_ = now;
  }
  if (!attached_) {
    tenure_ = header.tenure;
    attach(header);
    return;
  }
  if (header.tenure > tenure_) {
    tenure_ = header.tenure;
    records_.new_tenure();
    accepted_ = next_to_send_ = first_;
    rewound_to_ = {};
    paused_ = true;
    patience_ = least_patience;
    retry_at_ = now;
  }
  handle(*response, now);
}

// Starts from a point at which all that an earlier client sent is final, because this one could not resend
// it.
void Session::attach(const ResponseHeader& header) {
  if (poll_number_ == 0 || header.poll != static_cast<u32>(poll_number_)) return;
  if (header.kind == ResponseKind::final_mark) attach_mark_ = header;
  if (header.kind != ResponseKind::status || !attach_mark_ || attach_mark_->poll != header.poll ||
      attach_mark_->packet != header.packet) {
    return;
  }
  first_ = accepted_ = next_to_send_ = sealed_ = header.packet;
  records_.start_at(std::max(RecordSeq{1}, setup_.first_record.value_or(attach_mark_->record)));
  records_.mark_final(attach_mark_->record);
  records_.ends_at(header.record);
  acknowledged_ = records_.first_unfinal();
  attached_ = true;
  paused_ = poll_pending_ = false;
  patience_ = least_patience;
}

void Session::handle(const Response& response, Time now) {
  const ResponseHeader header = response.header();
  if (header.packet > sealed_) {
    ended_ = "another client is using the session";
    return;
  }
  const auto before = std::tuple(accepted_, first_, records_.wanted());
  accepted_ = std::max(accepted_, header.packet);
  next_to_send_ = std::max(next_to_send_, accepted_);
  switch (header.kind) {
    case ResponseKind::records:
      for (size_t i = 0; i < header.count; ++i) records_.add(header.record + i, response.record(i));
      break;
    case ResponseKind::final_mark:
      drop_final_packets(header.packet);
      records_.mark_final(header.record);
      break;
    case ResponseKind::status: handle_status(header); break;
    case ResponseKind::history_gone: records_.skip_to(header.record); break;
    case ResponseKind::busy: paused_ = true; break;
    case ResponseKind::wrong_number:
      // Every packet after a lost one draws this answer, but one resend is enough.
      if (header.packet == accepted_ && std::exchange(rewound_to_, accepted_) != accepted_)
        next_to_send_ = accepted_;
      break;
    case ResponseKind::closed:
      ended_ = "the session was closed";
      paused_ = true;  // so that it polls for its last records
      retry_at_ = now;
      break;
    default: break;
  }
  if (before == std::tuple(accepted_, first_, records_.wanted())) return;
  last_progress_ = now;
  if (!paused_) {
    patience_ = least_patience;
    retry_at_ = now + patience_;
  }
}

void Session::handle_status(const ResponseHeader& header) {
  records_.ends_at(header.record);
  if (header.poll != static_cast<u32>(poll_number_)) return;
  // What left before the poll and has not arrived is lost.
  if (paused_ || accepted_ < sent_before_poll_) next_to_send_ = accepted_;
  paused_ = poll_pending_ = false;
}

void Session::drop_final_packets(PacketSeq first_unfinal) {
  for (; first_ < first_unfinal; ++first_, packets_.pop_front()) submitted_ -= packets_.front().submitted;
}

bool Session::waiting() const {
  return paused_ || !records_.all_final() || (first_ < sealed_ && ended_.empty());
}

Time Session::tick(Time now) {
  if (!waiting()) retry_at_ = now + patience_;
  if (attached_ && ended_.empty()) {
    const bool beat = now >= next_heartbeat_;
    if (beat) next_heartbeat_ = now + setup_.heartbeat;
    // While the venue is away, polls keep the session alive and heartbeats would only pile up.
    if ((beat && accepted_ == sealed_) ||
        records_.first_unfinal() - acknowledged_ >= records_per_acknowledgement) {
      queue(acknowledgement());
    }
    if (!paused_) send_packets();
  }
  const bool overdue = waiting() && now >= retry_at_;
  if (overdue || (records_.has_gap() && !poll_pending_)) poll(overdue, now);
  return std::min(waiting() ? retry_at_ : never, attached_ && ended_.empty() ? next_heartbeat_ : never);
}

void Session::send_packets() {
  const PacketSeq end = std::min(first_ + packets_.size(), accepted_ + most_unanswered_packets);
  for (; next_to_send_ < end; ++next_to_send_) {
    const Packet& packet = packets_[next_to_send_ - first_];
    send(setup_.sequencers[sequencer_], next_to_send_, std::span(packet.messages).first(packet.count));
  }
  sealed_ = std::max(sealed_, next_to_send_);
}

// A standby does not answer, but it remembers who asked, and calls back when it takes over.
void Session::poll(bool everyone, Time now) {
  // Numbered by the clock, so that no answer to an earlier client's poll can pass for the answer to this one.
  poll_number_ = std::max(poll_number_ + 1, now.value);
  const Message message = Message::poll(tenure_, attached_ ? records_.wanted() : RecordSeq{});
  for (size_t i = 0; i < setup_.sequencers.size(); ++i) {
    if (everyone || i == sequencer_) send(setup_.sequencers[i], {poll_number_}, {&message, 1});
  }
  poll_pending_ = true;
  sent_before_poll_ = next_to_send_;
  retry_at_ = now + patience_;
  patience_ = std::min(patience_ + patience_, most_patience);
}

void Session::send(const SequencerContact& to, PacketSeq number, std::span<const Message> messages) {
  const size_t tagged = request_size(messages.size()) - 2 * sizeof(Tag);
  write_request(outbox_.add(to.address, to.keys.request, tagged, sizeof(Tag)),
                {.session = setup_.id, .epoch = static_cast<u16>(setup_.epoch.value), .number = number},
                messages);
}

}  // namespace sunbook
