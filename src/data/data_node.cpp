#include "data/data_node.hpp"
#include <ranges>

namespace sunbook {
namespace {

// Less than the crew allows, so that they never count this node as a flood.
constexpr Duration output_burst = millis(20);

}  // namespace

void DataNode::hear(News news) {
  for (const SessionRow& row : news.sessions) client_of(row.id) = {.row = row};
  receivers_ = std::move(news.receivers);
}

const TagKey* DataNode::key_of(SessionId session) {
  Client& client = client_of(session);
  if (client.row.id != session || client.row.open == 0) return nullptr;
  // The engine opens no session whose key would fail the exchange.
  if (!std::exchange(client.has_key, true))
    client.key = derive_copy_key(shared_secret(membership_.keys.exchange, client.row.key).value(),
                                 client.row.key, membership_.self);
  return &client.key;
}

void DataNode::receive(std::span<const Datagram> datagrams, Time now) {
  if (!output_.allows(now, output_burst)) {
    counters_.dropped += datagrams.size();
    return;
  }
  jobs_.clear();
  requests_.clear();
  for (const Datagram& datagram : datagrams) {
    const auto request = Request::parse(datagram.bytes);
    const TagKey* key = request ? key_of(request->header().session) : nullptr;
    if (key == nullptr) continue;
    jobs_.push_back({.key = key, .message = request->tagged()});
    requests_.push_back(*request);
  }
  tags_.resize(jobs_.size());
  siphash_many(jobs_, tags_);

  entries_.clear();
  cuts_ = {0};
  u64 passed = 0;
  for (const auto& [request, tag] : std::views::zip(requests_, tags_)) {
    Client& client = client_of(request.header().session);
    if (tag != request.tag() || !client.allowance.may_send(now)) continue;
    client.allowance.charge(client.row, request.count(), now);
    const size_t start = entries_.size();
    entries_.resize(start + entry_header_size + request.bytes().size());
    if (entries_.size() - cuts_.back() > max_slice) cuts_.push_back(start);
    write_entry(&entries_[start], {.stamp = now, .kind = EntryKind::packet, .payload = request.bytes()});
    ++passed;
  }
  counters_.passed += passed;
  counters_.dropped += datagrams.size() - passed;
  if (passed != 0) send(now);
}

void DataNode::send(Time now) {
  cuts_.push_back(entries_.size());
  for (const auto [start, end] : cuts_ | std::views::pairwise)
    output_.charge(now, Copies{ByteView(entries_).subspan(start, end - start)}.cost());
  for (const NodeId receiver : receivers_) {
    for (const auto [start, end] : cuts_ | std::views::pairwise)
      peers_.send_quietly(receiver, Copies{ByteView(entries_).subspan(start, end - start)});
  }
  peers_.flush();
}

}  // namespace sunbook
