#pragma once

#include "engine/engine.hpp"

namespace sunbook {

// Sets an engine up without signatures, for a run that is not a venue: one book, and traders who each have
// one session and more funds than they can spend.
class Sandbox {
 public:
  static constexpr BookId book{1};

  // A venue for such an engine.
  static Genesis genesis(u32 orders, u32 sessions);

  // The terms' assets, and their fee account, are filled in here.
  Sandbox(Engine& engine, BookSpec terms);

  // Its account has the same number. Fails when the session table is full.
  std::optional<SessionId> add_trader(const PublicKey& session_key = {}, Duration message_cost = {});

  Time next_stamp() { return stamp_ = stamp_ + Duration{1}; }
  // It may not run until the engine is flushed.
  void send(SessionId session, std::span<const Message> messages);

  [[nodiscard]] bool collecting() const { return engine_.state().book(book).collecting(); }
  // False if there is no reference price.
  bool start_auction(Ticks reference);
  void uncross() { engine_.apply(next_stamp(), Uncross{book}); }
  void roll_date();

 private:
  Engine& engine_;
  std::vector<PacketSeq> numbers_;                                   // by session
  std::vector<std::array<u8, request_size(max_messages)>> packets_;  // that the engine may still need
  Time stamp_{tai_minus_utc.value};
};

}  // namespace sunbook
