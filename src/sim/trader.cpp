#include "sim/trader.hpp"

namespace sunbook::sim {

Trader::Trader(Ground& ground, SessionSetup session_setup, HomeId home, GroupId its_group)
    : machine(ground.network.add_machine(home)),
      group(its_group),
      setup(std::move(session_setup)),
      socket(machine, Address::loopback(static_cast<u16>(10'000 + machine)),
             [this, &ground](Packet packet) {
               if (on_send) on_send(packet);
               if (tamper) tamper(packet);
               ground.network.send(std::move(packet));
             }),
      session(setup, outbox, *this),
      ground_(ground),
      alarm_(ground.scheduler, [this] { tick(); }) {
  ground.network.listen(machine, socket.address, [this](const Packet& packet) {
    if (asleep_) return;
    session.receive(packet.bytes, ground_.scheduler.now() + clock_error);
    wake();
  });
  wake();
}

bool Trader::submit(const Message& message) {
  if (!session.submit(message)) return false;
  sent.push_back(message);
  if (!asleep_) wake();
  return true;
}

void Trader::submit_barrier() {
  session.submit_barrier();
  wake();
}

void Trader::wake() {
  asleep_ = false;
  alarm_.set(ground_.scheduler.now() + micros(1));
}

void Trader::tick() {
  if (asleep_) return;
  const Time now = ground_.scheduler.now();
  const Time due = session.tick(now + clock_error);
  if (due != never) alarm_.set(now + std::max(due - (now + clock_error), micros(1)));
  outbox.flush();
}

void Trader::on_executed(RecordSeq number, const Record& record) {
  if (final.contains(number) || (!unfinal.empty() && unfinal.rbegin()->first + 1 != number))
    throw Violation("a client was given an executed record out of order");
  unfinal[number] = record;
}

void Trader::on_final(RecordSeq number, const Record& record) {
  if (unfinal.empty() || unfinal.begin()->first != number || unfinal.begin()->second != record)
    throw Violation("a client was given a final record that is not the next executed one");
  unfinal.erase(number);
  final[number] = record;
  if (after_final) after_final(number, record);
}

void Trader::on_voided(RecordSeq first) {
  if (!unfinal.contains(first)) throw Violation("a record was voided that is final, or was never given");
  voided += std::erase_if(unfinal, [&](const auto& entry) { return entry.first >= first; });
}

void Trader::on_lost(RecordSeq first, RecordSeq next) {
  lost += next - first;
  unfinal.clear();
}

}  // namespace sunbook::sim
