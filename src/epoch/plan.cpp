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
  if (config.home.value >= genesis.homes.size() || config.skip > 1 || config.leap_second > 1 ||
      config.protocol > Protocol::npos)
    return {Reason::bad_value};
  if (config.epoch <= epoch || time + schedule.leads().config > schedule.start_of(config.epoch))
    return {Reason::too_late};
  if (!config.members.empty() && !is_a_crew(genesis, plan, config.home, config.members))
    return {Reason::bad_crew};

  const auto is_empty = [](const stake::Constituency& home) { return home.active.winners.empty(); };
  if (config.protocol == Protocol::npos && std::ranges::any_of(plan.electorate->homes, is_empty))
    return {Reason::too_few_candidates};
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

Outcome enrol(Plan& plan, const Venue& venue, const Enrolment& enrolment) {
  const Genesis& genesis = venue.genesis();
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
  if (!has_proven_key(node, venue.scheme())) return {Reason::bad_key};
  plan.enrolled.push_back(enrolment);
  return {.created = static_cast<u32>(nodes.size())};
}

}  // namespace

Plan Plan::first(const Genesis& genesis) {
  Plan plan{.protocol = genesis.protocol, .electorate = stake::found(genesis)};
  const Schedule schedule(genesis, plan, {});
  plan.crew = schedule.elected(schedule.last_crew({}));
  return plan;
}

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
  Crew crew{.home = home, .protocol = plan_.protocol};
  if (found != plan_.crews.end()) {
    crew.members = found->members;
    return crew;
  }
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
    next.protocol = config.protocol.value_or(next.protocol);
  }
  return next;
}

// A chain's five keep their seats, and only weigh what they have won.
Crew Schedule::elected(Crew crew) const {
  if (crew.protocol != Protocol::npos) return crew;
  const stake::Election& election = plan_.electorate->homes[crew.home.value].active;
  NodeSet members;
  std::vector<u64> stakes;
  for (NodeId node; std::cmp_less(node.value, genesis_.nodes.size() + plan_.enrolled.size()); ++node.value) {
    const size_t first = genesis_.nodes.size();
    const bool votes =
        (node.value < first ? genesis_.nodes[node.value] : plan_.enrolled[node.value - first].node).role ==
        Role::voter;
    if (votes && !genesis_.chain ? election.stake_of(node) == 0 : !crew.members.has(node)) continue;
    members.add(node);
    if (votes) stakes.push_back(election.stake_of(node));
  }
  // A seat without stake, such as a new node's, would leave the rest no fault to spare.
  if (stakes.empty() || std::ranges::contains(stakes, 0U)) {
    crew.protocol = Protocol::sumeragi;
  } else {
    crew.members = members;
    crew.stakes = std::move(stakes);
  }
  return crew;
}

Crew Schedule::fallback_crew(HomeId home) const {
  Crew next = last_crew(home);
  next.version = crew().version;
  Crew winners = elected(next);
  if (std::ranges::all_of(winners.members.list(),
                          [&](NodeId node) { return next.members.has(node) || is_proven(node); }))
    return winners;
  next.protocol = Protocol::sumeragi;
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
    return {.epoch = epoch, .at = at, .crew = elected(crew_for(epoch, home_of(epoch)))};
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
    next.protocol = config.protocol.value_or(next.protocol);
    if (config.version != 0) next.version = config.version;
    if (!config.members.empty()) set_crew(next.crews, {.home = config.home, .members = config.members});
  }
  // A reassignment would go on under the ending protocol.
  stake::hand_over(next.electorate, plan_.protocol == Protocol::npos ? plan_.protocol : next.protocol,
                   next.began);
  next.pacing = {.factor_bps = plan_.pacing.factor_bps};
  std::erase_if(next.configs, [&](const ConfigureEpoch& config) { return config.epoch <= move.epoch; });
  return next;
}

std::optional<Outcome> amend(Plan& plan, const Venue& venue, const stake::Place& place,
                             const Action& action) {
  const auto* config = std::get_if<ConfigureEpoch>(&action);
  const auto* node = std::get_if<EnrolNode>(&action);
  const auto* decree = std::get_if<Decree>(&action);
  if (config == nullptr && node == nullptr && decree == nullptr) return std::nullopt;
  // The next epoch has begun to build on the plan as it stood at the Go.
  if (plan.go) return Outcome{Reason::handoff_under_way};
  if (decree != nullptr)
    return Outcome{stake::enact(plan.electorate, nodes_of(venue.genesis(), plan), *decree, place.height)};
  return config != nullptr ? configure(plan, venue.genesis(), place.epoch, place.time, *config)
                           : enrol(plan, venue, node->enrolment);
}

}  // namespace sunbook
