#include "steward/fairness_meter.hpp"

#include <cmath>
#include "core/random.hpp"
#include "protocol/timing.hpp"

namespace sunbook::chain {

namespace {

constexpr size_t most_stamps = 65'536;  // that wait for their packets
constexpr size_t most_samples = 262'144;
constexpr size_t crosses_compared = 16;
constexpr size_t least_samples = 100;  // of each class
constexpr std::int64_t skew_limit_ns = 500;
constexpr Duration inversion = micros(1);
constexpr u64 fast_fills = 1000;
constexpr size_t least_history = 5;

template <class Number>
Number quantile(std::vector<Number> values, size_t percent) {
  const auto place = values.begin() + static_cast<std::ptrdiff_t>((values.size() - 1) * percent / 100);
  std::ranges::nth_element(values, place);
  return *place;
}

// On a noisy network the two tails can be far apart by chance. So crosses must also be among the slowest
// twentieth more often than joins, by three standard errors.
bool is_significant(const std::vector<std::int64_t>& crosses, const std::vector<std::int64_t>& joins) {
  std::vector<std::int64_t> all = crosses;
  all.append_range(joins);
  const std::int64_t slow = quantile(std::move(all), 95);
  const auto share = [&](const std::vector<std::int64_t>& some) {
    return static_cast<double>(std::ranges::count_if(some, [&](std::int64_t one) { return one >= slow; })) /
           static_cast<double>(some.size());
  };
  return share(crosses) - share(joins) >
         3 * std::sqrt(0.05 * 0.95 *
                       (1 / static_cast<double>(crosses.size()) + 1 / static_cast<double>(joins.size())));
}

bool is_unusually_low(std::int64_t markout, std::span<const Fairness> earlier) {
  std::vector<double> values;
  for (const Fairness& one : earlier) {
    if (one.fast_fills > 0) values.push_back(static_cast<double>(one.markout));
  }
  if (values.size() < least_history) return false;
  const auto count = static_cast<double>(values.size());
  const double mean = std::ranges::fold_left(values, 0.0, std::plus{}) / count;
  const double squares = std::ranges::fold_left(
      values, 0.0, [&](double sum, double one) { return sum + (one - mean) * (one - mean); });
  return static_cast<double>(markout) < mean - 3 * std::max(1.0, std::sqrt(squares / (count - 1)));
}

bool inverts_unusually(const Fairness& now, std::span<const Fairness> earlier) {
  const auto rate = [](const Fairness& one) {
    return static_cast<double>(one.inversions) / static_cast<double>(one.timed_crosses);
  };
  std::vector<double> rates;
  for (const Fairness& one : earlier) {
    if (one.timed_crosses >= least_samples) rates.push_back(rate(one));
  }
  return rates.size() >= least_history && now.inversions >= 10 &&
         rate(now) > 3 * quantile(std::move(rates), 50);
}

}  // namespace

// A packet that is sent again is timed by its last copy, which is the one that was logged.
void FairnessMeter::add(std::span<const DataStamp> stamps) {
  for (const auto& [of, number, time] : stamps) {
    if (stamps_.insert_or_assign({of, number}, time).second) stamp_order_.emplace_back(of, number);
    for (; stamp_order_.size() > most_stamps; stamp_order_.pop_front()) stamps_.erase(stamp_order_.front());
  }
}

void FairnessMeter::see(const ConsensusBlock& decided, const Block& block, std::span<const HoldRow> trades,
                        const Machine& machine) {
  if (block.header.phase == Phase::window) return;
  const GroupId group = block.header.group;
  Tally& tally = tallies_[{decided.epoch, decided.annex->sequencers[group.value]}];
  for (const auto& [of_group, session, from] : decided.annex->exclusions)
    excluded_.try_emplace({of_group, session}, from);
  std::erase_if(excluded_, [&](const auto& entry) { return entry.second + seconds(60) < block.header.time; });

  for (ByteView rest = block.entries; const auto entry = take_entry(rest);) {
    const auto suspend = control_of<Suspend>(*entry);
    const auto request = entry->kind == EntryKind::packet ? Request::parse(entry->payload) : std::nullopt;
    if (!suspend && !request) continue;
    const auto bad = excluded_.find({group, suspend ? suspend->session : request->header().session});
    const bool is_excluded = bad != excluded_.end() && bad->second <= entry->stamp;
    if (suspend && is_excluded)
      tally.figures.suspension_ns = std::max(tally.figures.suspension_ns, (entry->stamp - bad->second).value);
    if (suspend) continue;
    ++tally.figures.packets;
    tally.figures.excluded += is_excluded ? 1U : 0U;
    if (!stamps_.empty()) time_packet(tally, group, entry->stamp, request->header(), trades);
  }
  mark_out(tally, block, trades, machine);
}

void FairnessMeter::time_packet(Tally& tally, GroupId group, Time stamp, const RequestHeader& header,
                                std::span<const HoldRow> trades) {
  const auto found = stamps_.find({{group, header.session}, header.number});
  if (found == stamps_.end()) return;
  const Time timed = stamps_.extract(found).mapped();
  if (std::max(stamp - timed, timed - stamp) > clock_tolerance) return;
  const auto trade =
      std::ranges::lower_bound(trades, stamp, {}, [](const HoldRow& one) { return one.taker().stamp; });
  const bool crosses = trade != trades.end() && trade->taker().stamp == stamp;
  ++(crosses ? tally.figures.timed_crosses : tally.figures.timed_joins);

  // Each sample has the same chance of being among those that are kept.
  const Sample sample{.session = {group, header.session},
                      .crosses = crosses,
                      .delay = static_cast<std::int64_t>(stamp.value - timed.value)};
  const u64 place = tally.sampled < most_samples
                        ? tally.sampled
                        : scramble(tally.sampled ^ stamp.value) % (tally.sampled + 1);
  if (++tally.sampled <= most_samples) tally.samples.emplace_back();
  if (place < most_samples) tally.samples[place] = sample;
  if (!crosses) return;

  const Cross cross{.level = {group, trade->book, trade->buyer.part == Cause::taker, trade->price},
                    .account = trade->taker().account,
                    .timed = timed};
  for (const Cross& earlier : tally.crosses)
    tally.figures.inversions +=
        earlier.level == cross.level && earlier.account != cross.account && timed + inversion <= earlier.timed
            ? 1U
            : 0U;
  tally.crosses.push_back(cross);
  if (tally.crosses.size() > crosses_compared) tally.crosses.pop_front();
}

// Against the middle of the spread at the end of the first block that closes a millisecond later or more.
void FairnessMeter::mark_out(Tally& tally, const Block& block, std::span<const HoldRow> trades,
                             const Machine& machine) {
  std::deque<HoldRow>& waiting = unmarked_[block.header.group];
  waiting.append_range(trades);
  for (; !waiting.empty() && waiting.front().taker().stamp + millis(1) <= block.header.time;
       waiting.pop_front()) {
    const HoldRow& trade = waiting.front();
    const u64 twice_the_mid = machine.bid_plus_ask(trade.book);
    if (twice_the_mid == 0) continue;
    const double gain = (static_cast<double>(twice_the_mid) / 2 - trade.price.value) *
                        (trade.buyer.part == Cause::taker ? 1 : -1);
    Markouts& markouts = tally.markouts[{block.header.group, trade.taker().session}];
    ++markouts.fills;
    markouts.weighted += gain * static_cast<double>(trade.value.value);
    markouts.notional += static_cast<double>(trade.value.value);
  }
}

Fairness FairnessMeter::report(const KeyId& of, std::span<const Fairness> earlier) const {
  const Tally& tally = tallies_.at(of);
  Fairness figures = tally.figures;
  figures.of = of;

  // Each session's own path and clock offset are taken out.
  std::map<SessionKey, std::vector<std::int64_t>> delays;
  for (const Sample& sample : tally.samples) delays[sample.session].push_back(sample.delay);
  for (auto& [session, own] : delays) own = {quantile(std::move(own), 50)};
  std::vector<std::int64_t> crosses;
  std::vector<std::int64_t> joins;
  for (const Sample& sample : tally.samples)
    (sample.crosses ? crosses : joins).push_back(sample.delay - delays[sample.session].front());
  if (std::min(crosses.size(), joins.size()) >= least_samples) {
    figures.skew_ns = quantile(crosses, 99) - quantile(joins, 99);
    if (figures.skew_ns > skew_limit_ns && is_significant(crosses, joins)) figures.flags |= 1U;
  }

  Markouts fast;
  for (const Markouts& one : tally.markouts | std::views::values) {
    if (one.fills >= fast_fills)
      fast = {fast.fills + one.fills, fast.weighted + one.weighted, fast.notional + one.notional};
  }
  figures.fast_fills = fast.fills;
  if (fast.fills > 0) figures.markout = std::llround(fast.weighted / fast.notional * 1000);
  if (fast.fills > 0 && is_unusually_low(figures.markout, earlier)) figures.flags |= 2U;
  if (inverts_unusually(figures, earlier)) figures.flags |= 4U;
  return figures;
}

}  // namespace sunbook::chain
