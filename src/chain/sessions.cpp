// A session's life: opened, confirmed, extended, and closed or busted.
#include "chain/rules.hpp"

namespace sunbook::chain {

namespace {

void tell_of(Step& step, const SessionKey& key) {
  for (const SignerKind kind : {SignerKind::session, SignerKind::forced})
    step.news.signers.insert({.kind = kind, .group = key.group, .id = key.session.value});
}

void set_standing(Step& step, const SessionKey& key, Standing standing) {
  step.state.sessions.edit(key).standing = standing;
  tell_of(step, key);
}

// Null unless it is the signer's account's, and can still be used.
const Session* own_session(const Step& step, const SessionKey& key) {
  const Session* session = step.state.sessions.find(key);
  return session != nullptr && session->account == step.account && session->standing <= Standing::open
             ? session
             : nullptr;
}

// Slots are taken in turn, and an id is never used twice.
std::optional<SessionId> next_session_id(const Step& step, GroupId group) {
  const u32 slots = step.venue.limits().sessions;
  for (u32 turn = 1; turn <= slots; ++turn) {
    const u32 slot = (step.state.groups[group.value].last_slot + turn) & (slots - 1);
    const SessionId* last = step.state.slots.find({group, slot});
    if (last == nullptr) return SessionId{slot == 0 ? slots : slot};
    if (step.state.sessions.find({group, *last})->standing == Standing::ended &&
        last->value <= ~u32{0} - slots)
      return SessionId{last->value + slots};
  }
  return std::nullopt;
}

// Those of epochs that are over are passed by, since an item can be overtaken by a handoff.
Reason check_anchors(const Step& step, std::span<const Anchors> anchors) {
  if (anchors.empty() || anchors.size() > most_anchored_epochs ||
      std::ranges::adjacent_find(anchors, std::greater_equal{}, &Anchors::epoch) != anchors.end())
    return Reason::bad_anchors;
  const auto lacks_keys = [&](const Anchors& one) {
    return one.epoch >= step.at.epoch && !step.state.keys_of(one.epoch);
  };
  return std::ranges::any_of(anchors, lacks_keys) ? Reason::no_committee_key : Reason::ok;
}

void add_anchors(Step& step, const SessionKey& key, std::span<const Anchors> anchors) {
  for (const auto& [epoch, ends] : anchors) {
    if (epoch < step.at.epoch || step.state.anchorings.find({key, epoch}) != nullptr) continue;
    step.state.anchorings.edit({key, epoch}).anchors = ends;
    step.news.anchorings.push_back({key, epoch});
  }
}

// `why` is what its opening is told, if the group has never had it.
void close_session(Step& step, const SessionKey& key, Reason why, const Hash& item = {}) {
  Session& session = step.state.sessions.edit(key);
  if (session.standing == Standing::open) {
    step.direct(key.group, Finish{key.session}, {.item = item});
    return set_standing(step, key, Standing::closing);
  }
  step.funds(session.account).free += step.release_bond(session);
  step.conclude(session.opening, why);
  end_session(step, key);
}

void follow_verdicts(Step& step, const SessionKey& key) {
  const Session& session = *step.state.sessions.find(key);
  const Anchoring* now = step.state.anchorings.find({key, step.at.epoch});
  if (session.standing != Standing::waiting || now == nullptr) return;
  if (now->refuted()) return close_session(step, key, Reason::bad_anchors);
  if (!now->confirmed()) return;
  step.direct(key.group,
              Install{.session = key.session,
                      .account = session.account,
                      .terms = session.terms,
                      .signing_key = session.signing_key,
                      .bound = session.bound,
                      .bond = session.bond},
              {.item = session.opening});
  set_standing(step, key, Standing::open);
}

}  // namespace

Outcome act(Step& step, const Open& open) {
  State& state = step.state;
  const Limits& limits = step.venue.limits();
  if (!step.has_group(open.group) || open.terms.messages_per_second > limits.messages_per_second)
    return {Reason::bad_value};
  if (state.used_keys.find(open.terms.key) != nullptr || !shared_secret(Secret{}, open.terms.key) ||
      evm_owner(open.signing_key))
    return {Reason::bad_key};
  if (const Reason reason = check_anchors(step, open.anchors); reason != Reason::ok) return {reason};
  if (!std::ranges::contains(open.anchors, step.at.epoch, &Anchors::epoch)) return {Reason::bad_anchors};
  if (open.bond < least_bond(state.parameters, limits, open.terms)) return {Reason::bond_too_small};
  if (state.accounts.find(step.account)->sessions >= limits.sessions_per_account)
    return {Reason::too_many_sessions};
  const auto id = next_session_id(step, open.group);
  if (!id) return {Reason::sessions_full};
  if (!step.take(step.account, bond_asset, {open.bond})) return {Reason::insufficient_funds};

  step.funds(step.account).pledged += {open.bond};
  const Moment now{.epoch = step.at.epoch, .height = step.at.height};
  const SessionKey key{open.group, *id};
  const u32 slot = state.groups[open.group.value].last_slot = id->value & (limits.sessions - 1);
  if (const SessionId last = std::exchange(state.slots.edit({open.group, slot}), *id); last != SessionId{})
    state.sessions.edit({open.group, last}).displaced = now;
  state.sessions.edit(key) = {.account = step.account,
                              .terms = open.terms,
                              .signing_key = open.signing_key,
                              .bound = open.bound,
                              .bond = open.bond,
                              .opening = step.item,
                              .opened = now};
  state.used_keys.edit(open.terms.key);
  ++state.accounts.edit(step.account).sessions;
  state.receipts.edit(step.item).under_way = 1;
  add_anchors(step, key, open.anchors);
  step.news.sessions.push_back(key);
  tell_of(step, key);
  return {.created = id->value};
}

Outcome act(Step& step, const Close& close) {
  if (own_session(step, close.of) == nullptr) return {Reason::unknown_session};
  close_session(step, close.of, Reason::unknown_session, step.item);
  return {};
}

Outcome act(Step& step, const Rebind& rebind) {
  const Session* session = own_session(step, rebind.of);
  if (session == nullptr) return {Reason::unknown_session};
  step.state.sessions.edit(rebind.of).bound = rebind.bound;
  if (session->standing == Standing::open)
    step.direct(rebind.of.group, Bind{rebind.of.session, rebind.bound}, {.item = step.item});
  return {};
}

// Another session could give false anchors, and so have this one closed; but it could as well close it.
Outcome act(Step& step, const Extend& extend) {
  if (own_session(step, extend.of) == nullptr) return {Reason::unknown_session};
  if (const Reason reason = check_anchors(step, extend.anchors); reason != Reason::ok) return {reason};
  add_anchors(step, extend.of, extend.anchors);
  return {};
}

Outcome act(Step& step, const Force& force) {
  const SessionKey key{step.signer.group, {step.signer.id}};
  if (step.state.sessions.find(key)->standing != Standing::open) return {Reason::unknown_session};
  step.direct(key.group, ForcedPacket{force.packet}, {.item = step.item});
  return {};
}

Outcome act(Step& step, const JudgeAnchors& verdicts) {
  for (const bool good : {true, false}) {
    for (const AnchorKey& key : good ? verdicts.good : verdicts.bad) {
      const Anchoring* known = step.state.anchorings.find(key);
      if (known == nullptr || known->good.has(step.seat()) || known->bad.has(step.seat())) continue;
      Anchoring& anchoring = step.state.anchorings.edit(key);
      (good ? anchoring.good : anchoring.bad).add(step.seat());
      follow_verdicts(step, key.of);
    }
  }
  return {};
}

// A session that is closing may still have fills to reverse.
void exclude(Step& step, const Exclusion& exclusion) {
  const SessionKey key{exclusion.group, exclusion.session};
  const Session* session = step.state.sessions.find(key);
  if (session == nullptr || (session->standing != Standing::open && session->standing != Standing::closing))
    return;
  Bust bust{.session = key.session,
            .from = exclusion.from,
            .compensation_ppm = step.state.parameters.compensation_ppm};
  for (const auto& [terms, custody] : step.state.assets) {
    Amount units{1};
    for (u8 place = 0; place < terms.decimals; ++place) units = units * 10;
    bust.worths.push_back({.units = units, .bond_units = terms.worth});
  }
  step.direct(key.group, std::move(bust));
  set_standing(step, key, Standing::busted);
}

void expire_sessions(Step& step, Epoch epoch) {
  for (const auto& [slot, id] : step.state.slots.rows()) {
    const SessionKey key{slot.group, id};
    if (step.state.sessions.find(key)->standing > Standing::open) continue;
    const Anchoring* anchoring = step.state.anchorings.find({key, epoch});
    const bool waits = step.state.sessions.find(key)->standing == Standing::waiting;
    if (anchoring == nullptr || (waits ? anchoring->refuted() : !anchoring->confirmed())) {
      close_session(step, key, Reason::bad_anchors);
    } else if (epoch == step.at.epoch) {
      follow_verdicts(step, key);
    }
  }
}

void end_session(Step& step, const SessionKey& key) {
  --step.state.accounts.edit(step.state.sessions.find(key)->account).sessions;
  set_standing(step, key, Standing::ended);
}

void forget_sessions(Step& step, Epoch before) {
  State& state = step.state;
  for (auto row = state.anchorings.rows().begin(); row != state.anchorings.rows().end();) {
    const AnchorKey key = row++->first;
    if (key.epoch < before || state.sessions.find(key.of)->displaced.epoch < before)
      state.anchorings.erase(key);
  }
  for (auto row = state.sessions.rows().begin(); row != state.sessions.rows().end();) {
    const auto& [key, session] = *row++;
    if (session.displaced.epoch < before) state.sessions.erase(key);
  }
}

}  // namespace sunbook::chain
