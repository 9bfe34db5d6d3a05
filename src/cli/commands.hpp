#pragma once

#include "cli/arguments.hpp"

namespace sunbook {

// Where `make run` keeps its devnet.
inline constexpr std::string_view default_devnet = "build/devnet";

void add_admin(Arguments program);
void add_apikey(Arguments program);
void add_archive(Arguments program);
void add_audit(Arguments program);
void add_bench(Arguments program);
void add_bridge(Arguments program);
void add_completion(Arguments program);
void add_devnet(Arguments program);
void add_export(Arguments program);
void add_genesis(Arguments program);
void add_keygen(Arguments program);
void add_match(Arguments program);
void add_node(Arguments program);
void add_ops(Arguments program);
void add_replay(Arguments program);
void add_send(Arguments program);
void add_sim(Arguments program);
void add_stake(Arguments program);
void add_status(Arguments program);
void add_wallet(Arguments program);

// The parts of `admin`, and of `wallet`, that have files of their own.
void add_epoch_commands(Arguments parent);
void add_governance_commands(Arguments parent);
void add_operator_commands(Arguments parent);
void add_custody_commands(Arguments wallet);
void add_claim_command(Arguments wallet);
void add_escape_command(Arguments wallet);
void add_session_commands(Arguments wallet);

}  // namespace sunbook
