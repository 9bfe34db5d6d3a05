#include <spdlog/spdlog.h>
#include "bridge/duty.hpp"
#include "runtime/clock.hpp"

namespace sunbook::bridge {

namespace {

using ethereum::Docket;
using ethereum::Proposal;
using ethereum::Standing;

constexpr u64 proposals_in_a_page = 256;
constexpr u64 proposals_at_a_start = 4096;
constexpr size_t ids_in_a_call = 128;
constexpr size_t most_evidence = 64;
// A true one was final before it was proposed. A node whose log is this much later has it, whatever the
// clocks.
constexpr Duration clock_margin = seconds(3);

class Guardian final : public Duty {
 public:
  explicit Guardian(Station& station) : station_(station), contract_(station.contract) {
    for (const Secret& key : station.config.guardian_keys)
      senders_.emplace_back(station.rpc, key, station.config.sending);
  }

  // It reads the latest block, and not the finalized one, to have the whole challenge period.
  void turn() override {
    node_is_down_ = false;
    std::vector<Proposal> doubtful;
    for (Watch& watch : watches_) look(watch, doubtful);
    if (!doubtful.empty() && !contract_.flag("escaped()")) act_on(doubtful);
    press_charges();
    if (const bool paused = contract_.flag("paused()"); std::exchange(is_paused_, paused) != paused)
      spdlog::warn(paused ? "the bridge is paused: it takes no deposits, and pays no claims"
                          : "the pause has ended");
  }

 private:
  enum class Verdict : u8 { unknown, genuine, forged };
  struct Case {
    Time seen;
    Verdict verdict{};
    bool is_charged{};
    bool is_denied{};  // by a node whose log may have stopped short of it
  };
  struct Watch {
    Docket docket;
    std::optional<u64> closed;  // so many can need nothing more
  };

  void look(Watch& watch, std::vector<Proposal>& doubtful) {
    const u64 count = contract_.count(watch.docket);
    u64& closed =
        watch.closed ? *watch.closed : watch.closed.emplace(count - std::min(count, proposals_at_a_start));
    if (closed >= count) return;
    for (u64 skipped = closed; skipped < count; skipped += proposals_in_a_page) {
      for (const Proposal& one : contract_.proposals(watch.docket, skipped, proposals_in_a_page)) {
        if (one.standing != Standing::replaced && judge(watch.docket, one) != Verdict::genuine &&
            one.standing != Standing::killed)
          doubtful.push_back(one);
      }
    }
    // A reorganization can put another in any place that is not finalized.
    try {
      for (const Proposal& one :
           contract_.proposals(watch.docket, closed, proposals_in_a_page, ethereum::finalized)) {
        const auto known = cases_.find(one.id);
        const bool is_over = known != cases_.end() &&
                             (known->second.verdict == Verdict::genuine ||
                              (known->second.verdict == Verdict::forged && one.standing == Standing::killed));
        if (!is_over && one.standing != Standing::replaced) break;
        if (one.standing != Standing::replaced) cases_.erase(known);
        ++closed;
      }
    } catch (const Failure& failure) {
      spdlog::debug("{}", failure.what());
    }
  }

  Verdict judge(Docket docket, const Proposal& one) {
    Case& known = cases_.try_emplace(one.id, Case{.seen = clock_now()}).first->second;
    try {
      if (known.verdict == Verdict::unknown && !node_is_down_) {
        known.verdict = ask_node(docket, one, known.seen);
        known.is_denied = known.verdict == Verdict::unknown;
      }
    } catch (const Failure& failure) {
      node_is_down_ = true;
      spdlog::warn("the guardian cannot look into {}: {}", to_hex(one.id), failure.what());
    }
    if (known.verdict == Verdict::forged && docket == Docket::posts &&
        !std::exchange(known.is_charged, true)) {
      uncharged_.push_back(one);
      if (uncharged_.size() > most_evidence) uncharged_.pop_front();
    }
    return known.verdict;
  }

  Verdict ask_node(Docket docket, const Proposal& one, Time seen) {
    Time log_time;
    if (station_.node().petition(one.id, log_time)) return Verdict::genuine;
    if (log_time < seen + clock_margin) return Verdict::unknown;
    // The chain has forgotten what it had under that number, and so has a later anchor.
    if (docket == Docket::posts && one.number < station_.node().bridge_status().first_post &&
        one.standing == Standing::open && one.time <= station_.rpc.block(ethereum::latest).time)
      return Verdict::genuine;
    spdlog::error("four bridge keys have signed {} {}, which the chain has not asked for: {}",
                  docket == Docket::posts ? "post" : "rotation", one.number, to_hex(one.id));
    return Verdict::forged;
  }

  void act_on(std::span<const Proposal> doubtful) {
    const chain::BridgeKeys keys = contract_.keys();
    const auto sender = std::ranges::find_first_of(senders_, keys.guardians, {}, &ethereum::Sender::address);
    if (sender == senders_.end()) throw Failure("the contract has no such guardian");
    const Seat seat{
        static_cast<u8>(std::ranges::find(keys.guardians, sender->address()) - keys.guardians.begin())};
    const u64 now = station_.rpc.block(ethereum::latest).time;
    const u64 challenge = contract_.number("CHALLENGE_PERIOD()");
    const u64 roster = contract_.number("roster()");
    std::vector<Hash> forged;
    std::vector<Hash> unchecked;
    bool can_be_claimed = false;
    for (const Proposal& one : doubtful) {
      const Case& known = cases_.at(one.id);
      const bool is_open = one.standing == Standing::open;
      // Its last hours are the last chance. What was ever final is on four operators' nodes, so three that
      // answer cannot all lack it.
      const bool is_due = is_open && one.overrode && one.time < now + challenge / 4;
      if (known.verdict == Verdict::forged || (is_due && known.is_denied)) {
        can_be_claimed = can_be_claimed || is_due || (is_open && one.time <= now);
        if (forged.size() < ids_in_a_call && (one.roster != roster || !one.killers.has(seat)))
          forged.push_back(one.id);
      } else if (is_open && one.overrode && one.time > now) {
        // It cannot be vetoed again.
        can_be_claimed = can_be_claimed || is_due;
      } else if (is_open && one.time > now && unchecked.size() < ids_in_a_call &&
                 (clock_now() > known.seen + seconds(challenge) / 4 || one.time - now < challenge / 2)) {
        // A veto only delays, so it is the safe answer without a node.
        unchecked.push_back(one.id);
      }
    }
    const auto tell = [&](std::string_view deed, const Hash& id) {
      if (const std::string line = fmt::format("{} {}", deed, to_hex(id)); std::exchange(told_, line) != line)
        spdlog::error("the guardian {}, which its node does not have", line);
    };
    if (can_be_claimed && !contract_.flag("paused()")) {
      tell("pauses the bridge because of", doubtful.back().id);
      return sender->push(contract_.call("pause()"));
    }
    if (!forged.empty()) tell("votes to kill", forged.back());
    if (forged.empty() && !unchecked.empty()) tell("vetoes", unchecked.back());
    if (!forged.empty()) return sender->push(contract_.vote_to_kill(forged));
    if (!unchecked.empty()) sender->push(contract_.veto(unchecked));
  }

  // One at a turn. Evidence about a post that is not cut yet is good once it is.
  void press_charges() {
    if (!uncharged_.empty()) {
      evidence_.prepend_range(contract_.signatures_on(uncharged_.back()));
      evidence_.resize(std::min(evidence_.size(), most_evidence));
      uncharged_.pop_back();
    }
    if (evidence_.empty() || node_is_down_) return;
    const chain::BadPost proof = evidence_.front();
    evidence_.pop_front();
    try {
      station_.node().offer(chain::Evidence{proof});
    } catch (const Failure& failure) {
      const auto says = [&](Reason reason) {
        return std::string_view(failure.what()).contains(reason_text(reason));
      };
      if (says(Reason::already_done) || says(Reason::too_old) || says(Reason::bad_evidence)) return;
    }
    evidence_.push_back(proof);
  }

  Station& station_;
  ethereum::Contract& contract_;
  std::vector<ethereum::Sender> senders_;
  std::array<Watch, 2> watches_{{{Docket::posts}, {Docket::rotations}}};
  std::map<Hash, Case> cases_;
  std::deque<Proposal> uncharged_;
  std::deque<chain::BadPost> evidence_;
  std::string told_;
  bool node_is_down_ = false;
  bool is_paused_ = false;  // in this turn
};

}  // namespace

std::unique_ptr<Duty> make_guardian(Station& station) { return std::make_unique<Guardian>(station); }

}  // namespace sunbook::bridge
