#include "committee_tags.hpp"

#include "client/tagger.hpp"
#include "committee/judge.hpp"
#include "protocol/tesla.hpp"
#include "runtime/clock.hpp"

namespace sunbook::bench {
namespace {

constexpr size_t packets_in_a_block = 1000;
constexpr size_t block_count = 16;  // a voter judges what it has just received, which is still in its cache
constexpr u32 interval = 1;
constexpr chain::KeyId key_id{};

// The last packet of each has a bad tag, which the judge must find.
std::vector<Block> make_blocks(const Flow& flow, std::span<const TagKey> keys, size_t most_messages) {
  std::vector<Block> blocks(block_count);
  Time stamp;
  for (size_t next = 0; Block& block : blocks) {
    for (size_t left = packets_in_a_block; left-- > 0;) {
      const Flow::Packet& packet = flow.packets[next++ % flow.packets.size()];
      const auto messages = flow.of(packet).first(std::min<size_t>(packet.count, most_messages));
      Bytes request(request_size(messages.size()));
      RequestHeader header{.session = packet.session, .number = {next}};
      header.interval = interval;
      u8* tags = write_request(request.data(), header, messages);
      if (left > 0)
        encode_at(tags + sizeof(Tag), siphash(keys[packet.session.value - 1], {request.data(), tags}));
      ++stamp.value;
      std::array<u8, sizeof(chain::RequestBuffer) + 64> entry{};
      block.entries.insert(
          block.entries.end(), entry.data(),
          write_entry(entry.data(), {.stamp = stamp, .kind = EntryKind::packet, .payload = request}));
    }
  }
  return blocks;
}

double time_judge(chain::Judge& judge, std::span<const Block> blocks, u32 passes) {
  std::vector<double> samples;
  while (samples.size() < passes) {
    const Time start = clock_now();
    for (const Block& block : blocks)
      invariant(judge.judge(block, {.key = key_id, .knows_all = true}).value().size() == 1);
    samples.push_back(per(clock_now() - start, blocks.size() * packets_in_a_block));
  }
  return median(samples);
}

}  // namespace

void committee_tags(const Workload& workload, const Settings& settings, Figures& figures) {
  const Venue venue(Genesis{.chain = chain::Founding{}});
  const Secret committee = chain::canonical(hash({encode(settings.seed)}));
  chain::EpochKeys offered;
  offered.of.fill(exchange_public_key(committee));
  chain::Briefing briefing{.secrets = {{.id = key_id, .secret = committee}}};
  std::vector<TagKey> keys;
  for (SessionId session{1}; session.value <= workload.sessions; ++session.value) {
    const Secret secret = hash({encode(session)});
    chain::Tagger tagger(venue.genesis(), secret);
    tagger.learn(offered);
    keys.push_back(tagger.key(key_id, interval));
    briefing.sessions.emplace_back(chain::SessionKey{.session = session}, exchange_public_key(secret));
  }
  chain::Judge judge(venue);
  judge.brief(briefing);

  const u32 passes = std::max(settings.scaled(500), 3U);
  figures.add("chain.tag_check_ns", time_judge(judge, make_blocks(workload.timed, keys, 1), passes));
  figures.add("chain.tag_check_ns.packed",
              time_judge(judge, make_blocks(workload.timed, keys, max_messages), passes));
  figures.add("chain.tag_check.messages_when_packed", static_cast<double>(workload.timed.messages.size()) /
                                                          static_cast<double>(workload.timed.packets.size()));
  figures.add("chain.tag_check.sessions", workload.sessions);
}

}  // namespace sunbook::bench
