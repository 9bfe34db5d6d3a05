// What each action does, once its item has been checked and has paid. A refusal changes nothing more.
#pragma once

#include "chain/step.hpp"

namespace sunbook::chain {

// In money.cpp.
Outcome act(Step& step, const Allocate& allocate);
Outcome act(Step& step, const Deallocate& deallocate);
Outcome act(Step& step, const MoveFunds& move);
Reason check_amount(const Step& step, AssetId asset, Amount amount);
// A group has obeyed the dispatches up to that height.
void hear_group(Step& step, GroupId group, Height obeyed, std::span<const Remittance> remittances);

// In custody.cpp.
Outcome act(Step& step, const Withdraw& withdraw);
Outcome act(Step& step, const CancelWithdraw& cancel);
Outcome act(Step& step, const SetExit& exit);
Outcome act(Step& step, const Attest& attest);

// In petitions.cpp.
Outcome act(Step& step, const Countersign& countersign);
// It takes the place of an open one of its kind, unless it is a listing. Returns its id.
Hash petition(const Founding& founding, State& state, const Instruction& instruction);
// Once a second: cuts a post if one is due, and asks for the keys of those who have the seats.
void tend_bridge(Step& step);
void forget_posts(State& state, Epoch before);

// In fees.cpp.
EpochRecord::Share& share_of(Step& step, Epoch epoch, u8 owner);
void collect_fees(Step& step);
// At an epoch's opening.
void distribute_fees(Step& step);

// In sessions.cpp.
Outcome act(Step& step, const Open& open);
Outcome act(Step& step, const Close& close);
Outcome act(Step& step, const Rebind& rebind);
Outcome act(Step& step, const Extend& extend);
Outcome act(Step& step, const Force& force);
Outcome act(Step& step, const JudgeAnchors& verdicts);
void exclude(Step& step, const Exclusion& exclusion);
// Those that cannot trade in that epoch.
void expire_sessions(Step& step, Epoch epoch);
void end_session(Step& step, const SessionKey& key);
void forget_sessions(Step& step, Epoch before);

// In keys.cpp.
Outcome act(Step& step, const HoldKeys& hold);
Outcome act(Step& step, const AskKeys& ask);
Outcome act(Step& step, const RevealKeys& reveal);

// In operators.cpp.
Outcome act(Step& step, const PostBond& post);
Outcome act(Step& step, const CertifyNode& certify);
Outcome act(Step& step, const SignalReady& signal);
// False if there is no room for its accounts.
bool add_operator(Step& step, Seat seat, const OperatorEntry& entry, Epoch earliest);
void note_bridge_keys(State& state, u8 owner);
// Someone must be left to sequence, and another to lead.
bool can_spare(const State& state, Seat seat, Epoch epoch);
// Puts it to the schedule, unless it is only to be tried.
Reason pass_decree(Step& step, const Decree& decree, bool enacts);
void jail(Step& step, u8 owner);
// Those voters that serve now or soon, or did in the last epoch.
void name_speakers(Step& step);
// Once a second: seats newcomers, returns bonds, decides on an upgrade, and brings the schedule and the
// speakers into line.
void tend_operators(Step& step);

// In governance.cpp.
Outcome act(Step& step, const Govern& govern);
Reason list_asset(Step& step, const AssetTerms& terms);
Reason list_book(Step& step, BookTerms terms);
void enact_what_is_due(Step& step);

// In slashing.cpp.
Outcome act(Step& step, const Accuse& accuse);
Outcome act(Step& step, const CommitVote& vote);
Outcome act(Step& step, const Fairness& fairness);
// `reporter` is 0 if there is none.
Reason convict(Step& step, const Charge& charge, AccountId reporter);

}  // namespace sunbook::chain
