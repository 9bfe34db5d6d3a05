#include "node/data_briefer.hpp"

namespace sunbook {
namespace {

// The sequencer has the packets already. That of a window is not known here, so it gets them twice.
std::vector<NodeId> receivers_in(const Venue& venue, const NodeIdentity& self, const Tip& tip) {
  const HomeId home = self.home;
  NodeSet nodes =
      tip.plan.go && tip.plan.go->move.crew.home == home ? tip.plan.go->move.crew.members : NodeSet{};
  if (const Crew crew = tip.crew(venue); crew.home == home) {
    for (const NodeId member : crew.members.list()) {
      if (member != tip.of(self.group).term.sequencer) nodes.add(member);
    }
  }
  return nodes.list();
}

}  // namespace

std::optional<DataNode::News> DataBriefer::brief(const Venue& venue, const NodeIdentity& self,
                                                 const Replica& replica) {
  const EngineState& state = replica.of(self.group).state();
  DataNode::News news{.receivers = receivers_in(venue, self, replica.tip())};
  // A session that opens is wanted at once, and one that closes can wait.
  if (std::exchange(last_slot_, state.group.last_session_slot) != state.group.last_session_slot ||
      replica.tip().time() >= look_at_ || open_.size() != state.session_slots_used) {
    look_at_ = replica.tip().time() + seconds(1);
    open_.resize(state.session_slots_used);
    for (u32 slot = 0; slot < open_.size(); ++slot) {
      const SessionRow& row = state.sessions[slot];
      const SessionId open = row.open != 0 ? row.id : SessionId{};
      if (std::exchange(open_[slot], open) != open) news.sessions.push_back(row);
    }
  }
  if (news.sessions.empty() && news.receivers == receivers_) return std::nullopt;
  receivers_ = news.receivers;
  return news;
}

}  // namespace sunbook
