#include "handoff/window_store.hpp"

namespace sunbook {
namespace {

constexpr FileSeries::Format window_format{
    .extension = "window", .magic = {'S', 'U', 'N', 'B', 'W', 'I', 'N', 0}, .version = 1};

}  // namespace

WindowStore::WindowStore(Disk& disk, const Hash& venue, u64 segment_size, u64 salt_seed)
    : disk_(disk),
      venue_(venue),
      options_{.segment_size = segment_size, .salt_seed = salt_seed, .format = window_format} {}

WindowStore::Saved WindowStore::load(const Hash& anchor) {
  Saved saved{.start = {.anchor = anchor}};
  holds_.reset();
  try {
    LogStore& log = log_.emplace(disk_, venue_, options_);
    if (log.first() != Height{1} || log.end() == Height{1}) return saved;
    const WindowStart start = decode<WindowStart>(log.read({1})).value();
    if (start.anchor != anchor) return saved;
    saved.start = start;
    for (Height height{2}; height < log.end(); ++height)
      saved.commits.push_back(decode<CommitPtr>(log.read(height)).value());
    log.sync();
    holds_.emplace(anchor, start.reassignments.size());
  } catch (const Damage&) {
    // What was read is sound. The peers have the rest, and the next save writes it all again.
    holds_.reset();
  }
  return saved;
}

void WindowStore::save(const WindowStart& start, std::span<const CommitPtr> commits) {
  if (const std::pair wanted{start.anchor, start.reassignments.size()}; holds_ != wanted) {
    FileSeries files(disk_, window_format, venue_);
    for (const Height file : files.heights()) files.remove(file);
    ++options_.salt_seed;
    log_.emplace(disk_, venue_, options_).append(encode(start));
    holds_ = wanted;
  }
  for (const CommitPtr& commit : commits.subspan(log_->end().value - 2)) log_->append(encode(*commit));
  log_->sync();
}

}  // namespace sunbook
