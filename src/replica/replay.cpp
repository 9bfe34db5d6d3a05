#include "replica/replay.hpp"

#include <boost/container/static_vector.hpp>

#include "engine/packets.hpp"

namespace sunbook {
namespace {

bool admits_a_stranger(const Entry& entry, const Directory& directory) {
  const auto admit = control_of<AdmitAccount>(entry);
  if (!admit) return false;
  const NameRow* account = directory.find(admit->account);
  return account == nullptr || account->owner != admit->owner;
}

}  // namespace

void for_each_batch(ByteView entries, const Directory& directory,
                    const std::function<void(std::span<const Entry>)>& apply) {
  for (ByteView rest = entries; !rest.empty();) {
    boost::container::static_vector<Entry, 32> batch;
    while (!rest.empty() && batch.size() < batch.capacity()) {
      const Entry entry = take_entry(rest).value();
      if (!admits_a_stranger(entry, directory)) batch.push_back(entry);
    }
    apply({batch.data(), batch.size()});
  }
}

void apply_batch(Engine& engine, std::span<const Entry> entries, const ReceiptSink& receipts) {
  if (const auto& markets = engine.state().markets; markets.size() == 1) {  // lanes fetch for themselves
    Lookahead lookahead(markets.front());
    for (const Entry& entry : entries) {
      if (const auto request = Request::parse(entry.payload)) look_ahead(lookahead, *request);
    }
    lookahead.fetch_orders();
    lookahead.fetch_neighbours();
  }
  for (const Entry& entry : entries) {
    if (const auto receipt = engine.apply(entry)) receipts(*receipt);
  }
}

}  // namespace sunbook
