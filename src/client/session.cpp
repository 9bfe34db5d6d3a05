#include "client/session.hpp"

#include <tuple>
#include <utility>

namespace sunbook {
namespace {

constexpr u64 most_unanswered_packets = 128;
constexpr u64 records_per_acknowledgement = 256;
constexpr Duration lane_shunned = seconds(10);

bool is_a_windows(ResponseKind kind) {
  return kind >= ResponseKind::queued && kind <= ResponseKind::queue_status;
}

}  // namespace

Session::Session(const SessionSetup& setup, Outbox& outbox, Listener& listener)
    : setup_(setup),
      outbox_(outbox),
      listener_(listener),
      route_(setup.secret, setup.epoch, setup.endpoints),
      records_(listener, setup.first_record.value_or(RecordSeq{})),
      patience_(polls_.least_patience()),
      chained_(setup.chain != nullptr ? std::make_unique<Chained>(setup) : nullptr) {}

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
  const auto arrival = route_.open(datagram);
  if (!arrival && chained_ && chained_->panel.receive(datagram, setup_.id, now)) return hear_panel(now);
  if (!arrival || arrival->response.header().session != setup_.id) return;
  const auto& [response, sender, late] = *arrival;
  const ResponseHeader header = response.header();
  if (chained_ && !screen(response, sender, now)) return;
  if (header.kind == ResponseKind::notice) {
    if (const Notice* notice = route_.hear(response, sender, now)) listener_.on_notice(*notice);
    return;
  }
  if (late) return handle_late(response, now);
  if (header.kind == ResponseKind::wrong_epoch) return;  // a notice comes with it, or with the next

  const bool opens = in_window_ && !is_a_windows(header.kind);
  if (header.tenure < tenure_ || (header.tenure == tenure_ && sender != route_.sequencer) ||
      (is_a_windows(header.kind) && attached_ && !in_window_))
    return;
  const bool turned = std::exchange(route_.sequencer, sender) != sender;
  if (header.kind == ResponseKind::stale_poll &&
      (polls_.skip_past(header.record.value) || header.tenure > tenure_))
    retry_at_ = now;
  if (turned || header.tenure > tenure_) {
    lane_ = 0;
    shuns_lane_until_ = {};
  }
  if (header.kind == ResponseKind::lane && now >= shuns_lane_until_)
    lane_ = static_cast<u8>(header.record.value);
  if (!attached_) {
    tenure_ = header.tenure;
    return chained_ ? attach_by_panel(now) : attach(header, now);
  }

  // An epoch's first answer, from the node that was asked, is no failover.
  if (tenure_ == Tenure{} && !turned && header.kind == ResponseKind::queued) tenure_ = header.tenure;
  if (header.tenure > tenure_) begin_tenure(header.tenure, now);
  if (opens) {
    in_window_ = false;
    records_.new_tenure();
    accepted_ = first_;
  }
  in_window_ ? handle_window(response, now) : handle(response, now);
  if (chained_ && header.kind == ResponseKind::records) hear_panel(now);
}

void Session::begin_tenure(Tenure tenure, Time now) {
  tenure_ = tenure;
  if (!in_window_) records_.new_tenure();
  accepted_ = next_to_send_ = first_;
  rewound_to_ = {};
  paused_ = true;
  polls_.forget();
  patience_ = polls_.least_patience();
  retry_at_ = now;
}

// All that is not final is sent again, since the old epoch's end is not known yet.
void Session::move(Time now) {
  route_.move();
  lane_ = 0;
  polls_.new_home();
  last_tenure_ = std::exchange(tenure_, {});
  patience_ = polls_.least_patience();
  retry_at_ = attached_ ? now + patience_ : now;
  if (chained_) {
    chained_->epoch_began = now;
    chained_->ask_at = now;
  }
  if (!attached_) return;
  in_window_ = true;
  accepted_ = next_to_send_ = first_;
  rewound_to_ = {};
  paused_ = poll_pending_ = false;
  // The window must learn where this client is, for the fills of its resting orders.
  queue(acknowledgement());
}

// Starts from a point at which all that an earlier client sent is final, because this one could not resend
// it.
void Session::attach(const ResponseHeader& header, Time now) {
  if (!polls_.is_open(header.poll)) return;
  if (header.kind == ResponseKind::final_mark) attach_mark_ = header;
  if (header.kind != ResponseKind::status || !attach_mark_ || attach_mark_->poll != header.poll ||
      attach_mark_->packet != header.packet) {
    return;
  }
  start_at(header.packet, attach_mark_->record);
  records_.mark_final(attach_mark_->record);
  records_.ends_at(header.record);
  handle_poll_answer(header.poll, now);
  patience_ = polls_.least_patience();
}

void Session::start_at(PacketSeq packet, RecordSeq first_unfinal) {
  first_ = accepted_ = next_to_send_ = sealed_ = packet;
  records_.start_at(std::max(RecordSeq{1}, setup_.first_record.value_or(first_unfinal)));
  acknowledged_ = records_.first_unfinal();
  attached_ = true;
}

// The old epoch's last records and final marks are still on their way.
void Session::handle_late(const Response& response, Time now) {
  const ResponseHeader header = response.header();
  if (!in_window_ || header.tenure != last_tenure_ || header.packet > sealed_) return;
  if (header.kind == ResponseKind::records) {
    for (size_t i = 0; i < header.count; ++i) records_.add(header.record + i, response.record(i));
  } else if (header.kind == ResponseKind::final_mark && !chained_) {
    drop_final_packets(header.packet);
    records_.mark_final(header.record);
    accepted_ = std::max(accepted_, first_);
    next_to_send_ = std::max(next_to_send_, first_);
    last_progress_ = now;
  }
}

void Session::handle_window(const Response& response, Time now) {
  const ResponseHeader header = response.header();
  const PacketSeq answered{header.record.value};
  switch (header.kind) {
    case ResponseKind::queued:
      if (answered > accepted_) rewind_once();
      if (answered != accepted_ || accepted_ == sealed_) return;
      next_to_send_ = std::max(next_to_send_, ++accepted_);
      made_progress(now);
      if (answered < queued_) return;
      queued_ = accepted_;
      for (size_t i = 0; i < header.count; ++i) {
        const Record answer = response.record(i);
        if (answer.qty.value != std::to_underlying(MessageKind::heartbeat)) listener_.on_queued(answer);
      }
      break;
    case ResponseKind::queue_gap: rewind_once(); break;
    case ResponseKind::queue_busy: paused_ = true; break;
    case ResponseKind::queue_status: handle_poll_answer(header.poll, now); break;
    default: break;
  }
}

void Session::handle(const Response& response, Time now) {
  const ResponseHeader header = response.header();
  if (header.packet > sealed_) {
    if (!chained_) ended_ = "another client is using the session";
    return;
  }
  const auto before = std::tuple(accepted_, first_, records_.wanted());
  accepted_ = std::max(accepted_, header.packet);
  next_to_send_ = std::max(next_to_send_, accepted_);
  switch (header.kind) {
    case ResponseKind::records:
      for (size_t i = 0; i < header.count; ++i) records_.add(header.record + i, response.record(i));
      break;
    case ResponseKind::stale: rewind_once(); break;
    case ResponseKind::final_mark:
      if (chained_) break;
      drop_final_packets(header.packet);
      records_.mark_final(header.record);
      break;
    case ResponseKind::status:
      records_.ends_at(header.record);
      handle_poll_answer(header.poll, now);
      break;
    case ResponseKind::history_gone: records_.skip_to(header.record); break;
    case ResponseKind::busy: paused_ = true; break;
    case ResponseKind::no_copy: ++data_turn_; break;
    case ResponseKind::wrong_number:
      if (header.packet == accepted_) rewind_once();
      break;
    case ResponseKind::closed:
      ended_ = "the session was closed";
      paused_ = true;  // so that it polls for its last records
      retry_at_ = now;
      break;
    default: break;
  }
  if (before != std::tuple(accepted_, first_, records_.wanted())) made_progress(now);
}

// Every packet after a lost one draws an answer that says so, but one resend is enough.
void Session::rewind_once() {
  if (std::exchange(rewound_to_, accepted_) == accepted_) return;
  next_to_send_ = accepted_;
  polls_.rewound();
}

void Session::made_progress(Time now) {
  last_progress_ = now;
  if (paused_) return;
  patience_ = polls_.least_patience();
  retry_at_ = now + patience_;
}

void Session::handle_poll_answer(u32 poll, Time now) {
  if (!polls_.is_open(poll)) return;
  // What left before the poll and has not arrived is lost.
  if (accepted_ < polls_.answered(poll, now) || paused_) {
    next_to_send_ = accepted_;
    polls_.rewound();
  }
  paused_ = poll_pending_ = false;
}

void Session::drop_final_packets(PacketSeq first_unfinal) {
  for (; first_ < first_unfinal; ++first_, packets_.pop_front()) submitted_ -= packets_.front().submitted;
}

bool Session::waiting() const {
  return paused_ || in_window_ || !records_.all_final() || (first_ < sealed_ && ended_.empty());
}

Time Session::tick(Time now) {
  if (now >= route_.move_at()) move(now);

  if (!waiting()) retry_at_ = now + patience_;
  if (attached_ && ended_.empty()) {
    const bool beat = now >= next_heartbeat_;
    if (beat) next_heartbeat_ = now + setup_.heartbeat;
    // While the venue is away, polls keep the session alive and heartbeats would only pile up.
    if ((beat && accepted_ == sealed_ && !in_window_) ||
        records_.first_unfinal() - acknowledged_ >= records_per_acknowledgement) {
      queue(acknowledgement());
    }
    if (!paused_) send_packets(now);
  }
  const Time chain_due = chained_ ? tick_chain(now) : never;
  const bool overdue = waiting() && now >= retry_at_;
  if (overdue || (records_.has_gap() && !poll_pending_ && !in_window_)) poll(overdue, now);
  return std::min({waiting() ? retry_at_ : never, attached_ && ended_.empty() ? next_heartbeat_ : never,
                   route_.move_at(), chain_due});
}

void Session::send_packets(Time now) {
  const PacketSeq end = std::min(first_ + packets_.size(), accepted_ + most_unanswered_packets);
  if (next_to_send_ < end) {
    const Route::Contact& sequencer = route_.contacts()[route_.sequencer];
    const Route::DataContact* data_node = route_.data_node(data_turn_, chained_ != nullptr);
    if (chained_ && !can_tag()) return;
    const auto send_all = [&](const Address& to, const TagKey& key) {
      for (PacketSeq number = next_to_send_; number < end; ++number) {
        const u8 flags = data_node != nullptr ? copied : u8{};
        if (chained_) {
          send_chained(to, key, &key != &sequencer.keys.request, number, flags, now);
          continue;
        }
        const Packet& packet = packets_[number - first_];
        send(to, key, number, std::span(packet.messages).first(packet.count), flags);
      }
    };
    send_all(address_of(sequencer), sequencer.keys.request);
    if (data_node != nullptr) send_all(data_node->endpoint.address, data_node->key);
    next_to_send_ = end;
  }
  sealed_ = std::max(sealed_, next_to_send_);
}

// A standby does not answer, but it remembers who asked, and calls back when it takes over. If the whole home
// is silent, the others may know where the book has gone.
void Session::poll(bool overdue, Time now) {
  const PacketSeq number{polls_.begin(next_to_send_, now)};
  const Message message = Message::poll(tenure_, attached_ ? records_.wanted() : RecordSeq{});
  // Twice without an answer: the lane's port may be closed, or the sequencer gone.
  if (overdue && poll_pending_ && std::exchange(lane_, 0) != 0) shuns_lane_until_ = now + lane_shunned;
  const bool lost = overdue && patience_ >= polls_.most_patience();
  for (size_t i = 0; i < route_.contacts().size(); ++i) {
    const Route::Contact& contact = route_.contacts()[i];
    if (i == route_.sequencer || (overdue && contact.serves) || lost)
      send(address_of(contact), contact.keys.request, number, {&message, 1});
  }
  poll_pending_ = true;
  retry_at_ = now + patience_;
  patience_ = std::min(patience_ + patience_, polls_.most_patience());
}

Address Session::address_of(const Route::Contact& contact) const {
  Address address = contact.endpoint.address;
  if (&contact == &route_.contacts()[route_.sequencer]) address.port += lane_;
  return address;
}

void Session::send(const Address& to, const TagKey& key, PacketSeq number, std::span<const Message> messages,
                   u8 flags) {
  const size_t tagged = request_size(messages.size()) - 2 * sizeof(Tag);
  write_request(outbox_.add(to, key, tagged, sizeof(Tag)), header_for(number, flags), messages);
}

RequestHeader Session::header_for(PacketSeq number, u8 flags) const {
  if (in_window_ && number == first_) flags |= resumes;
  return {.session = setup_.id,
          .epoch = static_cast<u16>(route_.epoch().value),
          .count = flags,
          .number = number};
}

}  // namespace sunbook
