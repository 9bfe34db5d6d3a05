#pragma once

#include "client/session.hpp"
#include "sim/host.hpp"

namespace sunbook::sim {

// A machine with a real client, which remembers all that it is told and checks the order of it.
class Trader final : private Listener {
 public:
  Trader(Ground& ground, SessionSetup session_setup, HomeId home = {}, GroupId its_group = first_group);

  // False if the session has no room.
  bool submit(const Message& message);
  void submit_barrier();
  // It neither hears nor sends while it sleeps.
  void sleep() { asleep_ = true; }
  void wake();
  [[nodiscard]] bool asleep() const { return asleep_; }

  const Machine machine;
  const GroupId group;
  const SessionSetup setup;
  Socket socket;
  Outbox outbox{socket};
  Session session;
  std::vector<Message> sent;
  std::map<RecordSeq, Record> unfinal;
  std::map<RecordSeq, Record> final;
  std::vector<Record> queued;  // windows' answers
  std::vector<Notice> notices;
  Duration clock_error;  // it wraps round for a clock that is behind
  u64 voided = 0;
  u64 lost = 0;
  bool doomed = false;  // its session may be busted, or expire
  std::function<void(RecordSeq, const Record&)> after_final;
  std::function<void(const Packet&)> on_send;
  std::function<void(Packet&)> tamper;  // with what it sends

 private:
  void on_executed(RecordSeq number, const Record& record) override;
  void on_final(RecordSeq number, const Record& record) override;
  void on_voided(RecordSeq first) override;
  void on_lost(RecordSeq first, RecordSeq next) override;
  void on_queued(const Record& answer) override { queued.push_back(answer); }
  void on_notice(const Notice& notice) override { notices.push_back(notice); }
  void tick();

  Ground& ground_;
  Alarm alarm_;
  bool asleep_ = false;
};

}  // namespace sunbook::sim
