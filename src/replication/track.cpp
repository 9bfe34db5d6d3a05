#include "replication/track.hpp"

#include "replica/commit_rules.hpp"

namespace sunbook {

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
  for (Reader reader(bytes); !reader.finished(); ++first) {
    auto next = reader.read<Commit>();
    const bool news = first > tip_.height;
    if (!reader.ok() || next.decision.block.height != first ||
        (news && !check_commit(context_.venue, tip_, next))) {
      context_.drops.count(Drop::invalid);
      return false;
    }
    if (news) commit(std::move(next), now);
  }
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
