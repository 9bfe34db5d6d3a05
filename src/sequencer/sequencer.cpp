#include "sequencer/sequencer.hpp"

#include <ranges>
#include "engine/escrow.hpp"

namespace sunbook {
namespace {

// The next home must know every session that can send in its window.
constexpr Duration open_cutoff = millis(750);

// A transaction costs a signature check.
constexpr Duration transaction_cost = millis(100);
constexpr Duration transaction_burst = seconds(10);

// A chain slashes a sequencer that trades past the gate of its genesis.
Timing within_the_gate(Timing timing, const Genesis& genesis) {
  if (genesis.chain) {
    timing.gate = std::min(timing.gate, genesis.chain->gate);
    timing.gate_blocks = std::min(timing.gate_blocks, genesis.chain->gate_blocks);
  }
  return timing;
}

EngineOptions on_team(EngineOptions options, Team& team) {
  options.team = &team;
  return options;
}

}  // namespace

Sequencer::Sequencer(const Membership& membership, const Start& start, const Options& options,
                     const Ports& ports)
    : venue_(membership.venue),
      group_(membership.group()),
      own_timing_(options.timing),
      timing_(timing_at(start.tip)),
      tip_(start.tip),
      directory_(start.directory),
      censors_(ports.censors),
      referrer_(membership),
      logs_{LogWriter(membership, ports.peers, referrer_, options.prefault),
            LogWriter(membership, ports.peers, referrer_, options.prefault)},
      team_(ports.team),
      lane_packets_(options.engine.lane_packets),
      responder_(membership, engine_.state(), options.prefault, guard(ports.clients)),
      engine_(venue_, on_team(options.engine, ports.team), responder_, group_),
      herald_(membership, engine_.state(), responder_),
      watch_(engine_.state(), timing_.heartbeat()),
      signers_(size_t{venue_.limits().accounts} + 1) {
  for_each_row(start.state,
               [&](const Row& row) { invariant(restore_row(engine_.state(), row).has_value()); });
  responder_.adopt(start.history);
  if (start.inbox != nullptr) inbox_ = *start.inbox;
  const Porter::House house{
      .state = state(), .timing = timing_, .responder = responder_, .herald = herald_, .watch = watch_};
  for (u8 lane = 0; std::cmp_less(lane, options.engine.lanes.count); ++lane)
    porters_.emplace_back(house, lane);
  misdirected_.resize(porters_.size());
  stamps_.reserve(porters_.size() * most_lane_packets);
}

Timing Sequencer::timing_at(const Tip& tip) const {
  return within_the_gate(tip.timing(venue_, own_timing_), venue_.genesis());
}

std::vector<DatagramSink*> Sequencer::guard(std::span<DatagramSink* const> clients) {
  std::vector<DatagramSink*> guarded;
  guarded.reserve(clients.size());
  for (DatagramSink* sink : clients) guarded.push_back(&clients_.emplace_back(logs_, *sink));
  return guarded;
}

void Sequencer::run_all(std::span<const Entry> entries) {
  apply_batch(engine_, entries, [](const Receipt&) {});
  responder_.trim_history();
}

void Sequencer::apply(ByteView entries, std::span<const chain::Exclusion> exclusions) {
  const auto run_batch = std::bind_front(&Sequencer::run_all, this);
  inbox_ ? inbox_->translate(entries, exclusions, run_batch) : for_each_batch(entries, directory_, run_batch);
  engine_.flush();
}

bool Sequencer::follow(const Commit& commit, const chain::Dispatch* dispatch) {
  // Only the tenure that opened the window has run all that its opening holds.
  if (commit.passage && collecting()) return false;
  if (commit.passage && inbox_ && !leading()) drain();
  tip_.advance(venue_, commit);
  if (commit.passage) ahead_.reset();
  if (leading()) {
    if (!finalize(commit)) return false;
  } else {
    const auto& annex = commit.decision.block.annex;
    for (const BlockPtr& block : of_group(commit.blocks, group_))
      apply(block->entries, annex ? std::span(annex->exclusions) : std::span<const chain::Exclusion>{});
    responder_.flush();
  }
  if (inbox_) {
    inbox_->add(*dispatch, find_group(commit.blocks, group_) != nullptr);
    // The replica accounts for these.
    engine_.state().escrow->output.remittances.clear();
    engine_.state().escrow->output.trades.clear();
    return true;
  }
  for (const Transaction& transaction : commit.decision.block.transactions) {
    directory_.apply(transaction);
    next_due_ = {};
  }
  return true;
}

void Sequencer::lead() {
  log_->begin(tip_);
  began_ = tip_.schedule(venue_).began();
  responder_.begin(tip_.epoch, own_tip().term.tenure);
  begin_trading();
}

void Sequencer::begin_trading() {
  stage_ = Stage::trading;
  halted_ = false;
  faults_.clear();
  if (inbox_) log_->stamp_after(inbox_->last_stamp());
  next_due_ = last_block_ = {};
  seal_at_ = seal_due();
  herald_.reconsider();
  responder_.speak();
  for (u32 slot = 0; slot < state().session_slots_used; ++slot) {
    if (state().sessions[slot].open != 0) watch_.heard(state().sessions[slot].id);
  }
}

void Sequencer::repair(NodeId peer, const Repair& repair, Time now) {
  for (LogWriter& log : logs_) {
    if (&log == log_ ? leading() : collecting()) log.repair(peer, repair, now);
  }
}

// The client is told, so that it can try another data node.
void Sequencer::fall_back(std::span<const SessionId> sessions, Time now) {
  for (const SessionId session : sessions) {
    const SessionLink* link = responder_.find(session);
    if (link == nullptr || !referrer_.fall_back(session, now)) continue;
    ++counters_.fallbacks;
    if (stage_ == Stage::trading && link->address.known())
      responder_.notify(*link, ResponseKind::no_copy, link->address);
  }
  responder_.flush();
}

void Sequencer::submit(const Transaction& transaction, Time now) {
  const TransactionBody& body = transaction.body;
  const bool too_soon =
      state().has_account(body.signer) && !signers_[body.signer.value].allows(now, transaction_burst);
  const bool too_late = std::holds_alternative<OpenSession>(body.action) && now + open_cutoff >= seal_at_;
  if (inbox_ || too_soon || too_late || !gate_open(now) || engine_.authorize(transaction) != Reason::ok) {
    ++counters_.dropped_transactions;
    return;
  }
  signers_[body.signer.value].charge(now, transaction_cost);
  const Outcome outcome = engine_.execute(log(transaction, now), body.signer, body.action);
  if (std::holds_alternative<OpenSession>(body.action) && outcome.reason == Reason::ok) {
    watch_.heard({outcome.created});
    referrer_.opened({outcome.created}, now);
  }
  engine_.flush();
  responder_.flush();
  next_due_ = {};  // it may have started an auction
}

Time Sequencer::log(const Control& control, Time now) {
  std::array<u8, max_entry_payload> buffer;
  invariant(encoded_size(control) <= buffer.size());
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
  for (const NameRow& account : directory_.accounts() | std::views::drop(inbox_ ? directory_.accounts().size()
                                                                                : state().account_count)) {
    if (!gate_open(now)) return;
    run(AdmitAccount{.account = account.id, .owner = account.owner}, now);
  }
  const Duration leap = tip_.schedule(venue_).leap_at(now);
  const Date today = date_of(now - leap);
  if (today > state().group.date) run(DateRoll{today}, now);
  next_due_ = std::min(next_due_, start_of(today + 1) + leap);
  for (u16 id = 1; state().has_book({id}); ++id) {
    const Listing& listing = state().listing({id});
    if (!state().book({id}).collecting() || listing.halted) continue;
    if (listing.uncross_at != Time{} && now >= listing.uncross_at && !is_verified(state(), {id})) continue;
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
  if (inbox_ && must_settle() && gate_open(now)) settle(now);
  if (gate_open(now) && now >= next_due_) log_what_is_due(now);
  const auto next_block = [&] {
    return last_block_ + (log_->block_is_empty() ? idle_block_interval : block_interval);
  };
  if (gate_open(now) && now >= next_block()) {
    if (inbox_) settle(now);
    close_block(now);
  }

  const Time due = std::min(window_due, last_heartbeat_ + timing_.heartbeat());
  if (stage_ == Stage::sealed) return due;
  // Until the opening is final, the tip is still the last epoch's.
  const Time notice_due = tip_.epoch == log_->epoch() ? herald_.tick(tip_, now) : never;
  return std::min({due, seal_at_, notice_due, halted_ ? never : std::min(next_due_, next_block())});
}

SequencerCounters Sequencer::counters() const {
  SequencerCounters counters = counters_;
  for (const Porter& porter : porters_) counters = sum_of_fields(counters, porter.counters());
  counters.lanes = sum_of_fields(counters.lanes, engine_.lane_counters());
  counters.references = referrer_.referred();
  counters.records_evicted = responder_.history().evicted();
  return counters;
}

}  // namespace sunbook
