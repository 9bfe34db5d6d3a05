#pragma once

#include "sim/mischief.hpp"
#include "sim/traffic.hpp"
#include "sim/traitor.hpp"

namespace sunbook::sim {

// The words that a handoff's plot is written in. Whatever waits runs the world meanwhile, and whatever
// expects throws Violation.
class Director {
 public:
  // Of the first handoff, if all goes by the schedule.
  static constexpr HomeId old_home{0};
  static constexpr HomeId new_home{1};
  static constexpr HomeId third_home{2};
  static constexpr Duration for_good = seconds(3600);  // until the plot ends

  Director(World& the_world, Mischief& the_mischief, Traffic& the_traffic, Inspector& the_inspector);

  // Time and chance.
  void wait(Duration span) { world.scheduler.run_for(span); }
  void wait_until(Time time) { wait(time - world.scheduler.now()); }
  Duration up_to(Duration most) { return {world.random.below(most.value)}; }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[world.random.below(choices.size())];
  }
  [[nodiscard]] Duration silence() const { return world.shape.timing.silence; }
  [[nodiscard]] Duration wan(HomeId from, HomeId to) const {
    return world.network.wan.one_way[from.value][to.value];
  }

  // Nodes.
  Host& sequencer(HomeId home, GroupId group = first_group) { return host_of(home, Role::sequencer, group); }
  Host& standby(HomeId home, GroupId group = first_group) { return host_of(home, Role::standby, group); }
  // In a random order.
  std::vector<Host*> hosts(HomeId home, std::optional<Role> role = {});
  void kill(Host& host, Duration span = for_good) {
    mischief.take_down(host, world.random.percent(50), span);
  }
  void betray(Host& host, Treason treason) { traitors_.push_back(corrupt(world, host, treason)); }
  void enlist(std::unique_ptr<Traitor> traitor) { traitors_.push_back(std::move(traitor)); }
  void set_clocks(HomeId home, Duration error);

  // Both ways, on one path or on both.
  void cut(HomeId a, HomeId b, Duration span = for_good, std::optional<size_t> path = {});
  void isolate(HomeId home, Duration span = for_good);

  // Trading grows dense around that time.
  void rush_at(Time time, Duration pace = millis(2));
  void expect_final(const Action& action);
  // As `sunbook admin reassign` does. False if it is refused. `reaches` is asked before each call.
  bool reassign(Epoch abandoned, HomeId home, const std::function<bool(const Host&)>& reaches = {});

  // Returns once the new home's nodes have the Go too.
  void await_go();
  void await_seal();
  void await_opening(Epoch epoch, HomeId home);
  // Of the first handoff: from the boundary to the new home's first ordinary response, less the WAN.
  void expect_window_within(Duration extra);
  // Waits past the boundary, and sees that the old home trades on and has told its clients.
  void expect_hold();
  static void expect(bool holds, std::string_view what);

  [[nodiscard]] const Oracle& oracle() const { return inspector.oracle(); }

  World& world;
  Mischief& mischief;
  Traffic& traffic;
  Inspector& inspector;
  const Time boundary;  // the first
  u64 flagged = 0;

 private:
  Host& host_of(HomeId home, Role role, GroupId group);

  std::vector<std::unique_ptr<Traitor>> traitors_;
};

}  // namespace sunbook::sim
