#include "epoch/plan.hpp"

#include <ranges>

namespace sunbook {
namespace {

void set_crew(std::vector<Crew>& crews, const Crew& crew) {
  std::erase_if(crews, [&](const Crew& other) { return other.home == crew.home; });
  crews.push_back(crew);
}

std::vector<NodeIdentity> nodes_of(const Genesis& genesis, const Plan& plan) {
  std::vector<NodeIdentity> nodes = genesis.nodes;
  nodes.append_range(plan.enrolled | std::views::transform(&Enrolment::node));
  return nodes;
}

bool is_a_crew(const Genesis& genesis, const Plan& plan, HomeId home, const NodeSet& members) {
  const std::vector<NodeIdentity> nodes = nodes_of(genesis, plan);
  size_t voters = 0;
  std::vector<size_t> sequencers(genesis.group_count);
  for (const NodeId member : members.list()) {
    if (member.value >= nodes.size()) return false;
    const NodeIdentity& node = nodes[member.value];
    if (node.home != home || !can_join_a_crew(node.role)) return false;
    ++(node.role == Role::voter ? voters : sequencers[node.group.value]);
  }
  const auto [fewest, most] = std::ranges::minmax(sequencers);
  return voters > 0 && fewest > 0 && most <= max_sequencing_nodes;
}

Outcome configure(Plan& plan, const Genesis& genesis, Epoch epoch, Time time, const ConfigureEpoch& config) {
  const Schedule schedule(genesis, plan, epoch);
  if (config.home.value >= genesis.homes.size() || config.skip > 1 || config.leap_second > 1)
    return {Reason::bad_value};
  if (config.epoch <= epoch || time + schedule.leads().config > schedule.start_of(config.epoch))
    return {Reason::too_late};
  if (!config.members.empty() && !is_a_crew(genesis, plan, config.home, config.members))
    return {Reason::bad_crew};

  const auto place = std::ranges::lower_bound(plan.configs, config.epoch, {}, &ConfigureEpoch::epoch);
  if (place != plan.configs.end() && place->epoch == config.epoch) {
    *place = config;
  } else if (plan.configs.size() < max_epoch_configs) {
    plan.configs.insert(place, config);
  } else {
    return {Reason::schedule_full};
  }
  return {};
}

Outcome enrol(Plan& plan, const Genesis& genesis, const Enrolment& enrolment) {
  const std::vector<NodeIdentity> nodes = nodes_of(genesis, plan);
  const auto& [node, addresses] = enrolment;
  const auto reachable = [](const Address& address) {
    return (address.version == 4 || address.version == 6) && address.port != 0;
  };
  if (nodes.size() == max_nodes) return {Reason::nodes_full};
  if (std::ranges::contains(nodes, node.name, &NodeIdentity::name)) return {Reason::name_taken};
  if (!node.name.valid() || !check_newcomer(genesis, nodes, node) || !reachable(addresses.peer) ||
      (addresses.second.known() && !reachable(addresses.second)) ||
      has_client_port(genesis, node.role) != reachable(addresses.orders))
    return {Reason::bad_value};
  plan.enrolled.push_back(enrolment);
  return {.created = static_cast<u32>(nodes.size())};
}

}  // namespace

Leads Leads::of(const Genesis& genesis) {
  const auto scaled = [&](u64 usual_seconds, u64 floor_ms) {
    const u64 length = std::min(genesis.epoch_seconds, usual_epoch_seconds);
    return millis(std::max(usual_seconds * 1000 * length / usual_epoch_seconds, floor_ms));
  };
  return {.config = scaled(3600, 2000),
          .prepare = scaled(60, 1600),
          .go = scaled(10, 1300),
          .deadline = scaled(5, 650),
          .fresh = scaled(3, 1000),
          .ready_period = scaled(1, 100),
          .hold = scaled(900, 1250),
          .reassign = scaled(60, 2000)};
}

const ConfigureEpoch* Schedule::config_of(Epoch epoch) const {
  const auto found = std::ranges::find(plan_.configs, epoch, &ConfigureEpoch::epoch);
  return found == plan_.configs.end() ? nullptr : &*found;
}

Crew Schedule::last_crew(HomeId home) const {
  const auto found = std::ranges::find(plan_.crews, home, &Crew::home);
  if (found != plan_.crews.end()) return *found;
  Crew crew{.home = home};
  for (NodeId number; const NodeIdentity& node : genesis_.nodes) {
    if (node.home == home && can_join_a_crew(node.role)) crew.members.add(number);
    ++number.value;
  }
  return crew;
}

Crew Schedule::crew_for(Epoch epoch, HomeId home) const {
  Crew next = last_crew(home);
  next.version = plan_.version;
  for (const ConfigureEpoch& config : plan_.configs) {
    if (config.epoch > epoch) break;
    if (config.home == home && !config.members.empty()) next.members = config.members;
    if (config.version != 0) next.version = config.version;
  }
  return next;
}

Crew Schedule::fallback_crew(HomeId home) const {
  Crew next = last_crew(home);
  next.version = crew().version;
  return next;
}

Time Schedule::start_of(Epoch epoch) const {
  u64 count = u64{epoch.value} * genesis_.epoch_seconds + plan_.leap_seconds;
  for (const ConfigureEpoch& config : plan_.configs) count += config.epoch <= epoch ? config.leap_second : 0U;
  // An epoch too far off for a time to name never begins.
  return genesis_.epoch_origin + seconds(std::min(count, never.value / 4 / seconds(1).value));
}

Epoch Schedule::first_unskipped(Epoch epoch) const {
  while (config_of(epoch) != nullptr && config_of(epoch)->skip != 0) ++epoch;
  return epoch;
}

Move Schedule::next_move(Time time) const {
  if (plan_.go) return plan_.go->move;
  const Time earliest = time + leads_.deadline;
  const Duration elapsed =
      earliest - (genesis_.epoch_origin + seconds(plan_.leap_seconds + max_epoch_configs));
  const Epoch passed{static_cast<u32>(elapsed.value / seconds(genesis_.epoch_seconds).value)};
  for (Epoch epoch = first_unskipped(std::max(epoch_ + 1, passed));; epoch = first_unskipped(epoch + 1)) {
    const Time start = start_of(epoch);
    const u64 holds = ((earliest - start).value + leads_.hold.value - 1) / leads_.hold.value;
    const Time at = start + leads_.hold * holds;
    if (holds > 0 && at + leads_.hold > start_of(epoch + 1) && start < start_of(epoch + 1)) continue;
    return {.epoch = epoch, .at = at, .crew = crew_for(epoch, home_of(epoch))};
  }
}

HomeId Schedule::home_of(Epoch epoch) const {
  const ConfigureEpoch* config = config_of(epoch);
  return config != nullptr ? config->home : HomeId{static_cast<u8>(epoch.value % genesis_.homes.size())};
}

bool Schedule::is_late(
    const Move& move) const {  // Attempts from before the venue was made are nobody's fault.
  const Time earlier = move.at - leads_.hold;
  return move.at > start_of(first_unskipped(epoch_ + 1)) && earlier > genesis_.time;
}

Duration Schedule::leap_at(Time time) const {
  u64 count = plan_.leap_seconds;
  for (const ConfigureEpoch& config : plan_.configs) {
    // The leap second itself still belongs to the old date.
    if (config.leap_second != 0 && start_of(config.epoch) <= time + seconds(1)) ++count;
  }
  return seconds(count);
}

Plan Schedule::after(const Move& move, u64 first_round) const {
  Plan next = plan_;
  next.crew = move.crew;
  next.first_round = first_round;
  next.began = std::max(next.began, move.at);
  next.go.reset();
  for (const ConfigureEpoch& config : plan_.configs) {
    if (config.epoch > move.epoch) break;
    next.leap_seconds += config.leap_second;
    if (config.version != 0) next.version = config.version;
    if (!config.members.empty()) set_crew(next.crews, {.home = config.home, .members = config.members});
  }
  std::erase_if(next.configs, [&](const ConfigureEpoch& config) { return config.epoch <= move.epoch; });
  return next;
}

std::optional<Outcome> amend(Plan& plan, const Genesis& genesis, Epoch epoch, Time time,
                             const Action& action) {
  const auto* config = std::get_if<ConfigureEpoch>(&action);
  const auto* node = std::get_if<EnrolNode>(&action);
  if (config == nullptr && node == nullptr) return std::nullopt;
  // The next epoch has begun to build on the plan as it stood at the Go.
  if (plan.go) return Outcome{Reason::handoff_under_way};
  return config != nullptr ? configure(plan, genesis, epoch, time, *config)
                           : enrol(plan, genesis, node->enrolment);
}

}  // namespace sunbook
