#include "book.hpp"

#include "bare_book.hpp"
#include "book/lookahead.hpp"
#include "runtime/clock.hpp"

namespace sunbook::bench {

BookRun run_book(const Workload& workload, u64 seed) {
  Tally tally;
  BareBook book(workload.capacity(), workload.sessions, seed,
                [&](const Event& event) { tally.count(event.record); });
  const auto play = [&](const Flow& flow) {
    for (size_t first = 0; first < flow.packets.size(); first += receive_batch) {
      const auto batch =
          std::span(flow.packets).subspan(first, std::min(receive_batch, flow.packets.size() - first));
      Lookahead lookahead(book.market());
      for (const Flow::Packet& packet : batch) {
        for (const Message& message : flow.of(packet)) lookahead.add(packet.session, message.id);
      }
      lookahead.fetch_orders();
      lookahead.fetch_neighbours();
      for (const Flow::Packet& packet : batch) book.run(packet.session, flow.of(packet));
    }
  };
  play(workload.setup);
  tally = {};
  const Time start = clock_now();
  play(workload.timed);
  return {.ns_per_message = per(clock_now() - start, workload.timed.messages.size()),
          .tally = tally,
          .resting = book.market().orders().size()};
}

void book(const Settings& settings, Figures& figures) {
  for (const std::string& name : workload_names(settings)) {
    const Workload workload = make_workload(name, settings);
    std::vector<double> times;
    BookRun run;
    for (u32 i = 0; i < workload.runs; ++i) {
      run = run_book(workload, settings.seed + i);
      times.push_back(run.ns_per_message);
    }
    const std::string prefix = "book." + name;
    figures.add(prefix + ".ns_per_msg", median(times));
    figures.add(prefix + ".messages", workload.timed.messages.size());
    figures.add(prefix + ".resting", run.resting);
    run.tally.report(prefix, figures);
  }
}

}  // namespace sunbook::bench
