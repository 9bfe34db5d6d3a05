#include "replication/track.hpp"

#include "replica/commit_rules.hpp"

namespace sunbook {

namespace {

constexpr size_t longest_run = 16;  // each commit's certificate grows by a hash for each that follows it

}  // namespace

Time Track::tick(Time now) {
  if (!has_room()) return now + block_interval;
  if (auto download = catch_up_.take()) {
    auto& [item, bytes] = *download;
    if (const auto* commits = std::get_if<CommitsFrom>(&item)) {
      catch_up_.judge(take_commits(commits->height, bytes, now), now);
    } else if (const auto* window = std::get_if<WindowFrom>(&item)) {
      catch_up_.judge(take_commits(window->height, bytes, now), now);
    } else {
      ledger_.install(std::move(bytes));
    }
  }
  return catch_up_.tick(tip_.height, now);
}

bool Track::take_commits(Height first, ByteView bytes, Time now) {
  std::vector<Commit> run;
  bool sound = true;
  for (Reader reader(bytes); sound && !reader.finished(); ++first) {
    auto next = reader.read<Commit>();
    sound = reader.ok() && next.decision.block.height == first;
    if (!sound || first <= tip_.height) continue;
    // What changes the voters, or who is known, is checked by itself.
    const bool alone = next.passage || !next.decision.block.transactions.empty();
    if (alone) sound = take_run(run, now);
    run.push_back(std::move(next));
    if (sound && (alone || run.size() == longest_run || reader.finished())) sound = take_run(run, now);
  }
  if (!sound) context_.drops.count(Drop::invalid);
  return sound;
}

bool Track::take_run(std::vector<Commit>& run, Time now) {
  if (!run.empty() && !check_run(context_.venue, tip_, run)) return false;
  for (Commit& next : std::exchange(run, {})) commit(std::move(next), now);
  return true;
}

void Track::installed(const std::optional<Tip>& tip, Time now) {
  catch_up_.judge(tip.has_value(), now);
  if (!tip) {
    context_.drops.count(Drop::invalid);
    return;
  }
  ++snapshots_;
  tip_ = *tip;
}

void Track::commit(Commit next, Time now) {
  invariant(next.follows() == tip_.decision);
  tip_.advance(context_.venue, next);
  ledger_.commit(std::make_shared<const Commit>(std::move(next)), tip_, now);
}

}  // namespace sunbook
