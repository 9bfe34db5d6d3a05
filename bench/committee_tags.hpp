#pragma once

#include "workload.hpp"

namespace sunbook::bench {

// Times a voter's check of the committee's tags, on blocks of the workload's packets.
void committee_tags(const Workload& workload, const Settings& settings, Figures& figures);

}  // namespace sunbook::bench
