// How a chain's sequencer takes in what the chain directs, and what its voters report.
#include "sequencer/sequencer.hpp"

namespace sunbook {

namespace {

constexpr size_t faults_to_suspend = 2;

}  // namespace

// A Settle makes a block, whose commit could be settled in turn. So one that changes nothing waits for
// company.
bool Sequencer::must_settle() const {
  const Escrow& escrow = *state().escrow;
  const auto directs = [](const chain::Dispatch& one) { return !one.directives.empty(); };
  return !inbox_->waiting().empty() && (!escrow.holds.empty() || !escrow.closing.empty() ||
                                        std::ranges::any_of(inbox_->waiting(), directs));
}

// With the gate open. It must come before any packet, or the next block could miss the deadline.
void Sequencer::settle(Time now) {
  if (inbox_->waiting().empty()) return;
  std::vector<SessionId> heard;
  std::vector<SessionId> opened;
  for (const chain::Dispatch& dispatch : inbox_->waiting()) {
    if (!dispatch.directives.empty()) next_due_ = {};
    for (const chain::Directive& directive : dispatch.directives) {
      if (const auto* install = std::get_if<chain::Install>(&directive)) opened.push_back(install->session);
      if (const auto* forced = std::get_if<chain::ForcedPacket>(&directive))
        heard.push_back(load<SessionId>(forced->packet.data()));
    }
  }
  if (censors_ && std::ranges::any_of(heard, censors_)) return;

  const Settle mark{.block = own_tip().block, .height = tip_.height};
  inbox_->settle(log(mark, now), mark, std::bind_front(&Sequencer::run_all, this));
  log_->stamp_after(inbox_->last_stamp());
  engine_.flush();
  for (const SessionId session : opened) referrer_.opened(session, now);
  heard.append_range(opened);
  for (const SessionId session : heard) {
    if (state().is_open(session)) watch_.heard(session);
  }
  responder_.flush();
}

void Sequencer::drain() {
  inbox_->drain(tip_.seal_time(), std::bind_front(&Sequencer::run_all, this));
  engine_.flush();
}

void Sequencer::take_hint(const chain::Item& item, Time now) {
  const auto request = inbox_ ? chain::forced_packet(item.body) : std::nullopt;
  if (!request || !gate_open(now)) return;
  settle(now);
  const RequestHeader header = request->header();
  if (!state().is_open(header.session) || header.number != state().session(header.session).next_packet ||
      (censors_ && censors_(header.session)) || !inbox_->hinted(item))
    return;
  ++counters_.hints;
  engine_.apply(log(item, now), *request);
  engine_.flush();
  watch_.heard(header.session);
  responder_.flush();
}

// One voter alone could shut any session out.
void Sequencer::hear(NodeId voter, const TagFault& fault, Time now) {
  if (!inbox_ || !gate_open(now) || fault.epoch != log_->epoch() || fault.tenure != log_->tenure() ||
      !state().is_open(fault.session))
    return;
  chain::SeatSet& seats = faults_[fault.session];
  seats.add(venue_.node(voter).seat);
  SessionLink& link = *responder_.find(fault.session);
  if (seats.size() < faults_to_suspend || std::exchange(link.suspended, true)) return;
  ++counters_.suspensions;
  log(Suspend{fault.session}, now);
}

}  // namespace sunbook
