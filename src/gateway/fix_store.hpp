#pragma once

#include <quickfix/MessageStore.h>

#include "history/database.hpp"

namespace sunbook {

// A FIX session's numbers and sent messages, in the desk's database. They are so committed together with the
// orders that its messages placed, and with how much of the log it has been told.
class FixStore final : public FIX::MessageStore, public FIX::MessageStoreFactory {
 public:
  static constexpr u32 messages_kept = 200'000;

  // A new one is told of the log after that height.
  FixStore(Database& database, SessionId session, Height height);
  static std::vector<SessionId> sessions_in(Database& database);

  // At the end of each turn.
  void save();
  void erase();
  // Whether its orders are to be cancelled if it goes away, which it has done if the process is new.
  [[nodiscard]] bool cancels() const { return row_.cancels; }
  void set_cancels(bool cancels) { row_.cancels = cancels; }
  // Whether to report that commit: it is new to the session, or the one that is being reported.
  bool is_news(Height height);

  bool set(int number, const std::string& message) override;
  void get(int first, int last, std::vector<std::string>& messages) const override;
  [[nodiscard]] int getNextSenderMsgSeqNum() const override { return row_.next_out; }
  [[nodiscard]] int getNextTargetMsgSeqNum() const override { return row_.next_in; }
  void setNextSenderMsgSeqNum(int number) override { row_.next_out = number; }
  void setNextTargetMsgSeqNum(int number) override { row_.next_in = number; }
  void incrNextSenderMsgSeqNum() override { row_.next_out = after(row_.next_out); }
  void incrNextTargetMsgSeqNum() override { row_.next_in = after(row_.next_in); }
  [[nodiscard]] FIX::UtcTimeStamp getCreationTime() const override { return FIX::UtcTimeStamp::now(); }
  void reset(const FIX::UtcTimeStamp& now) override;
  void refresh() override {}

  FIX::MessageStore* create(const FIX::UtcTimeStamp& /*now*/, const FIX::SessionID& /*id*/) override {
    return this;
  }
  void destroy(FIX::MessageStore* /*store*/) override {}

 private:
  struct SessionState {
    int next_out = 1;
    int next_in = 1;
    bool cancels = false;
    Height reported;
    bool operator==(const SessionState&) const = default;
  };

  void save_messages();
  // A client can set its own number to the highest.
  static int after(int number) { return number + (number < std::numeric_limits<int>::max() ? 1 : 0); }
  [[nodiscard]] u64 place_of(int number) const {
    return u64{session_.value} << 31U | static_cast<u32>(std::max(number, 0));
  }

  Database& database_;
  SessionId session_;
  SessionState row_;
  std::optional<SessionState> saved_;
  std::optional<Height> reporting_;
  // A turn's messages are one row, under the number of the last.
  std::vector<Bytes> unsaved_;
  int last_unsaved_ = 0;
};

}  // namespace sunbook
