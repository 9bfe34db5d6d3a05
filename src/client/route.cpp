#include "client/route.hpp"

#include <ranges>
#include "protocol/copies.hpp"
#include "protocol/timing.hpp"

namespace sunbook {

Route::Route(const Secret& secret, Epoch epoch, std::span<const Endpoint> endpoints)
    : secret_(secret), key_(exchange_public_key(secret)), epoch_(epoch) {
  for (const Endpoint& endpoint : endpoints) learn(endpoint, endpoint.seat);
}

void Route::learn(const Endpoint& endpoint, Seat answerable) {
  if (!hears_clients(endpoint.role) || endpoint.seat.value >= chain::seats) return;
  const auto node_of = [](const auto& contact) { return contact.endpoint.node; };
  if (endpoint.role == Role::data ? std::ranges::contains(data_nodes_, endpoint.node, node_of)
                                  : std::ranges::contains(contacts_, endpoint.node, node_of))
    return;
  const Secret shared =
      shared_secret(secret_, endpoint.exchange_key).value_or(secret_);  // which no one else has
  if (endpoint.role == Role::data) {
    data_nodes_.push_back({.endpoint = endpoint, .key = derive_copy_key(shared, key_, endpoint.node)});
  } else {
    contacts_.push_back({.endpoint = endpoint,
                         .shared = shared,
                         .keys = derive_session_keys(shared, key_, epoch_, endpoint.node),
                         .answerable = answerable});
  }
}

const Route::DataContact* Route::data_node(u64 turn, bool chained) const {
  auto near = data_nodes_ | std::views::filter([&](const DataContact& one) {
                const Endpoint& own = contacts_[sequencer].endpoint;
                return one.endpoint.home == own.home && (!chained || one.endpoint.seat != own.seat);
              });
  if (near.empty()) return nullptr;
  return &*std::ranges::next(
      near.begin(), static_cast<std::ptrdiff_t>(turn % static_cast<u64>(std::ranges::distance(near))));
}

std::optional<Route::Arrival> Route::open(ByteView datagram) const {
  if (datagram.size() < sizeof(ResponseHeader)) return std::nullopt;
  const u16 epoch = load<ResponseHeader>(datagram.data()).epoch;
  const bool late = epoch != static_cast<u16>(epoch_.value);
  if (late && (!last_epoch_ || epoch != static_cast<u16>(last_epoch_->value))) return std::nullopt;
  for (size_t step = 0; step < contacts_.size(); ++step) {
    const size_t sender = (sequencer + step) % contacts_.size();
    const Contact& contact = contacts_[sender];
    if (const auto response = Response::open(datagram, (late ? contact.last_keys : contact.keys).response))
      return Arrival{.response = *response, .sender = sender, .late = late};
  }
  return std::nullopt;
}

const Notice* Route::hear(const Response& response, size_t sender, Time now) {
  Reader reader(response.body());
  auto notice = reader.read<Notice>();
  if (!reader.ok() || notice.epoch <= epoch_ || notice.endpoints.empty() ||
      !can_sequence(notice.endpoints.front().role) || notice.endpoints.front().seat.value >= chain::seats)
    return nullptr;
  if (notice_ && notice_->firm != 0 && (notice.firm == 0 || notice.epoch < notice_->epoch)) return nullptr;
  // This clock is believed as far as the notice's own way here allows.
  const Time latest = now + Duration{response.header().record.value};
  const Time at = notice.firm != 0 ? std::clamp(notice.at, latest - far_round_trip, latest) : never;
  const Seat voucher = contacts_[sender].answerable;
  if (at < move_at_) guide_ = voucher;
  move_at_ = std::min(move_at_, at);
  const bool same = notice_ && notice_->epoch == notice.epoch && notice_->firm == notice.firm &&
                    (notice.firm != 0 || notice_->at == notice.at);
  if (same) return nullptr;
  guide_ = voucher;
  for (const Endpoint& endpoint : notice.endpoints) learn(endpoint, voucher);
  return &notice_.emplace(std::move(notice));
}

void Route::return_to(Epoch epoch, NodeId node) {
  notice_.reset();
  last_epoch_.reset();
  move_at_ = never;
  epoch_ = epoch;
  for (size_t i = 0; i < contacts_.size(); ++i) {
    Contact& contact = contacts_[i];
    contact.keys = derive_session_keys(contact.shared, key_, epoch_, contact.endpoint.node);
    contact.serves = true;
    if (contact.endpoint.node == node) sequencer = i;
  }
}

void Route::move() {
  const Notice notice = std::exchange(notice_, std::nullopt).value();
  move_at_ = never;
  last_epoch_ = std::exchange(epoch_, notice.epoch);
  for (Contact& contact : contacts_) {
    contact.last_keys =
        std::exchange(contact.keys, derive_session_keys(contact.shared, key_, epoch_, contact.endpoint.node));
    contact.serves = std::ranges::contains(notice.endpoints, contact.endpoint.node, &Endpoint::node);
  }
  const auto first = std::ranges::find(contacts_, notice.endpoints.front().node,
                                       [](const Contact& one) { return one.endpoint.node; });
  sequencer = static_cast<size_t>(first - contacts_.begin());
}

}  // namespace sunbook
