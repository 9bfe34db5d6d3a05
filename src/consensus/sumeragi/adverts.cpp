#include "consensus/sumeragi/adverts.hpp"

namespace sunbook::sumeragi {

void Adverts::follow(const SlotTerms& terms) {
  if (own_ && own_->period == terms.period) return;
  own_ = advert_of(setup_.roster, setup_.parameters, terms);
  is_new_ = true;
}

void Adverts::hear(NodeId from, const Advert& advert) {
  if (advert.period != own_->period) return;
  mismatches_[from.value] = advert == own_ ? 0 : mismatches_[from.value] + 1;
  if (advert != own_) ++setup_.telemetry->counters.membership_mismatch;
}

void Adverts::tick(Time now) {
  if (!is_new_ && now < next_) return;
  const std::span<const NodeId> voters = setup_.roster.voters;
  for (const NodeId voter :
       std::exchange(is_new_, false) ? voters : voters.subspan(++turn_ % voters.size(), 1)) {
    if (voter != setup_.self) host_.send(voter, enclose(*own_));
  }
  next_ = now + setup_.timing.leisure() * 10;
}

}  // namespace sunbook::sumeragi
