#pragma once

#include "workload.hpp"

namespace sunbook::bench {

struct BookRun {
  double ns_per_message{};
  Tally tally;
  u32 resting{};  // at the end
};

// One run of a workload on a new book.
BookRun run_book(const Workload& workload, u64 seed);

}  // namespace sunbook::bench
