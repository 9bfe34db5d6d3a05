#include "sequencer/sequencer.hpp"

#include <boost/container/static_vector.hpp>
#include <ranges>

#include "engine/lane.hpp"

namespace sunbook {
namespace {

constexpr size_t batch_size = 32;

// The next home must know every session that can send in its window.
constexpr Duration open_cutoff = millis(750);

// A poll's answer can be a thousand times its size, and a transaction costs a signature check.
constexpr Duration poll_cost = millis(1);
constexpr Duration poll_burst = millis(100);
constexpr Duration transaction_cost = millis(100);
constexpr Duration transaction_burst = seconds(10);

}  // namespace

Sequencer::Sequencer(const Membership& membership, const Start& start, const Options& options,
                     const Ports& ports)
    : venue_(membership.venue),
      self_(membership.self),
      timing_(options.timing),
      tip_(start.tip),
      directory_(start.directory),
      logs_{LogWriter(membership, ports.peers, options.prefault),
            LogWriter(membership, ports.peers, options.prefault)},
      clients_(logs_, ports.clients),
      engine_(venue_, options.engine, responder_),
      responder_(membership, engine_.state(), options.prefault, clients_),
      herald_(membership, engine_.state(), responder_),
      watch_(engine_.state(), timing_.heartbeat()),
      signers_(size_t{venue_.limits().accounts} + 1) {
  for_each_row(start.state,
               [&](const Row& row) { invariant(restore_row(engine_.state(), row).has_value()); });
  responder_.adopt(start.history);
}

void Sequencer::apply(ByteView entries) {
  for_each_batch(entries, directory_,
                 [&](std::span<const Entry> batch) { apply_batch(engine_, batch, [](const Receipt&) {}); });
}

bool Sequencer::follow(const Commit& commit) {
  // Only the tenure that opened the window has run all that its opening holds.
  if (commit.passage && collecting()) return false;
  tip_.advance(venue_, commit);
  if (commit.passage) ahead_.reset();
  if (leading()) {
    if (!finalize(commit)) return false;
  } else {
    for (const BlockPtr& block : commit.blocks) apply(block->entries);
    responder_.flush();
  }
  for (const Transaction& transaction : commit.decision.block.transactions) {
    directory_.apply(transaction);
    next_due_ = {};
  }
  return true;
}

void Sequencer::lead() {
  log_->begin(tip_);
  responder_.begin(tip_.epoch, tip_.term.tenure);
  begin_trading();
}

void Sequencer::begin_trading() {
  stage_ = Stage::trading;
  halted_ = false;
  next_due_ = last_block_ = {};
  seal_at_ = seal_due();
  herald_.reconsider();
  responder_.speak();
  for (u32 slot = 0; slot < state().session_slots_used; ++slot) {
    if (state().sessions[slot].open != 0) watch_.heard(state().sessions[slot].id);
  }
}

void Sequencer::receive(std::span<const Datagram> datagrams, Time now) {
  for (size_t first = 0; first < datagrams.size(); first += batch_size) {
    if (gate_open(now) && now >= next_due_) log_what_is_due(now);
    receive_batch(datagrams.subspan(first, std::min(batch_size, datagrams.size() - first)), now);
  }
  responder_.flush();
}

void Sequencer::repair(NodeId peer, const Repair& repair, Time now) {
  for (LogWriter& log : logs_) {
    if (&log == log_ ? leading() : collecting()) log.repair(peer, repair, now);
  }
}

void Sequencer::receive_batch(std::span<const Datagram> datagrams, Time now) {
  struct Arrival {
    const Datagram* datagram;
    SessionLink* link;
  };
  std::array<Arrival, batch_size> arrivals;
  boost::container::static_vector<TagJob, batch_size> jobs;
  Lookahead lookahead(state().market);
  for (const Datagram& datagram : datagrams) {
    const auto request = Request::parse(datagram.bytes);
    if (!request || request->committee_tag() != 0 || request->header().interval != 0) {
      ++counters_.dropped_malformed;
    } else if (stage_ != Stage::trading || request->header().epoch != static_cast<u16>(log_->epoch().value)) {
      take_stray(*request, datagram, now);
    } else if (SessionLink* link = responder_.find(request->header().session)) {
      look_ahead(lookahead, *request);
      arrivals[jobs.size()] = {.datagram = &datagram, .link = link};
      jobs.push_back({.key = &link->keys.request, .message = request->tagged()});
    } else {
      ++counters_.dropped_unknown_session;
    }
  }
  std::array<Tag, batch_size> tags;
  lookahead.fetch_orders();
  siphash_many({jobs.data(), jobs.size()}, tags);
  lookahead.fetch_neighbours();
  for (size_t i = 0; i < jobs.size(); ++i) {
    const Request request = *Request::parse(arrivals[i].datagram->bytes);
    if (request.tag() != tags[i]) {
      ++counters_.dropped_bad_tag;
    } else {
      take(request, *arrivals[i].link, *arrivals[i].datagram, now);
    }
  }
}

void Sequencer::take(const Request& request, SessionLink& link, const Datagram& datagram, Time now) {
  const RequestHeader header = request.header();
  const SessionRow& session = state().session(header.session);
  if (request.message(0).kind == MessageKind::poll || header.number != session.next_packet ||
      session.open == 0 || halted_ || datagram.waited > timing_.deadline || !link.may_send(now)) {
    turn_away(request, link, datagram, now);
    return;
  }
  const Time stamp = log_->append(EntryKind::packet, request.bytes(), now);
  link.charge(session, request.count(), now);
  responder_.accept(link, header.number, datagram.peer);
  watch_.heard(header.session);
  engine_.apply(stamp, request);
  engine_.flush();
  ++counters_.packets;
  counters_.messages += request.count();
  herald_.greet(link, now);
}

// Answers a packet that is not logged.
void Sequencer::turn_away(const Request& request, SessionLink& link, const Datagram& datagram, Time now) {
  const RequestHeader header = request.header();
  const SessionRow& session = state().session(header.session);
  const auto refuse_as = [&](ResponseKind kind, u64& counter) {
    ++counter;
    responder_.notify(link, kind, datagram.peer);
  };
  if (request.message(0).kind == MessageKind::poll) {
    answer_poll(request, link, datagram.peer, now);
  } else if (header.number < session.next_packet) {
    ++counters_.duplicates;
    responder_.answer_duplicate(link, header.number, datagram.peer);
  } else if (session.open == 0 && link.final_record == session.next_record) {
    refuse_as(ResponseKind::closed, counters_.out_of_turn);  // only once the closing is final
  } else if (header.number > session.next_packet) {
    refuse_as(ResponseKind::wrong_number, counters_.out_of_turn);
  } else {
    refuse_as(ResponseKind::busy, counters_.busy);
  }
}

void Sequencer::answer_poll(const Request& request, SessionLink& link, const Address& from, Time now) {
  const RequestHeader header = request.header();
  const Message poll = request.message(0);
  if (request.count() != 1) {
    ++counters_.dropped_malformed;
  } else if (poll.tenure() != responder_.tenure() || header.number.value <= link.last_poll) {
    // It may be a replay, so it moves nothing. The notice tells the real client what to send instead.
    ++counters_.out_of_turn;
    responder_.notify(link, ResponseKind::stale_poll, from);
  } else if (!link.polls.allows(now, poll_burst)) {
    ++counters_.dropped_polls;
  } else {
    ++counters_.polls;
    link.polls.charge(now, poll_cost);
    link.last_poll = header.number.value;
    link.address = from;
    watch_.heard(header.session);
    responder_.answer_poll(link, poll.record_number());
    herald_.greet(link, now);
  }
}

void Sequencer::submit(const Transaction& transaction, Time now) {
  const TransactionBody& body = transaction.body;
  const bool too_soon =
      state().has_account(body.signer) && !signers_[body.signer.value].allows(now, transaction_burst);
  const bool too_late = std::holds_alternative<OpenSession>(body.action) && now + open_cutoff >= seal_at_;
  if (too_soon || too_late || !gate_open(now) || engine_.authorize(transaction) != Reason::ok) {
    ++counters_.dropped_transactions;
    return;
  }
  signers_[body.signer.value].charge(now, transaction_cost);
  const Outcome outcome = engine_.execute(log(transaction, now), body.signer, body.action);
  if (std::holds_alternative<OpenSession>(body.action) && outcome.reason == Reason::ok)
    watch_.heard({outcome.created});
  engine_.flush();
  responder_.flush();
  next_due_ = {};  // it may have started an auction
}

Time Sequencer::log(const Control& control, Time now) {
  std::array<u8, max_entry_payload> buffer;
  static_assert(sizeof control <= sizeof buffer);
  return log_->append(EntryKind::control, {buffer.data(), encode_at(buffer.data(), control)}, now);
}

void Sequencer::run(const Control& control, Time now) {
  engine_.apply(log(control, now), control);
  engine_.flush();
}

bool Sequencer::gate_open(Time now) {
  if (stage_ == Stage::trading && std::max(now, log_->last_stamp()) >= seal_at_) seal(now);
  if (stage_ != Stage::trading) return false;
  if (!halted_ && log_->lags(timing_, now)) {
    halted_ = true;
    ++counters_.gate_halts;
    run(Gate{.closed = 1}, now);
    close_block(now);
  } else if (halted_ && log_->waiting_since() == never) {
    halted_ = false;
    run(Gate{.closed = 0}, now);
    next_due_ = {};
  }
  return !halted_;
}

void Sequencer::log_what_is_due(Time now) {
  next_due_ = now + timing_.heartbeat();
  for (const NameRow& account : directory_.accounts() | std::views::drop(state().account_count)) {
    if (!gate_open(now)) return;
    run(AdmitAccount{.account = account.id, .owner = account.owner}, now);
  }
  const Duration leap = tip_.schedule(venue_).leap_at(now);
  const Date today = date_of(now - leap);
  if (today > state().group.date) run(DateRoll{today}, now);
  next_due_ = std::min(next_due_, start_of(today + 1) + leap);
  for (u16 id = 1; state().market.has_book({id}); ++id) {
    const Listing& listing = state().listing({id});
    if (!state().market.book({id}).collecting() || listing.halted) continue;
    if (now >= listing.uncross_at) {
      run(Uncross{{id}}, now);
    } else {
      next_due_ = std::min(next_due_, listing.uncross_at);
    }
  }
  watch_.for_each_silent([&](SessionId session) {
    if (!gate_open(now)) return false;
    ++counters_.disconnects;
    run(Disconnect{session}, now);
    return true;
  });
  responder_.flush();
}

void Sequencer::close_block(Time now) {
  log_->close_block(now);
  responder_.block_closed(log_->last_closed());
  last_block_ = now;
}

Time Sequencer::tick(Time now) {
  const Time window_due = collecting() ? tick_window(now) : never;
  if (!leading()) return responder_.prepare_keys() ? now : window_due;
  if (now >= last_heartbeat_ + timing_.heartbeat()) {
    // Counting beats, and not the time between them, leaves out any stall of this thread.
    if (!halted_) watch_.advance();
    log_->send_heartbeat();
    last_heartbeat_ = now;
  }
  if (gate_open(now) && now >= next_due_) log_what_is_due(now);
  const auto next_block = [&] {
    return last_block_ + (log_->block_is_empty() ? idle_block_interval : block_interval);
  };
  if (gate_open(now) && now >= next_block()) close_block(now);

  const Time due = std::min(window_due, last_heartbeat_ + timing_.heartbeat());
  if (stage_ == Stage::sealed) return due;
  // Until the opening is final, the tip is still the last epoch's.
  const Time notice_due = tip_.epoch == log_->epoch() ? herald_.tick(tip_, now) : never;
  return std::min({due, seal_at_, notice_due, halted_ ? never : std::min(next_due_, next_block())});
}

SequencerCounters Sequencer::counters() const {
  SequencerCounters counters = counters_;
  counters.records_evicted = responder_.history().evicted();
  return counters;
}

}  // namespace sunbook
