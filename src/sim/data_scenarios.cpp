// The data tier. Whatever becomes of the copies, the crew must end with the sequencer's own bytes.
#include "sim/scenario.hpp"

namespace sunbook::sim {
namespace {

// A run must outlast the time for which a new session's packets go in full.
void with_data_nodes(Shape& shape) {
  shape.data_nodes = 2;
  if (shape.timing.silence < millis(15)) shape.timing = {};
}

}  // namespace

std::vector<Scenario> data_scenarios() {
  using enum Fault;
  using enum Scenario::Promise;
  return {
      {.name = "DATA-calm",
       .about = "Frames refer to the copies that data nodes pass on",
       .promise = undisturbed,
       .adjust = with_data_nodes},
      {.name = "DATA-lost-copies",
       .about = "Copies are lost, or a data node dies, and finality goes on",
       .faults = {lost_copies, data_node_death},
       .promise = undisturbed,
       .adjust = with_data_nodes},
      {.name = "DATA-false-copies",
       .about = "A client's copies differ from its packets",
       .faults = {false_copies},
       .promise = undisturbed,
       .adjust = with_data_nodes},
      {.name = "DATA-failover",
       .about = "The sequencer dies while copies are lost or false",
       .faults = {sequencer_death, lost_copies, false_copies, data_node_death, loss, reordering, kill},
       .adjust = with_data_nodes},
  };
}

}  // namespace sunbook::sim
