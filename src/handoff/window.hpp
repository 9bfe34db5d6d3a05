#pragma once

#include "handoff/window_store.hpp"
#include "replication/track.hpp"

namespace sunbook {

// The next epoch, from the Go until its opening is final. Its commits wait here, apart from the log, since
// the log's tail may still be on its way, and since a reassignment could yet give them up.
class Window final : private Ledger {
 public:
  // `log` has the Go.
  Window(const PeerContext& context, const Tip& log, WindowStore& store, WindowStore::Saved saved, u64 seed);

  // Call after each batch of messages, and by the time that it returns.
  Time tick(Time now);
  void save();

  [[nodiscard]] Epoch epoch() const { return track_.tip().epoch; }
  [[nodiscard]] Epoch follows() const { return follows_; }
  [[nodiscard]] Time boundary() const { return boundary_; }
  [[nodiscard]] const Crew& crew() const { return crew_; }
  [[nodiscard]] auto& track(this auto& self) { return self.track_; }
  [[nodiscard]] const WindowStart& start() const { return start_; }
  [[nodiscard]] std::span<const CommitPtr> commits() const { return commits_; }
  // All that are final, those that were carried over included.
  [[nodiscard]] Chain blocks() const;
  // Of the last commit that is on the disk.
  [[nodiscard]] u64 durable_round() const { return durable_round_; }

  [[nodiscard]] bool opened() const { return opening_ != nullptr; }
  // For one that has opened: the log's next commit.
  [[nodiscard]] Commit opening(const Handoff& certificate) const;

  // For a peer that catches up.
  [[nodiscard]] Bytes read(const WindowFrom& item) const;

 private:
  [[nodiscard]] bool has_room() const override { return !opened(); }
  void commit(CommitPtr commit, const Tip& tip, Time now) override;

  WindowStore& store_;
  Epoch follows_;
  Time boundary_;
  WindowStart start_;
  std::vector<CommitPtr> commits_;
  CommitPtr opening_;
  Track track_;
  Crew crew_;
  u64 durable_round_ = 0;
  Time save_at_ = never;
};

}  // namespace sunbook
