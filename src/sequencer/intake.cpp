// How datagrams become entries of the log.
#include <ranges>
#include "sequencer/sequencer.hpp"

namespace sunbook {
namespace {

// The log has room for two blocks whenever the gate is open.
static_assert(size_t{max_lanes} * most_lane_packets * (entry_header_size + request_size(max_messages)) <=
              2 * max_block_size);

// What one look ahead covers.
constexpr size_t lone_batch = 32;

}  // namespace

void Sequencer::receive(std::span<const Datagram> datagrams, Time now) {
  porters_.size() == 1 ? take_on_one_lane(datagrams, now) : take_on_lanes(datagrams, now);
  responder_.flush();
}

// Nothing if no epoch is being traded here.
std::optional<Porter::Moment> Sequencer::begin_round(Time now) {
  if (inbox_ && gate_open(now)) settle(now);
  if (gate_open(now) && now >= next_due_) log_what_is_due(now);
  if (stage_ != Stage::trading) return std::nullopt;
  return Porter::Moment{.now = now,
                        .epoch = log_->epoch(),
                        .lag = now - log_->waiting_since(),
                        .halted = halted_,
                        .elapsed = std::max(now, log_->last_stamp()) - began_,
                        .length = chain::chain_length(venue_.genesis())};
}

void Sequencer::take_on_one_lane(std::span<const Datagram> datagrams, Time now) {
  Porter& porter = porters_.front();
  for (const auto batch : datagrams | std::views::chunk(lone_batch)) {
    const auto moment = begin_round(now);
    if (!moment) {
      take_idle(batch, now);
      continue;
    }
    porter.screen(batch, *moment);
    for (const Request& request : porter.admitted) {
      engine_.apply(log_->append(EntryKind::packet, request.bytes(), now), request);
      engine_.flush();
    }
    if (porter.has_refusals()) porter.turn_away(now);
    take_idle(porter.strays, now);
  }
}

void Sequencer::take_on_lanes(std::span<const Datagram> datagrams, Time now) {
  Inputs inputs;
  while (!datagrams.empty()) {
    LaneSet lanes;
    for (u8 lane = datagrams.front().lane; !lanes.has(lane); lane = datagrams.front().lane) {
      const auto end = std::ranges::find_if(datagrams, [&](const Datagram& one) { return one.lane != lane; });
      inputs[lane] = {datagrams.begin(), end};
      datagrams = {end, datagrams.end()};
      lanes.add(lane);
      if (datagrams.empty()) break;
    }
    take_all(inputs, lanes, now);

    lanes = {};
    for (size_t lane = 0; lane < misdirected_.size(); ++lane) {
      inputs[lane] = misdirected_[lane];
      if (!inputs[lane].empty()) lanes.add(lane);
    }
    take_all(inputs, lanes, now);
    lanes.for_each([&](size_t lane) { misdirected_[lane].clear(); });
  }
}

void Sequencer::take_all(Inputs& inputs, LaneSet lanes, Time now) {
  while (!lanes.empty()) {
    const auto moment = begin_round(now);
    if (!moment) return lanes.for_each([&](size_t lane) { take_idle(inputs[lane], now); });
    take_round(inputs, lanes, *moment);
    lanes.for_each([&](size_t lane) {
      if (inputs[lane].empty()) lanes.remove(lane);
    });
  }
}

// Those that are for no epoch that is being traded here.
void Sequencer::take_idle(std::span<const Datagram> datagrams, Time now) {
  for (const Datagram& datagram : datagrams) {
    if (const auto request = parse_from_client(datagram.bytes, state())) {
      take_stray(*request, datagram, now);
    } else {
      ++counters_.dropped_malformed;
    }
  }
}

void Sequencer::take_round(Inputs& inputs, LaneSet lanes, const Porter::Moment& moment) {
  const Time now = moment.now;
  const size_t most = lane_packets_;
  send_frames();
  team_.run(lanes, [&](size_t lane) {
    porters_[lane].screen(inputs[lane].first(std::min(most, inputs[lane].size())), moment);
  });
  log_admitted(lanes, now);
  engine_.flush();

  LaneSet refusing;
  lanes.for_each([&](size_t lane) {
    inputs[lane] = inputs[lane].subspan(std::min(most, inputs[lane].size()));
    counters_.lanes.full_rounds += inputs[lane].empty() ? 0U : 1U;
    if (porters_[lane].has_refusals()) refusing.add(lane);
  });
  team_.run(refusing, [&](size_t lane) { porters_[lane].turn_away(now); });
  lanes.for_each([&](size_t lane) {
    for (const Datagram& datagram : porters_[lane].strays) {
      const Request request = *Request::parse(datagram.bytes);
      if (request.header().epoch == static_cast<u16>(moment.epoch.value)) {
        misdirected_[responder_.lane_of(request.header().session)].push_back(datagram);
      } else {
        take_stray(request, datagram, now);
      }
    }
  });
  responder_.trim_history();
}

// The lanes take turns, and another goes first in each round, so that none has priority.
void Sequencer::log_admitted(LaneSet lanes, Time now) {
  first_lane_ = (first_lane_ + 1) % porters_.size();
  boost::container::static_vector<std::span<const Request>, max_lanes> left;
  for (size_t step = 0; step < porters_.size(); ++step) {
    const size_t lane = (first_lane_ + step) % porters_.size();
    if (lanes.has(lane)) left.push_back(porters_[lane].admitted);
  }
  const auto take_turns = [&](auto visit) {
    for (size_t turn = 0, found = 1; std::exchange(found, 0) != 0; ++turn) {
      for (const std::span<const Request> requests : left) {
        if (turn >= requests.size()) continue;
        visit(requests[turn]);
        found = 1;
      }
    }
  };
  // Other cores have their bytes.
  if (left.size() > 1) {
    take_turns([](const Request& request) {
      for (size_t at = 0; at < request.bytes().size(); at += 64) __builtin_prefetch(&request.bytes()[at]);
    });
  }
  // All are in the log before any is run, since the engine may start a round at any packet.
  stamps_.clear();
  take_turns([&](const Request& request) {
    stamps_.push_back(log_->append(EntryKind::packet, request.bytes(), now));
  });
  send_frames();
  size_t next = 0;
  take_turns([&](const Request& request) { engine_.apply(stamps_[next++], request); });
}

}  // namespace sunbook
