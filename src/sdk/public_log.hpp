// A chain's public log, as a node serves it. Nothing here is checked.
#pragma once

#include "audit/streams.hpp"
#include "sdk/node_client.hpp"

namespace sunbook {

// Its calls throw Failure.
class PublicLog {
 public:
  explicit PublicLog(NodeClient& node);

  [[nodiscard]] Bytes snapshot(Height height) const;
  // At least one.
  [[nodiscard]] std::vector<Commit> commits(Height from, u64 most) const;

  // `stream` has its query.
  template <class Record>
  [[nodiscard]] chain::Page<Record> page(const std::string& stream) const {
    const auto body = node_.download("/v1/log/" + stream);
    auto found = body ? decode<chain::Page<Record>>(bytes_of(*body)) : std::nullopt;
    if (!found) throw Failure(body ? "the node sent a malformed page" : "the node no longer has " + stream);
    return std::move(*found);
  }

  // As they were when this was made.
  Height first;
  Height last;
  std::vector<Height> snapshots;  // that the log goes on from

 private:
  NodeClient& node_;
};

}  // namespace sunbook
