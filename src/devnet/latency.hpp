#pragma once

#include <hdr/hdr_histogram.h>

#include <memory>

#include "core/result.hpp"
#include "core/time.hpp"

namespace sunbook {

// A histogram of durations up to a minute, to three digits.
class Latency {
 public:
  Latency() {
    hdr_histogram* made = nullptr;
    invariant(hdr_init(1, longest.value, 3, &made) == 0);
    histogram_.reset(made);
  }

  void add(Duration sample) {
    hdr_record_value(histogram_.get(), static_cast<std::int64_t>(std::min(sample, longest).value));
  }
  void clear() { hdr_reset(histogram_.get()); }

  [[nodiscard]] u64 count() const { return static_cast<u64>(histogram_->total_count); }
  [[nodiscard]] double nanos_at(double percentile) const {
    return static_cast<double>(hdr_value_at_percentile(histogram_.get(), percentile));
  }

 private:
  static constexpr Duration longest = seconds(60);
  std::unique_ptr<hdr_histogram, decltype(&hdr_close)> histogram_{nullptr, hdr_close};
};

}  // namespace sunbook
