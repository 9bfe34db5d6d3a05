// Matches two orders in this process, by the venue's own rules.
#include <fmt/format.h>

#include "script/sandbox.hpp"

namespace {

using namespace sunbook;

class Printer final : public EventSink {
 public:
  void consume(std::span<const Event> events, bool /*more*/) override {
    for (const auto& [session, record] : events) {
      if (record.kind == RecordKind::fill)
        fmt::println("{}: {} lots at {}", name_of(record.cause()), record.qty.value, record.price.value);
    }
  }
};

}  // namespace

int main() {
  const Venue venue(Sandbox::genesis(/*orders=*/1024, /*sessions=*/16));
  Printer printer;
  Engine engine(venue, {}, printer);
  Sandbox sandbox(engine, {});
  const auto place = [&](Side side, Ticks price, Lots lots) {
    sandbox.send(
        sandbox.add_trader().value(),
        std::array{Message::new_order(Sandbox::book, OrderId{1}, OrderFlags::of(side), price, lots)});
  };
  place(Side::sell, Ticks{100}, Lots{5});
  place(Side::buy, Ticks{101}, Lots{3});
  engine.flush();
}
