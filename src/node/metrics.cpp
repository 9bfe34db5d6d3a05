#include "node/metrics.hpp"

#include <fmt/format.h>
#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <boost/pfr/core_name.hpp>

namespace sunbook {

std::string metrics_text(const StateGauges& state, const LogCounters& log,
                         const SequencerCounters& sequencer) {
  using prometheus::MetricType;
  std::vector<prometheus::MetricFamily> families;
  const auto add = [&](const auto& values, MetricType type) {
    boost::pfr::for_each_field_with_name(values, [&](std::string_view name, u64 value) {
      prometheus::ClientMetric metric;
      metric.counter.value = metric.gauge.value = static_cast<double>(value);
      families.push_back(
          {.name = fmt::format("sunbook_{}{}", name, type == MetricType::Counter ? "_total" : ""),
           .type = type,
           .metric = {metric}});
    });
  };
  add(state, MetricType::Gauge);
  add(log, MetricType::Counter);
  add(sequencer, MetricType::Counter);
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace sunbook
