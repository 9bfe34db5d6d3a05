#include "node/metrics.hpp"

#include <fmt/format.h>
#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <boost/pfr/core_name.hpp>
#include <limits>

namespace sunbook {
namespace {

using prometheus::ClientMetric;
using prometheus::MetricType;

double in_seconds(Duration span) { return static_cast<double>(span.value) / 1e9; }

class Families {
 public:
  ClientMetric& add(std::string_view name, MetricType type, u64 value,
                    std::vector<ClientMetric::Label> labels = {}) {
    const std::string full = fmt::format("sunbook_{}{}", name, type == MetricType::Counter ? "_total" : "");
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

  std::vector<prometheus::MetricFamily> all;
};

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
  for (const Seat seat : chain::all_seats())
    report.gauges.jailed += state.operators[state.holder(seat, state.epoch)].jailed;
  return report;
}

std::string metrics_text(const Venue& venue, const NodeReport& report,
                         const std::optional<ChainReport>& chained) {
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

  auto& histogram = families.add("finality_latency_seconds", MetricType::Histogram, 0).histogram;
  histogram.sample_sum = in_seconds(report.latency.sum);
  for (size_t i = 0; i < report.latency.counts.size(); ++i) {
    histogram.sample_count += report.latency.counts[i];
    const bool last = i == FinalityLatency::bounds.size();
    histogram.bucket.push_back({.cumulative_count = histogram.sample_count,
                                .upper_bound = last ? std::numeric_limits<double>::infinity()
                                                    : in_seconds(FinalityLatency::bounds[i])});
  }
  return prometheus::TextSerializer().Serialize(families.all);
}

}  // namespace sunbook
