#include "sdk/public_log.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace sunbook {

PublicLog::PublicLog(NodeClient& node) : node_(node) {
  const auto index = node.get("/v1/log");
  if (index.is_null()) throw InputError("the log is served by a chain's nodes, and not by a gateway");
  first = {index.at("first_height").get<u64>()};
  last = {index.at("last_height").get<u64>()};
  for (const u64 height : index.at("snapshots")) {
    if (height + 1 >= first.value) snapshots.push_back({height});
  }
}

Bytes PublicLog::snapshot(Height height) const {
  Bytes whole;
  while (whole.size() <= most_snapshot_bytes(node_.venue().genesis())) {
    const auto part = page<u8>(fmt::format("snapshots?height={}&from={}", height.value, whole.size()));
    if (part.records.empty()) break;
    whole.append_range(part.records);
  }
  return whole;
}

std::vector<Commit> PublicLog::commits(Height from, u64 most) const {
  const auto range = [&](u64 count) { return fmt::format("?from={}&count={}", from.value, count); };
  auto blocks = page<chain::BlocksRecord>("blocks" + range(std::min<u64>(most, 1024))).records;
  const std::string same = range(blocks.size());
  auto joined = join_streams(std::move(blocks), page<chain::OrderRecord>("order" + same).records,
                             page<chain::DataRecord>("data" + same).records);
  if (!joined || joined->empty())
    throw Failure(fmt::format("the node's streams break off at height {}", from.value));
  return std::move(*joined);
}

}  // namespace sunbook
