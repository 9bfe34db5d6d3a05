#include "node/metrics.hpp"

#include <fmt/format.h>
#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <boost/pfr/core_name.hpp>
#include <limits>
#include "node/sumeragi_views.hpp"

namespace sunbook {
namespace {

using prometheus::ClientMetric;
using prometheus::MetricType;

double in_seconds(Duration span) { return static_cast<double>(span.value) / 1e9; }

class Families {
 public:
  ClientMetric& add(std::string_view name, MetricType type, u64 value,
                    std::vector<ClientMetric::Label> labels = {}) {
    const std::string full =
        fmt::format("{}_{}{}", family, name, type == MetricType::Counter ? "_total" : "");
    if (all.empty() || all.back().name != full) all.push_back({.name = full, .type = type});
    ClientMetric& metric = all.back().metric.emplace_back();
    metric.counter.value = metric.gauge.value = static_cast<double>(value);
    metric.label = std::move(labels);
    return metric;
  }

  void add_fields(const auto& values, MetricType type, std::string_view prefix = "") {
    boost::pfr::for_each_field_with_name(values, [&]<class Field>(std::string_view name, const Field& value) {
      if constexpr (std::is_same_v<Field, u64>) {
        add(fmt::format("{}{}", prefix, name), type, value);
      } else {
        add_fields(value, type, fmt::format("{}_", name));
      }
    });
  }

  // `counts` has one more than `bounds`, for the rest.
  void add_histogram(std::string_view name, std::vector<ClientMetric::Label> labels,
                     std::span<const double> bounds, std::span<const u64> counts, double sum) {
    auto& histogram = add(name, MetricType::Histogram, 0, std::move(labels)).histogram;
    histogram.sample_sum = sum;
    for (size_t i = 0; i < counts.size(); ++i) {
      histogram.sample_count += counts[i];
      histogram.bucket.push_back(
          {.cumulative_count = histogram.sample_count,
           .upper_bound = i < bounds.size() ? bounds[i] : std::numeric_limits<double>::infinity()});
    }
  }

  std::string_view family = "sunbook";
  std::vector<prometheus::MetricFamily> all;
};

void add_electorate(Families& families, const Venue& venue, const Tip& tip) {
  const stake::Electorate& electorate = tip.electorate();
  const stake::Period& period = electorate.periods.back();
  const stake::Period& before =
      electorate.periods[electorate.periods.size() - std::min<size_t>(2, electorate.periods.size())];
  const auto is_late = [](const stake::Period::Share& one) { return one.late != Height{}; };
  for (const auto& [name, value] : std::initializer_list<std::pair<std::string_view, u64>>{
           {"mode", std::to_underlying(tip.schedule(venue).protocol())},
           {"mode_flip_staged", staged_switch(venue, tip) ? 1 : 0},
           {"collectors_k", electorate.parameters.collectors},
           {"redundant_send_r", electorate.parameters.redundant_collectors},
           {"pacing_factor_bps", tip.slot_terms().pacing_bps},
           {"prf_period", period.number},
           {"vrf_reveals_late", std::ranges::count_if(period.shares, is_late)},
           {"vrf_committed_no_reveal", before.unrevealed.list().size()},
           {"vrf_no_participation", before.absent.list().size()}})
    families.add(name, MetricType::Gauge, value);
  families.add("evidence_records", MetricType::Counter, electorate.case_count);
  families.add("stake_slashed", MetricType::Counter, electorate.burnt);
}

void add_sumeragi(Families& families, const Venue& venue, const SumeragiReport& report) {
  using sumeragi::Stage;
  const sumeragi::Telemetry& telemetry = report.telemetry;
  const sumeragi::Situation situation = report.situation.value_or(sumeragi::Situation{});
  families.family = "sumeragi";
  add_electorate(families, venue, report.tip);
  families.add_fields(telemetry.counters, MetricType::Counter);
  families.add_fields(situation.gauges, MetricType::Gauge);
  for (u8 cause = 0; cause < sumeragi::cause_count; ++cause)
    families.add("view_change_cause", MetricType::Counter, telemetry.causes[cause],
                 {{.name = "cause", .value = std::string(name_of(sumeragi::Cause{cause}))}});
  for (const NodeId voter : situation.mismatched)
    families.add("membership_mismatch_active", MetricType::Gauge, 1,
                 {{.name = "peer", .value = std::string(venue.name_of(voter))}});
  const auto label = [](u8 stage) {
    return ClientMetric::Label{.name = "phase", .value = std::string(name_of(Stage{stage}))};
  };
  for (u8 stage = 0; stage < sumeragi::stage_count; ++stage)
    families.add("phase_latency_ema_ms", MetricType::Gauge, 0, {label(stage)}).gauge.value =
        in_seconds(telemetry.stages[stage].average) * 1000;
  const std::vector<double> bounds(std::from_range, sumeragi::StageLatency::bounds_ms);
  for (u8 stage = 0; stage < sumeragi::stage_count; ++stage)
    families.add_histogram("phase_latency_ms", {label(stage)}, bounds, telemetry.stages[stage].counts,
                           in_seconds(telemetry.stages[stage].sum) * 1000);
}

}  // namespace

ChainReport ChainReport::of(const chain::State& state) {
  const chain::CommitRecord* certified = state.latest_certified();
  ChainReport report{.gauges = {.commit_height = certified != nullptr ? certified->commit.height.value : 0,
                                .uncertified_commits = state.uncertified_for(),
                                .withdrawals = state.withdrawals.rows().size(),
                                .timelocked = state.timelocked.size()},
                     .counters = {.items = state.last_receipt,
                                  .deposits = state.deposits,
                                  .proposals = state.proposals,
                                  .convictions = state.convictions.rows().size()}};
  for (const chain::Account& account : state.accounts.rows() | std::views::values)
    report.gauges.sessions += account.sessions;
  for (const Seat seat : chain::all_seats()) {
    const chain::Operator& holder = state.operators[state.holder(seat, state.epoch)];
    report.gauges.jailed += holder.jailed;
    if (state.free(holder.bond) < Amount{state.parameters.operator_bond}) ++report.gauges.unbonded;
  }
  if (const chain::PostRecord* post = state.posts.find(std::max<u64>(state.bridge.anchor, 1));
      post != nullptr && post->commit.second != 0)
    report.gauges.anchor_age_seconds = state.second - post->commit.second;
  return report;
}

std::string metrics_text(const Venue& venue, const NodeReport& report,
                         const std::optional<ChainReport>& chained, const SumeragiReport& voting) {
  Families families;
  families.add_fields(report.gauges, MetricType::Gauge);
  families.add_fields(report.log, MetricType::Counter);
  families.add_fields(report.sequencer, MetricType::Counter);
  families.add_fields(report.copies, MetricType::Counter, "copies_");
  if (chained) {
    families.add_fields(chained->gauges, MetricType::Gauge, "chain_");
    families.add_fields(chained->counters, MetricType::Counter, "chain_");
  }
  for (size_t reason = 0; reason < report.drops.counts.size(); ++reason) {
    families.add("peer_drops", MetricType::Counter, report.drops.counts[reason],
                 {{.name = "reason", .value = std::string(name_of(static_cast<Drop>(reason)))}});
  }
  const auto each_group = [&](std::string_view name, const auto& value_of) {
    for (const GroupReport& group : report.groups)
      families.add(name, MetricType::Gauge, std::invoke(value_of, group),
                   {{.name = "group", .value = std::to_string(group.term.group.value)}});
  };
  each_group("group_tenure", [](const GroupReport& group) { return group.term.tenure.value; });
  each_group("group_final_block", &GroupReport::final_block);
  each_group("group_resting_orders", &GroupReport::resting_orders);
  each_group("group_stalled_ms", &GroupReport::stalled_ms);
  const auto by_peer = [&](std::string_view name, const auto& value_of) {
    for (const PeerReport& peer : report.peers)
      families.add(name, MetricType::Gauge, value_of(peer),
                   {{.name = "peer", .value = std::string(venue.name_of(peer.node))}});
  };
  by_peer("peer_up", [](const PeerReport& peer) { return peer.link == "up"; });
  by_peer("peer_lag_commits", [](const PeerReport& peer) { return peer.lag; });
  by_peer("peer_root_differs", [](const PeerReport& peer) { return peer.root_differs; });
  by_peer("peer_accused", [](const PeerReport& peer) { return !peer.evidence.empty(); });

  const std::vector bounds(std::from_range, FinalityLatency::bounds | std::views::transform(in_seconds));
  families.add_histogram("finality_latency_seconds", {}, bounds, report.latency.counts,
                         in_seconds(report.latency.sum));
  add_sumeragi(families, venue, voting);
  return prometheus::TextSerializer().Serialize(families.all);
}

}  // namespace sunbook
