#pragma once

#include "sim/speech.hpp"
#include "sim/world.hpp"

namespace sunbook::sim {

SUNBOOK_ENUM(Fault,
             // The network.
             loss, duplication, reordering, corruption, delay, one_way_partition, partition, lone_sequencer,
             lost_votes, late_finality,
             // Processes.
             pause, kill, power_cut, death_in_a_write, death_in_a_send, sequencer_death, sequencer_pause,
             blackout, quorum_loss, long_absence, stalled_lane,
             // The data tier.
             lost_copies, false_copies, data_node_death,
             // Disks and clocks.
             full_disk, bit_rot, lost_disk, clock_skew, clock_step)

// Inflicts faults. Each is an episode that ends by itself, and episodes may overlap.
class Mischief {
 public:
  using Narrator = std::function<void(std::string_view)>;

  Mischief(World& world, Narrator narrator);

  void begin(Fault fault);
  // Ends every episode, and starts every node but those that are left dead.
  void heal();

  // For good. It takes from the same allowance as a voter that lies or loses its disk.
  void leave_a_voter_dead();
  [[nodiscard]] bool is_dead(const Host& host) const { return dead_.contains(host.id()); }

  using Undo = std::function<void()>;
  // The episodes that a handoff's plot is made of. Each ends after `span`, or when all faults do.
  void for_a_while(Undo undo, Duration span);
  void take_down(Host& host, bool power, Duration span);
  void lose_copies(u32 percent, Duration span);
  void lose_votes(const std::function<bool(const Speech&)>& lost, Duration span);

 private:
  Duration some_time();
  template <class T>
  void change_weather(T Weather::* field, T value);
  void sever(const std::vector<std::pair<Machine, Machine>>& links);
  void split(const std::vector<Machine>& side, bool both_ways);
  void delay_finality();
  void falsify_copies();

  Host& pick(const std::vector<Host*>& hosts) { return *hosts[world_.random.below(hosts.size())]; }
  Host& any_host() { return world_.hosts[world_.random.below(world_.hosts.size())]; }
  Host* pick_victim();
  [[nodiscard]] size_t spare_voters() const;
  void revive(Host& host);
  void pause(Host& host);
  void lose_quorum();
  void kill_sequencer();
  void damage_disk(bool wipe);
  void set_clock(Host& host, Duration most);

  World& world_;
  Narrator narrate_;
  std::map<u64, Undo> episodes_;
  u64 begun_ = 0;
  std::map<const Host*, u32> held_down_;
  std::set<NodeId> dead_;
  std::set<NodeId> victims_;  // voters whose disks may be damaged
};

}  // namespace sunbook::sim
