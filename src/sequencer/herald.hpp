#pragma once

#include <boost/container/static_vector.hpp>

#include "replica/tip.hpp"
#include "sequencer/responder.hpp"

namespace sunbook {

// Tells sessions where the book goes next: when they are first heard, as the time nears, and when the plan
// changes. It also points those that come to the wrong node or epoch to the right one.
class Herald {
 public:
  Herald(const Membership& membership, const EngineState& state, Responder& responder)
      : membership_(membership), state_(state), responder_(responder) {}

  // While leading. It tells a few sessions at a time, and returns when it next has something to do.
  Time tick(const Tip& tip, Time now);
  // The next tick looks at the plan again.
  void reconsider() { review_at_ = {}; }
  void greet(SessionLink& link, Time now) {
    if (link.noticed != number_) tell(link, now);
  }

  // For a packet that has the link's other keys.
  void redirect(SessionLink& link, const Address& from, Epoch epoch, const Crew& crew, Time now);

 private:
  using Body = boost::container::static_vector<u8, max_records * sizeof(Record)>;

  void review(const Tip& tip, Time now);
  void tell(SessionLink& link, Time now);
  Body body_of(Notice notice, const Crew& crew);

  const Membership& membership_;
  const EngineState& state_;
  Responder& responder_;
  Move move_;
  bool firm_ = false;
  size_t stage_ = 0;
  Body body_;
  std::vector<Endpoint> endpoints_{max_sequencing_nodes +
                                   max_data_nodes};  // lent to each notice, so that none allocates
  u32 number_ = 0;
  u32 next_slot_ = 0;
  Time review_at_;
};

}  // namespace sunbook
