// The records of a chain's public log.
#pragma once

#include "protocol/block.hpp"
#include "protocol/chain_actions.hpp"

namespace sunbook::chain {

// What some commits in a row have for one stream. It is empty, and `next` is where it began, at the log's
// end.
template <class Record>
struct Page {
  u64 next{};
  std::vector<Record> records;
};

// These three have a record for each commit, and together are the whole of it.
struct BlocksRecord {
  Decision decision;
  std::optional<Passage> passage;
};

using OrderRecord = std::vector<BlockHeader>;
using DataRecord = std::vector<Bytes>;  // the entries under each of those headers

std::vector<BlocksRecord> blocks_stream(std::span<const Commit> commits);
std::vector<OrderRecord> order_stream(std::span<const Commit> commits);
std::vector<DataRecord> data_stream(std::span<const Commit> commits);
// Nothing if the streams do not fit together. Whether they are true is not checked.
std::optional<std::vector<Commit>> join_streams(std::vector<BlocksRecord> blocks,
                                                std::span<const OrderRecord> order,
                                                std::vector<DataRecord> data);

// These two are what the commits' items say, true or not. A commit's signatures may go on in the next page.
std::vector<Attested<StateCommit>> commits_stream(std::span<const Commit> commits);
std::vector<KeySecret> disclosures_stream(std::span<const Commit> commits);

}  // namespace sunbook::chain
