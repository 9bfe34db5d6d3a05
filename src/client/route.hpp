#pragma once

#include <deque>

#include "protocol/packet.hpp"

namespace sunbook {

// Where a session's packets go, and under which keys: the epoch, its sequencing and data nodes, and the move
// that comes next.
class Route {
 public:
  struct Contact {
    Endpoint endpoint;
    Secret shared{};
    SessionKeys keys{};
    SessionKeys last_keys{};  // of the epoch before
    bool serves = true;       // it may be one of this epoch's
    Seat answerable;          // on a chain: its own, or that of the node on whose word it is known
  };

  struct DataContact {
    Endpoint endpoint;
    TagKey key{};
  };

  struct Arrival {
    Response response;
    size_t sender;
    bool late;  // it is from the epoch before
  };

  // `secret` is the session's.
  Route(const Secret& secret, Epoch epoch, std::span<const Endpoint> endpoints);

  // Nothing unless a known node has tagged it for this epoch or the last.
  [[nodiscard]] std::optional<Arrival> open(ByteView datagram) const;
  // Null unless the response is a notice that says something new.
  const Notice* hear(const Response& response, size_t sender, Time now);
  // When the next epoch begins, by this machine's clock. `never` until that is firm.
  [[nodiscard]] Time move_at() const { return move_at_; }
  void move();
  // Who answers for the last firm notice.
  [[nodiscard]] Seat guide() const { return guide_; }
  // In chain mode, when the voters say that a sequencer has misled it.
  void return_to(Epoch epoch, NodeId node);

  [[nodiscard]] Epoch epoch() const { return epoch_; }
  [[nodiscard]] const std::deque<Contact>& contacts() const { return contacts_; }

  // One in the sequencer's home; null if there is none. Each turn gives the next. On a chain it is another
  // operator's.
  [[nodiscard]] const DataContact* data_node(u64 turn, bool chained = false) const;

  size_t sequencer = 0;  // the contact that runs the tenure, as far as is known

 private:
  void learn(const Endpoint& endpoint, Seat answerable);

  Secret secret_;
  PublicKey key_;
  Epoch epoch_;
  std::optional<Epoch> last_epoch_;
  std::deque<Contact> contacts_;
  std::deque<DataContact> data_nodes_;
  std::optional<Notice> notice_;
  Time move_at_ = never;
  Seat guide_;
};

}  // namespace sunbook
