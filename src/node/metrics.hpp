#pragma once

#include "node/report.hpp"

namespace sunbook {

// In Prometheus's text format.
std::string metrics_text(const Genesis& genesis, const NodeReport& report);

}  // namespace sunbook
