// Moving what is too large for a message. The receiver asks for one burst at a time, and so sets the pace.
// From another home it asks for the next before the last has come.
#pragma once

#include <map>

#include "core/assembly.hpp"
#include "core/throttle.hpp"
#include "peer/membership.hpp"

namespace sunbook {

class Download {
 public:
  struct Terms {
    NodeId source;
    Item item;
    u64 most_bytes{};
    Duration patience;  // for the first piece, and between any two
    bool far = false;
  };

  // `request` must differ from those of earlier downloads.
  Download(const Terms& terms, u64 request, Time now)
      : terms_(terms), request_(request), started_(now), heard_(now) {}

  // Ignores a piece of any other download.
  void receive(NodeId from, const Piece& piece, Time now);
  // Until it is done or has failed.
  Time tick(const PeerContext& context, Time now);

  [[nodiscard]] bool done() const { return size_ != 0 && bytes_.prefix().size() == size_; }
  [[nodiscard]] bool failed() const { return failed_; }
  [[nodiscard]] const Terms& terms() const { return terms_; }
  Bytes take() { return bytes_.take(); }

 private:
  static constexpr u16 least_slices = 16;
  static constexpr size_t most_in_flight = size_t{8} << 20U;

  Time ask_ahead(const PeerContext& context, Time now);

  Terms terms_;
  u64 request_;
  Assembly bytes_{2 * (terms_.far ? most_in_flight : max_slice * max_burst_slices)};
  u64 size_ = 0;
  u64 asked_to_ = 0;
  u16 slices_ = 2 * least_slices;
  Time started_;
  Time heard_;
  Time ask_again_;
  Time next_burst_;
  bool failed_ = false;
};

// The other end. It keeps what each peer is downloading, so that every piece comes from the same bytes.
class Uploads {
 public:
  using Blob = std::shared_ptr<const Bytes>;

  explicit Uploads(const PeerContext& context) : context_(context) {}

  // True if the fetch begins a download, for which the caller must `supply` the bytes, now or later.
  bool receive(NodeId from, const Fetch& fetch, Time now);
  // Empty bytes say that this node lacks the item.
  void supply(NodeId to, const Fetch& fetch, Blob blob, Time now);
  void drop_idle(Time now);

 private:
  struct Upload {
    u64 request{};
    Blob blob;  // null while it is being made
    Time used;
  };

  void send_burst(NodeId to, const Fetch& fetch, ByteView blob, Time now);

  const PeerContext& context_;
  std::map<std::pair<NodeId, size_t>, Upload> uploads_;  // by peer and kind of item
  std::map<NodeId, Throttle> throttles_;
};

}  // namespace sunbook
