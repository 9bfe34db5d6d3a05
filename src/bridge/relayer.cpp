#include <spdlog/spdlog.h>
#include "bridge/duty.hpp"
#include "runtime/clock.hpp"

namespace sunbook::bridge {

namespace {

using ethereum::Docket;
using ethereum::Standing;

constexpr u64 proposals_looked_at = 64;  // about an hour's

class Relayer final : public Duty {
 public:
  explicit Relayer(Station& station)
      : station_(station),
        contract_(station.contract),
        sender_(station.rpc, station.config.relayer_keys.front(), station.config.sending) {}

  void turn() override {
    const BridgeStatus status = station_.node().bridge_status();
    if (status.state.escaped != 0) return;
    // A post that has had no try hands its time on to the next, or a long wait would never end.
    if (const Hash last = std::exchange(last_post_, status.state.last_post);
        last != last_post_ && !std::exchange(has_tried_post_, false) && due_.contains(last))
      due_[last_post_] = std::min(due_.at(last), clock_now() + wait_for(status, last_post_));
    std::erase_if(
        due_, [&](const auto& entry) { return !std::ranges::contains(status.state.petitions, entry.first); });
    // A post comes last, since there is always another.
    for (const bool posts : {false, true}) {
      for (const auto& [id, petition] : std::views::zip(status.state.petitions, status.petitions)) {
        if (std::holds_alternative<chain::Post>(petition.instruction) == posts && relay(status, id, petition))
          return;
      }
    }
    override_an_old_veto();
  }

 private:
  // So that five relayers do not all pay for one call. The first differs from one petition to the next.
  [[nodiscard]] Duration wait_for(const BridgeStatus& status, const Hash& id) const {
    const auto& signers = status.state.in_force.keys.signers;
    const auto seat = static_cast<size_t>(
        std::ranges::find_first_of(signers, station_.config.bridge_keys, {}, {}, evm_address) -
        signers.begin());
    return station_.config.poll * 5 * (seat < chain::seats ? (seat + id.front()) % chain::seats : seat);
  }

  // The contract says what is needed: a call that is not, reverts.
  bool tries(const ethereum::Call& call) {
    try {
      sender_.push(call);
      return true;
    } catch (const ethereum::Reverted&) {
      return false;
    }
  }

  bool relay(const BridgeStatus& status, const Hash& id, const chain::Petition& petition) {
    if (petition.signatures.size() < chain::seat_quorum) return false;
    Time& due = due_.try_emplace(id, clock_now() + wait_for(status, id)).first->second;
    if (clock_now() < due) return false;
    has_tried_post_ = has_tried_post_ || id == last_post_;
    const auto* rotation = std::get_if<chain::Rotation>(&petition.instruction);
    if (tries(contract_.carry_out(petition, contract_.keys())) ||
        (rotation != nullptr && tries(contract_.finish(*rotation))))
      return true;
    due = clock_now() + station_.config.poll * 15;
    return false;
  }

  // If one operator vetoes every post and signs none, only four signatures on an old one get through.
  void override_an_old_veto() {
    if (clock_now() < look_at_) return;
    const u64 count = contract_.count(Docket::posts);
    const auto recent =
        contract_.proposals(Docket::posts, count - std::min(count, proposals_looked_at), proposals_looked_at);
    if (std::ranges::contains(recent, Standing::vetoed, &ethereum::Proposal::standing)) {
      if (const auto petition = ripe_for_override(count, recent);
          petition && tries(contract_.carry_out(*petition, contract_.keys())))
        return;
    }
    look_at_ = clock_now() + station_.config.poll * 25;
  }

  // The newest true one, unless one of about its age has been overridden already.
  std::optional<chain::Petition> ripe_for_override(u64 count, std::span<const ethereum::Proposal> recent) {
    const u64 ripe = station_.rpc.block(ethereum::latest).time - contract_.number("OVERRIDE_DELAY()");
    const auto is_early = [&](u64 place) {
      return contract_.proposals(Docket::posts, place, 1).at(0).time <= ripe;
    };
    const auto places = std::views::iota(u64{0}, count);
    const auto end = static_cast<u64>(std::ranges::partition_point(places, is_early) - places.begin());
    const u64 first = end - std::min(end, proposals_looked_at);
    const u64 anchor = contract_.anchor().number;
    for (const ethereum::Proposal& post :
         contract_.proposals(Docket::posts, first, end - first) | std::views::reverse) {
      const auto is_alike = [&](const ethereum::Proposal& other) {
        return other.overrode && other.standing == Standing::open && other.number > anchor &&
               other.number + proposals_looked_at > post.number;
      };
      if (post.number <= anchor || post.standing != Standing::vetoed || std::ranges::any_of(recent, is_alike))
        continue;
      Time unused;
      if (auto petition = station_.node().petition(post.id, unused)) return petition;
    }
    return std::nullopt;
  }

  Station& station_;
  ethereum::Contract& contract_;
  ethereum::Sender sender_;
  std::map<Hash, Time> due_;
  Hash last_post_{};
  bool has_tried_post_ = false;
  Time look_at_;
};

}  // namespace

std::unique_ptr<Duty> make_relayer(Station& station) { return std::make_unique<Relayer>(station); }

}  // namespace sunbook::bridge
