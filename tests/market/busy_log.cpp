#include "market/busy_log.hpp"

namespace sunbook::test {

BusyLog::BusyLog(u64 seed)
    : world([](Shape& shape) {
        shape.homes = 3;
        shape.epoch_seconds = shortest_epoch_seconds;
        shape.first_boundary = seconds(3);
        shape.storage = {};
      }),
      random_(seed) {
  while (world.traders.size() < 3) world.add_trader();
  world.attach(world.open_session({2}));
  for (u32 step = 0; world.now() < world.shape.start + seconds(9); ++step) {
    world.traders[random_.below(world.traders.size())].submit(any_message());
    world.run_for(micros(random_.below(6000)));
    if (step % 150 == 149) interfere();
  }
  world.settle();
  world.transact({3}, CloseSession{world.traders[1].setup.id});
  world.run_for(seconds(1));
  commits_ = world.stored_log(world.voter);
}

Message BusyLog::any_message() {
  const OrderId id{random_.between(1, 40)};
  const Ticks price{random_.between(9995, 10'005)};
  const Lots lots{random_.between(1, 20)};
  switch (random_.below(10)) {
    case 0: return random_.percent(5) ? Message::cancel_all() : Message::cancel(id);
    case 1: return Message::cancel(id, world.traders[0].setup.id);
    case 2: return Message::replace(id, price, lots);
    case 3: return Message::reduce(id, lots);
    default:
      return Message::new_order(
          World::book, id,
          OrderFlags::of(static_cast<Side>(random_.below(2)),
                         static_cast<TimeInForce>(random_.percent(60) ? 0 : random_.below(5)),
                         random_.percent(10), static_cast<SelfTrade>(random_.below(4))),
          price, lots);
  }
}

// It does not wait, so that orders come while a book is halted or collects.
void BusyLog::interfere() {
  const AccountId account{random_.between(2, 4)};
  const auto post = [&](const Action& first, const Action& second) {
    World::post(world.voter, {world.next_transaction(admin, first), world.next_transaction(admin, second)},
                [](const HttpResponse&) {});
  };
  switch (random_.below(4)) {
    case 0: return post(Freeze{account}, Unfreeze{account});
    case 1: return post(Credit{account, {2}, {77}}, Debit{account, {1}, {5}});
    default: return post(HaltBook{World::book}, ResumeBook{.book = World::book, .collect_ms = 100});
  }
}

void BusyLog::replay(const Tracker::Start& start, const Tracker::Sink& sink, Height first, Height last,
                     const std::function<void(const EngineState&)>& after) const {
  // As if the commits before the first had come in a snapshot.
  struct Late final : Witness {
    Late(Tracker& its_tracker, Height its_first) : tracker(its_tracker), first(its_first) {}
    [[nodiscard]] GroupId group() const override { return first_group; }
    [[nodiscard]] Height height() const override { return tracker.height(); }
    bool begin(const Replica& replica) override {
      return replica.tip().height + 1 >= first && tracker.begin(replica);
    }
    void end(const Replica& replica) override { tracker.end(replica); }
    void see(const Entry& entry, std::span<const Event> events, const std::optional<Outcome>& outcome,
             const EngineState& state) override {
      tracker.see(entry, events, outcome, state);
    }
    Tracker& tracker;
    Height first;
  };
  Tracker tracker(world.venue, first_group, start, sink);
  Late witness(tracker, first);
  Replica replica(world.venue, {.witness = &witness});
  for (const Commit& commit : commits_ | std::views::take(std::min(last.value, commits_.size()))) {
    replica.apply(commit);
    if (after && replica.tip().height >= first) after(replica.of(first_group).state());
  }
}

}  // namespace sunbook::test
