// A devnet whose nodes a test can stop, damage and start again.
#pragma once

#include "core/random.hpp"
#include "devnet/devnet.hpp"
#include "process/program.hpp"
#include "support/files.hpp"

namespace sunbook::test {

// Small segments and frequent snapshots, so that faults also hit those.
inline constexpr std::string_view busy_storage = "segment_mb = 1\nsnapshot_mb = 1\nkeep_log_mb = 1024\n";
inline constexpr std::string_view pruned_storage = "segment_mb = 1\nsnapshot_mb = 1\nkeep_log_mb = 1\n";

class Cluster : public Program {
 protected:
  using Json = nlohmann::ordered_json;

  void TearDown() override;

  // `storage` is the [storage] table of every node.
  void start(std::string_view storage = busy_storage, const DevnetShape& shape = {});
  // Returns once they have all ended.
  void kill_nodes(const std::vector<NodeId>& victims);
  void restart(NodeId node) { running->restart(node); }

  [[nodiscard]] const NodeConfig& config(NodeId node) const { return configs_[node.value]; }
  [[nodiscard]] std::vector<NodeId> nodes_where(const std::function<bool(const NodeIdentity&)>& test) const;
  [[nodiscard]] std::vector<NodeId> nodes() const {
    return nodes_where([](const NodeIdentity&) { return true; });
  }
  [[nodiscard]] std::vector<NodeId> voters() const {
    return nodes_where([](const NodeIdentity& node) { return node.role == Role::voter; });
  }
  // Those in its data directory with that extension, by name.
  [[nodiscard]] std::vector<std::filesystem::path> files_of(NodeId node, std::string_view extension) const;

  // These wait, and throw if a node ends by itself meanwhile.
  void await(std::string_view what, const std::function<bool()>& condition);
  Json status(NodeId node);
  u64 figure(NodeId node, const char* name) { return status(node).at(name); }
  // The one that leads `group` now.
  NodeId sequencer();
  void await_ready();
  // Until every node has one root at one height, past all that is final now. Returns a status that shows it.
  Json await_one_root();

  // Has `send` trade the next rows of one long script, and calls `fault` once their events are coming.
  void trade(u32 rows, const std::function<void()>& fault = {});
  void expect_the_events_of_match();

  std::optional<Devnet> running;
  Random random{1};
  GroupId group;  // that the calls above are for

 private:
  std::vector<NodeConfig> configs_;
  std::map<GroupId, std::string> scripts_;
  std::map<GroupId, std::string> events_;
  u32 rows_ = 0;
};

}  // namespace sunbook::test
