#include "protocol/venue.hpp"

#include <fmt/format.h>

#include <atomic>
#include <deque>
#include <mutex>

namespace sunbook {

struct Venue::Table {
  struct Known {
    Enrolment enrolment;
    SignatureScheme::Verifier verifier;
  };

  std::array<std::atomic<const Known*>, max_nodes + 1> by_number{};
  std::atomic<size_t> end = 0;
  std::array<std::atomic<bool>, 256> roles{};
  std::mutex mutex;  // for writers
  std::deque<Known> known;
};

Venue::Venue(Genesis genesis, const SignatureScheme& scheme)
    : genesis_(std::move(genesis)),
      id_(derive("sunbook v1 genesis", {encode(genesis_)})),
      scheme_(&scheme),
      table_(std::make_unique<Table>()) {
  for (NodeId number; const NodeIdentity& listed : genesis_.nodes) {
    learn(number, {.node = listed});
    ++number.value;
  }
}

Venue::Venue(Venue&&) noexcept = default;
Venue::~Venue() = default;

void Venue::learn(NodeId number, const Enrolment& enrolment) const {
  const std::scoped_lock lock(table_->mutex);
  if (find(number) == nullptr) {
    table_->by_number[number.value] =
        &table_->known.emplace_back(enrolment, scheme_->verifier_for(enrolment.node.signing_key));
    table_->roles[std::to_underlying(enrolment.node.role)] = true;
    table_->end = std::max<size_t>(table_->end, number.value + 1U);
  } else if (node(number) != enrolment.node) {
    throw Failure(
        fmt::format("the log has enrolled {} as node {}, with another name, role, home, group or key than {}",
                    enrolment.node.name.view(), number.value, "this node's configuration gives"));
  }
}

void Venue::learn(std::span<const Enrolment> enrolled) const {
  for (size_t i = 0; i < enrolled.size(); ++i)
    learn({static_cast<u8>(genesis_.nodes.size() + i)}, enrolled[i]);
}

const Enrolment* Venue::find(NodeId node) const {
  const Table::Known* known = table_->by_number[node.value];
  return known == nullptr ? nullptr : &known->enrolment;
}

bool Venue::has_any(Role role) const { return table_->roles[std::to_underlying(role)]; }

bool Venue::has_data_nodes(HomeId home, GroupId group) const {
  return std::ranges::any_of(all_nodes(), [&](NodeId number) {
    return is_data_node_of(home, number) && node(number).group == group;
  });
}

std::vector<NodeId> Venue::all_nodes() const {
  std::vector<NodeId> found;
  found.reserve(table_->end);
  for (NodeId number; std::cmp_less(number.value, table_->end.load()); ++number.value) {
    if (find(number) != nullptr) found.push_back(number);
  }
  return found;
}

bool Venue::verify_node(NodeId number, const Hash& message, const Signature& signature) const {
  const Table::Known* known = table_->by_number[number.value];
  return known != nullptr && known->verifier(message, signature);
}

}  // namespace sunbook
