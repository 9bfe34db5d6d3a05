#include "steward/steward.hpp"

#include "chain/verdict.hpp"

namespace sunbook::chain {

namespace {

constexpr size_t epochs_compared = 15;

}  // namespace

Steward::Steward(const Membership& membership, const Timing& timing, DatagramSink& clients)
    : membership_(membership),
      venue_(membership.venue),
      seat_(venue_.node(membership.self).seat),
      patience_(timing.leisure() * 3),
      ring_(venue_, membership.self, membership.keys.exchange, patience_),
      notary_(venue_, membership.self, membership.keys.exchange, clients) {}

void Steward::start(Replica& replica) {
  replica_ = &replica;
  replica.chain()->take_news();
  Briefing& told = briefing();
  told.whole = true;
  told.credentials.clear();
  told.sessions.clear();
  const auto tell = [&](const Signer& signer) {
    told.credentials.emplace_back(signer, state().credential(signer));
  };
  for (const AccountId account : state().accounts.rows() | std::views::keys) tell(Signer::of(account));
  for (u32 node = 0; node < state().nodes.size(); ++node) tell({.kind = SignerKind::node, .id = node});
  for (u32 owner = 0; owner < state().operators.size(); ++owner) tell(Signer::bridge_of(owner));
  for (const auto& [slot, session] : state().slots.rows()) {
    told.sessions.emplace_back(SessionKey{slot.group, session},
                               state().sessions.find({slot.group, session})->terms.key);
    for (const SignerKind kind : {SignerKind::session, SignerKind::forced})
      tell({.kind = kind, .group = slot.group, .id = session.value});
  }
  for (const AnchorKey& key : state().anchorings.rows() | std::views::keys) chains_.add(key);
  has_news_ = true;
  brief();
}

void Steward::apply(const Commit& commit) {
  const ConsensusBlock& decided = commit.decision.block;
  replica_->apply(commit, [&](const Block& block, std::span<const HoldRow> trades, const Machine& machine) {
    if (decided.annex->sequencers[block.header.group.value] != seat_ &&
        venue_.node(membership_.self).home ==
            (commit.passage ? commit.passage->destination().home : tip().crew(venue_).home))
      meter_.see(decided, block, trades, machine);
  });
  has_news_ = has_news_ || !decided.annex->items.empty() || commit.passage ||
              (replica_->chain()->latest() && replica_->chain()->latest()->height == decided.height);
}

void Steward::take(Findings findings) {
  meter_.add(findings.stamps);
  has_news_ = has_news_ || !findings.evidence.empty();
  charges_.append_range(std::move(findings.evidence));
}

void Steward::receive(ByteView datagram, const Address& from, Time now) {
  auto item = notary_.receive(*replica_, datagram, from, now);
  const Credentials credentials = [this](const Signer& signer) { return state().credential(signer); };
  if (item && check_item(venue_, state().parameters, credentials, *item) == Reason::ok)
    output_.items.push_back(std::move(*item));
}

Briefing& Steward::briefing() { return output_.briefing ? *output_.briefing : output_.briefing.emplace(); }

void Steward::brief() {
  Briefing& told = briefing();
  briefed_ = told.height = tip().height;
  told.epoch = tip().epoch;
  told.sealed = tip().phase() == Phase::sealed;
  told.parameters = state().parameters;
  told.rota = state().rota();
  told.amendments = state().amendments;
  const News news = replica_->chain()->take_news();
  for (const Signer& signer : news.signers) told.credentials.emplace_back(signer, state().credential(signer));
  for (const SessionKey& key : news.sessions) {
    if (const Session* session = state().sessions.find(key))
      told.sessions.emplace_back(key, session->terms.key);
  }
  for (const AnchorKey& key : news.anchorings) chains_.add(key);
}

Time Steward::tick(bool current, Time now) {
  const bool more = notary_.attest(*replica_, now);
  if (briefed_ != tip().height) brief();
  if (current && (std::exchange(has_news_, false) || now >= review_at_)) review(now);
  if (current && chains_.has_work()) {
    briefing().chains.append_range(chains_.walk(state(), final_interval(venue_, tip(), first_group)));
    has_news_ = has_news_ || !chains_.has_work();
  }
  if (output_.briefing) brief();
  if (!current) return now + patience_ / 16;
  return more || has_news_ || chains_.has_work() ? now : review_at_;
}

void Steward::review(Time now) {
  review_at_ = now + patience_ / 2;
  std::erase_if(offered_, [&](const auto& entry) { return entry.second <= now; });
  const bool in_crew = tip().crew(venue_).members.has(membership_.self);
  KeyRing::Work work = ring_.review(state(),
                                    {.height = tip().height,
                                     .epoch = tip().epoch,
                                     .time = std::max(tip().time(), venue_.genesis().time),
                                     .plan = tip().plan},
                                    in_crew, now);
  if (!work.gained.empty()) {
    briefing().secrets.append_range(work.gained);
    chains_.retry();
  }
  JudgeAnchors verdicts = chains_.verdicts(state());
  forget_fairness();
  if (!state().speakers.has(membership_.self)) return charges_.clear();
  if (membership_.self.value >= state().enrolled) return;
  press_charges(now);

  if (!work.hold.holdings.empty()) offer(work.hold, now);
  if (!work.ask.ids.empty()) offer(work.ask, now);
  if (!work.reveal.secrets.empty()) offer(work.reveal, now);
  if (in_crew && (!verdicts.good.empty() || !verdicts.bad.empty())) offer(verdicts, now);
  if (const auto& next = state().upgrading;
      next && next->upgrade.version <= newest_engine_version && !next->ready.has(membership_.self))
    offer(SignalReady{next->upgrade.version}, now);
  sign_commits(now);
  report_fairness(now);
}

// Nonces go by the clock, so that none need be remembered.
void Steward::offer(const Action& action, Time now) {
  Bytes bytes = encode_action(action);
  const bool is_far = tip().crew(venue_).home != venue_.node(membership_.self).home;
  if (!offered_.try_emplace(hash({bytes}), now + patience_ + (is_far ? far_round_trip : Duration{})).second)
    return;
  nonce_ = std::max({nonce_ + 1, now.value, state().nodes[membership_.self.value].usage.nonce + 1});
  output_.items.push_back(
      sign_item(venue_, membership_.keys.signing,
                {.signer = Signer::of(membership_.self), .nonce = nonce_, .action = std::move(bytes)}));
}

void Steward::sign_commits(Time now) {
  const NodeId self = membership_.self;
  const auto sign = [&](const StateCommit& commit) {
    const EpochRecord* epoch = state().epochs.find(commit.epoch);
    if (epoch != nullptr && epoch->crew.members.has(self))
      offer(CommitVote{.commit = commit, .signature = venue_.sign(membership_.keys.signing, commit)}, now);
  };
  for (const CommitRecord& record :
       state().commits.rows() | std::views::values | std::views::reverse | std::views::take(2)) {
    if (!std::ranges::contains(record.signatures, self, &VoterSignature::voter) &&
        !std::ranges::contains(record.dissents, self, &CommitRecord::Dissent::voter))
      sign(record.commit);
  }
  if (const auto& latest = replica_->chain()->latest(); latest && latest->height == tip().height)
    sign(*latest);
}

// False until the packet's key is safe to show.
bool Steward::complete(WrongExclusion& proof) {
  Disclosure& key = proof.disclosure;
  const EpochRecord* record = state().epochs.find(key.epoch);
  if (key.index != 0 || record == nullptr) return true;
  const u32 length = chain_length(venue_.genesis());
  const u32 needed = std::min(
      length, interval_of(venue_.genesis(), proof.headers.front().phase, record->began, proof.stamp) + 1);
  if (key.epoch > tip().epoch ||
      (key.epoch == tip().epoch && disclosable(final_interval(venue_, tip(), key.group)) < needed))
    return false;
  key = chains_.disclose(state(), {{key.group, key.session}, key.epoch}, key.sequencer, needed).value_or(key);
  return true;
}

void Steward::press_charges(Time now) {
  std::erase_if(charges_, [&](Evidence& evidence) {
    if (auto* proof = std::get_if<WrongExclusion>(&evidence); proof != nullptr && !complete(*proof))
      return false;
    if (const auto charge = weigh(venue_, state(), evidence); !charge)
      return charge.error() != Reason::too_soon;
    if (encoded_size(evidence) + 256 > max_item_size) return true;
    offer(Accuse{evidence}, now);
    return false;
  });
}

Fairness Steward::fairness(const KeyId& of) const {
  std::vector<Fairness> earlier;
  for (const auto& [key, figures] : state().fairness.rows() | std::views::reverse) {
    const EpochRecord* record = state().epochs.find(key.of.epoch);
    if (earlier.size() < epochs_compared && key.reporter == seat_ && key.of.epoch < of.epoch &&
        record != nullptr && record->crew.home == venue_.node(membership_.self).home)
      earlier.push_back(figures);
  }
  return meter_.report(of, earlier);
}

std::vector<Fairness> Steward::fairness() const {
  return {std::from_range,
          meter_.measured() | std::views::transform([&](const KeyId& of) { return fairness(of); })};
}

// Of past epochs that it has reported on, or cannot.
void Steward::forget_fairness() {
  for (const KeyId& of : meter_.measured()) {
    const EpochRecord* record = state().epochs.find(of.epoch);
    if (of.epoch < tip().epoch &&
        (record == nullptr || !record->crew.members.has(membership_.self) ||
         !state().speakers.has(membership_.self) || state().fairness.find({of, seat_}) != nullptr))
      meter_.forget(of);
  }
}

void Steward::report_fairness(Time now) {
  for (const KeyId& of : meter_.measured()) {
    if (of.epoch < tip().epoch) offer(fairness(of), now);
  }
}

std::optional<Disclosure> Steward::disclose(const SessionKey& session, Seat sequencer) {
  const AnchorKey key{session, tip().epoch};
  if (sequencer == seat_) return notary_.disclosed(key, sequencer);
  return chains_.disclose(state(), key, sequencer, disclosable(final_interval(venue_, tip(), session.group)));
}

}  // namespace sunbook::chain
