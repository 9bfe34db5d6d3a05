#pragma once

#include "node/report.hpp"

namespace sunbook {

// In Prometheus's text format.
std::string metrics_text(const Venue& venue, const NodeReport& report);

}  // namespace sunbook
