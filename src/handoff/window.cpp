#include "handoff/window.hpp"

namespace sunbook {
namespace {

constexpr Duration save_interval = seconds(1);

Tip end_of(const Venue& venue, const Tip& log, const WindowStart& start, std::span<const CommitPtr> commits) {
  Tip tip = log.window(venue, start.reassignments);
  for (const CommitPtr& commit : commits) tip.advance(venue, *commit);
  return tip;
}

}  // namespace

Window::Window(const PeerContext& context, const Tip& log, WindowStore& store, WindowStore::Saved saved,
               u64 seed)
    : store_(store),
      follows_(log.epoch),
      boundary_(log.plan.go.value().move.at),
      start_(std::move(saved.start)),
      commits_(std::move(saved.commits)),
      track_(context, end_of(context.venue, log, start_, commits_), *this,
             {.seed = seed, .window = log.window(context.venue, start_.reassignments).epoch}),
      crew_(track_.tip().crew(context.venue)) {}

void Window::commit(CommitPtr commit, const Tip& /*tip*/, Time now) {
  if (commit->decision.block.opening) {
    opening_ = std::move(commit);
    return;
  }
  commits_.push_back(std::move(commit));
  save_at_ = std::min(save_at_, std::max(now, boundary_) + save_interval);
}

Time Window::tick(Time now) {
  if (now >= save_at_) save();
  const Time due = track_.tick(now);
  return std::min(due, save_at_);
}

void Window::save() {
  store_.save(start_, commits_);
  if (!commits_.empty()) durable_round_ = commits_.back()->decision.block.round;
  save_at_ = never;
}

Chain Window::blocks() const {
  Chain all = start_.carried;
  for (const CommitPtr& commit : commits_) all.append_range(commit->blocks);
  std::ranges::stable_sort(all, {}, by_group);
  return all;
}

Commit Window::opening(const Handoff& certificate) const {
  Commit whole{.decision = opening_->decision,
               .blocks = blocks(),
               .passage = Passage{.handoff = certificate, .reassignments = start_.reassignments}};
  extend(whole.blocks, opening_->blocks);
  return whole;
}

Bytes Window::read(const WindowFrom& item) const {
  constexpr BatchLimits limits = batch_limits(false);
  Bytes bytes;
  for (u64 index = item.height.value - 1, count = 0; item.epoch == epoch() && index < commits_.size() &&
                                                     count < limits.commits && bytes.size() < limits.bytes;
       ++index, ++count) {
    append(bytes, *commits_[index]);
  }
  return bytes;
}

}  // namespace sunbook
