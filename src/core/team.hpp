// How state machines meet threads, real or simulated.
#pragma once

#include <bit>
#include <boost/compat/function_ref.hpp>

#include "core/interface.hpp"
#include "core/types.hpp"

namespace sunbook {

inline constexpr u32 max_lanes = 64;

// What two threads write must be this far apart, since processors fetch cache lines in pairs.
inline constexpr size_t apart = 128;

struct LaneSet {
  u64 bits{};

  static constexpr LaneSet first(size_t count) { return {count == 0 ? 0 : ~u64{0} >> (max_lanes - count)}; }
  [[nodiscard]] bool empty() const { return bits == 0; }
  [[nodiscard]] bool has(size_t lane) const { return (bits >> lane & 1U) != 0; }
  void add(size_t lane) { bits |= u64{1} << lane; }
  void remove(size_t lane) { bits &= ~(u64{1} << lane); }
  void for_each(auto visit) const {
    for (u64 rest = bits; rest != 0; rest &= rest - 1) visit(static_cast<size_t>(std::countr_zero(rest)));
  }
};

class Team : public Interface {
 public:
  using Job = boost::compat::function_ref<void(size_t lane)>;

  // Does the job for each of those lanes, in any order or all at once, and returns when all are done. One
  // thread calls this at a time, and never from inside a job.
  virtual void run(LaneSet lanes, Job job) = 0;
  // The matcher's job, for which all lanes wait.
  virtual void run_serially(boost::compat::function_ref<void()> job) { job(); }
};

// The calling thread does it all.
inline Team& one_thread() {
  class InTurn final : public Team {
    void run(LaneSet lanes, Job job) override { lanes.for_each(job); }
  };
  static InTurn team;
  return team;
}

}  // namespace sunbook
