// A venue of three homes, and its certificates.
#pragma once

#include "chain.hpp"
#include "epoch/lineage.hpp"

namespace sunbook::test {

inline constexpr HomeId tokyo{0};
inline constexpr HomeId london{1};
inline constexpr HomeId new_york{2};

// Each home has six nodes: its sequencer, four voters and a standby.
inline Genesis three_homes(u32 epoch_seconds = usual_epoch_seconds) {
  Genesis genesis =
      make_venue({.orders = 16, .accounts = 4, .sessions = 4, .history_records = 256}).genesis();
  genesis.epoch_origin = start_time;
  genesis.epoch_seconds = epoch_seconds;
  genesis.homes = {*Name::from("TYO"), *Name::from("LDN"), *Name::from("NYC")};
  for (u8 node = 0; node < 18; ++node) {
    const Role role = node % 6 == 0 ? Role::sequencer : (node % 6 == 5 ? Role::standby : Role::voter);
    genesis.nodes.push_back(keys_of({node}).identity(*Name::from("node" + std::to_string(node)), role,
                                                     {static_cast<u8>(node / 6)}));
  }
  return genesis;
}

inline NodeSet set_of(const Bytes& nodes) {
  NodeSet set;
  for (const u8 node : nodes) set.add({node});
  return set;
}

inline Enrolment newcomer(u8 number, HomeId home, Role role = Role::voter) {
  return {.node = keys_of({number}).identity(*Name::from("new" + std::to_string(number)), role, home),
          .addresses = {.peer = Address::loopback(1),
                        .orders = can_sequence(role) ? Address::loopback(2) : Address{}}};
}

inline Bytes quorum_of(const Roster& roster) {
  Bytes nodes;
  for (const NodeId voter : std::span(roster.voters).first(roster.quorum())) nodes.push_back(voter.value);
  return nodes;
}

template <class Record>
Attested<Record> attested(const Venue& venue, const Bytes& nodes, const Record& record) {
  return {.record = record, .signatures = signatures_of(venue, nodes, record)};
}

inline Go go_with(const Venue& venue, const Move& move, Time time, const Bytes& nodes) {
  Go go{.move = move};
  const Ready ready{.move = move, .time = time, .followed = time};
  for (const auto& [node, signature] : signatures_of(venue, nodes, ready))
    go.readies.push_back({.node = node, .ready = ready, .signature = signature});
  return go;
}

}  // namespace sunbook::test
