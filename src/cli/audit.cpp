#include <fmt/format.h>

#include "audit/auditor.hpp"
#include "audit/streams.hpp"
#include "cli/chain_desk.hpp"
#include "cli/terminal.hpp"
#include "sdk/public_log.hpp"

namespace sunbook {
namespace {

using chain::Auditor;
using chain::Page;

struct AuditFlags {
  ChainTarget target;
  u64 height = 0;
  bool from_snapshot = false;
};

template <class Record>
Page<Record> page_in(const Url& url, const HttpResponse& response) {
  auto page = decode<Page<Record>>(bytes_of(body_of(url, response)));
  if (!page) throw Failure(url.text() + " sent a malformed page");
  return std::move(*page);
}

void read_secrets(const PublicLog& log, Height from, chain::ExclusionAudit& exclusions) {
  for (ProgressLine progress("looking for keys at height"); from <= log.last;) {
    const auto page = log.page<chain::KeySecret>(fmt::format("disclosures?from={}", from.value));
    for (const chain::KeySecret& secret : page.records) exclusions.add(secret);
    if (page.next <= std::exchange(from.value, page.next)) return;
    progress.show(from.value, log.last.value);
  }
}

// The current epoch's. A voter lacks its own seat's chains, so each that was named is asked.
void read_links(const ChainDesk& desk, const Url& url, chain::ExclusionAudit& exclusions) {
  for (const Seat seat : chain::all_seats()) {
    for (u64 from = 0;;) {
      const HttpResponse response = desk.call(
          url,
          {.method = "GET", .target = fmt::format("/v1/disclosures?sequencer={}&from={}", seat.value, from)});
      if (response.status == 409) return;
      const auto page = page_in<chain::Disclosure>(url, response);
      for (const chain::Disclosure& link : page.records) exclusions.add(link);
      if (page.next <= std::exchange(from, page.next)) break;
    }
  }
}

void print(const Venue& venue, Auditor& auditor, Height first, bool json) {
  const Auditor::Tally& log = auditor.tally();
  const chain::ExclusionAudit::Tally& packets = auditor.exclusions.tally();
  Json findings = Json::array();
  for (const auto& [kind, height, session, stamp] : auditor.exclusions.findings()) {
    findings.push_back({{"wrong", name_of(kind)},
                        {"height", height.value},
                        {"group", session.group.value},
                        {"session", session.session.value},
                        {"stamp", stamp.value}});
  }
  Json report{{"genesis_id", to_hex(venue.id())},
              {"first_height", first.value},
              {"last_height", auditor.height().value},
              {"blocks", log.blocks},
              {"items", log.items},
              {"state_commits", log.state_commits},
              {"dissents", log.dissents},
              {"state_root", to_hex(auditor.state_root())},
              {"packets_checked", packets.checked},
              {"packets_excluded", packets.excluded},
              {"packets_undisclosed", packets.undisclosed},
              {"packets_unjudged", packets.unjudged},
              {"wrong", packets.wrong}};
  if (json) report["findings"] = findings;
  print_report(report, json);
  if (json || findings.empty()) return;
  fmt::println("");
  print_table(findings, {"wrong", "height", "group", "session", "stamp"});
}

void run(ChainDesk& desk, const AuditFlags& options) {
  // The client's has learned of nodes from the node's word alone.
  const Venue venue(desk.venue().venue().genesis());
  if (const auto fault = find_fault(venue.genesis()))
    throw Failure("the node's genesis is unsound: " + *fault);
  if (!desk.venue().get("/v1/gateway").is_null())
    throw InputError("that is a gateway's address; the log is served by nodes");
  PublicLog source(desk.venue());
  const Height last = options.height == 0 ? source.last : Height{options.height};
  if (last > source.last)
    throw InputError(fmt::format("the node's log ends at height {}", source.last.value));
  std::erase_if(source.snapshots, [&](Height height) { return height > last; });

  Auditor auditor(venue, {.engine = {.hash_seed = random_u64()}});
  if (options.from_snapshot || source.first > Height{1}) {
    if (source.snapshots.empty()) throw Failure("the node has no snapshot to start from");
    const Height height = options.from_snapshot ? source.snapshots.back() : source.snapshots.front();
    if (const auto started = auditor.start_from(source.snapshot(height)); !started)
      throw Failure(fmt::format("the snapshot of height {} is refused: {}", height.value, started.error()));
  }
  const Height first = auditor.height() + 1;
  for (const Url& url : desk.urls()) {
    try {
      read_links(desk, url, auditor.exclusions);
    } catch (const Failure& failure) {
      fmt::println(stderr, "sunbook: going on without some disclosures: {}", failure.what());
    }
  }
  read_secrets(source, first, auditor.exclusions);

  for (ProgressLine progress("height"); auditor.height() < last;
       progress.show(auditor.height().value, last.value)) {
    for (const Commit& commit : source.commits(auditor.height() + 1, last - auditor.height())) {
      const Height height = auditor.height() + 1;
      if (const auto taken = auditor.take(commit); !taken)
        throw Failure(fmt::format("the log is false at height {}: {}", height.value, taken.error()));
    }
  }
  print(venue, auditor, first, options.target.json);
  if (auditor.exclusions.tally().keys_withheld > 0)
    throw Failure("the node has withheld keys that its own log reveals");
  if (auditor.exclusions.tally().wrong > 0)
    throw Failure("the voters have made a wrong exclusion list final");
}

}  // namespace

void add_audit(Arguments program) {
  const auto options = std::make_shared<AuditFlags>();
  Arguments command = add_chain_command(
      program, "audit", "Check a chain's public log, replay it, and check its exclusion lists",
      "sunbook audit --url http://127.0.0.1:8000 --genesis-id ID", Needs::chain, options->target,
      [options](ChainDesk& desk) { run(desk, *options); });
  command.number("--height", options->height, 1, ~u64{0}, "Stop at this height, and not at the log's end");
  command.flag("--from-snapshot", options->from_snapshot,
               "Start at the latest snapshot, and not as early as can be");
}

}  // namespace sunbook
