#include "replica/block_rules.hpp"

#include "commitment/entries_root.hpp"
#include "protocol/entry.hpp"

namespace sunbook {
namespace {

bool opens(ByteView entries) {
  const auto first = take_entry(entries);
  return first && control_of<WindowStep>(*first) == WindowStep::open;
}

// A window's entries need no state to be answered, and cannot trade.
bool fits(const Entry& entry, Phase phase, bool first) {
  if (entry.kind == EntryKind::packet) return phase != Phase::window;
  if (entry.kind != EntryKind::control)
    return (entry.kind == EntryKind::queued || entry.kind == EntryKind::halted) == (phase == Phase::window);
  const auto step = control_of<WindowStep>(entry);
  if (phase != Phase::window) return !step || (step == WindowStep::open && first);
  return step == WindowStep::collect || step == WindowStep::halt || control_of<DateRoll>(entry);
}

// The longest run of whole, fitting entries whose stamps rise between the two times, and the last of those.
std::pair<ByteView, Time> ordered_prefix(ByteView entries, Phase phase, Time after, Time before) {
  ByteView rest = entries;
  size_t size = 0;
  for (auto entry = take_entry(rest);
       entry && entry->stamp > after && entry->stamp < before && fits(*entry, phase, size == 0);
       entry = take_entry(rest)) {
    after = entry->stamp;
    size = entries.size() - rest.size();
  }
  return {entries.first(size), after};
}

Result<> check_succession(const GroupTip& tip, const Block& block) {
  const BlockHeader& header = block.header;
  if (header.group != tip.group || header.height != tip.block + 1 || header.previous != tip.header)
    return refuse("a block's header does not match its place");
  ByteView entries = block.entries;
  const auto first = take_entry(entries);
  if ((first ? first->stamp : header.time) <= tip.time) return refuse("a block's time is too early");

  if (tip.phase == Phase::sealed) return refuse("a block follows a seal");
  if (header.progress.has_value() != tip.settled.has_value() ||
      (header.progress && header.progress->settles == 0 && header.progress->settled != tip.settled))
    return refuse("a block claims to have settled what it has not");
  if (header.phase == Phase::window) {
    if (tip.phase != Phase::window || header.window_size != tip.window_size + encoded_size(block) ||
        header.window_size > max_window_size)
      return refuse("a window's block is out of place, or one too many");
  } else if (header.window_size != 0 || opens(block.entries) != (tip.phase == Phase::window)) {
    return refuse("a window must end with one opening");
  }
  return {};
}

}  // namespace

Result<> check_entries(const Block& block) {
  const auto& [header, entries] = block;
  if (entries.size() > max_block_size) return refuse("a block is too large");
  const auto [ordered, last_stamp] = ordered_prefix(entries, header.phase, {}, never);
  if (ordered.size() != entries.size() || header.phase > Phase::window)
    return refuse("a block's entries are malformed or out of order");
  if (header.time < last_stamp) return refuse("a block's time is too early");
  if (header.size != entries.size() || header.entries_root != entries_root(entries) ||
      (header.progress && header.progress != progress_of(entries, header.progress->settled)))
    return refuse("a block's header does not match its entries");
  return {};
}

Result<> check_order(const GroupTip& tip, const Block& block) {
  if (block.header.epoch != tip.epoch || block.header.tenure != tip.term.tenure)
    return refuse("a block's header does not match its place");
  return check_succession(tip, block);
}

Result<> check_boundary(const GroupTip& tip, const BlockHeader& header) {
  const bool keeps = header.phase == Phase::sealed ? tip.seal_time != never && header.time == tip.seal_time
                                                   : header.time < tip.seal_time;
  if (!keeps) return refuse("a block does not keep to the epoch's boundary");
  return {};
}

Result<> check_link(const GroupTip& tip, const Block& block) {
  return check_order(tip, block).and_then([&] { return check_boundary(tip, block.header); });
}

Result<> check_chain(const Venue& venue, const GroupTip& tip, const ConsensusBlock& decided,
                     std::span<const BlockPtr> chain) {
  GroupTip running = tip;
  size_t size = sizeof(u32);
  for (const BlockPtr& block : chain) {
    if (auto checked = check_link(running, *block); !checked) return checked;
    running.advance(venue, block->header);
    size += encoded_size(block);
  }
  const BlockRange* range = find_group(decided.ranges, tip.group);
  if (running.header != (range == nullptr ? tip.header : venue.digest(range->last.header)))
    return refuse("the blocks are not those that were decided");
  if (size > max_range_size) return refuse("the blocks are too large for one commit");
  return {};
}

Result<GroupTip> follow_window(const Venue& venue, GroupTip start, std::span<const BlockPtr> blocks) {
  for (const BlockPtr& block : blocks) {
    if (block->header.phase != Phase::window) return refuse("a window holds a block of another phase");
    const auto checked = check_entries(*block).and_then([&] { return check_succession(start, *block); });
    if (!checked) return refuse(checked.error());
    start.advance(venue, block->header);
  }
  return start;
}

std::optional<Block> cut_block(const GroupTip& tip, ByteView bytes) {
  const Phase phase = tip.phase == Phase::window && !opens(bytes) ? Phase::window : Phase::trading;
  const auto [entries, last_stamp] = ordered_prefix(bytes, phase, tip.time, tip.seal_time);
  if (entries.empty()) return std::nullopt;
  Block block{.header = tip.next_header(entries, last_stamp, phase),
              .entries = {entries.begin(), entries.end()}};
  return check_succession(tip, block) ? std::optional(std::move(block)) : std::nullopt;
}

Block forced_seal(const GroupTip& tip) {
  return {.header = tip.next_header({}, tip.seal_time, Phase::sealed)};
}

Bytes bare_opening(Time stamp) {
  const Bytes payload = encode(Control{WindowStep::open});
  Bytes entries(entry_header_size + payload.size());
  write_entry(entries.data(), {.stamp = stamp, .kind = EntryKind::control, .payload = payload});
  return entries;
}

Block forced_opening(const GroupTip& tip) {
  const Time time = tip.time + Duration{1};
  const Bytes entries = bare_opening(time);
  return {.header = tip.next_header(entries, time, Phase::trading), .entries = entries};
}

}  // namespace sunbook
