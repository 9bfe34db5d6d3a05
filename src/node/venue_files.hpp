// The text of genesis files and key files. The readers throw InputError.
#pragma once

#include <filesystem>

#include "protocol/genesis.hpp"

namespace sunbook {

// Letters, digits, hyphens and underscores, so that it can be a file's name and a TOML key.
std::optional<Name> plain_name(std::string_view text);

class Settings;

// Fills in the role and the home from the keys that begin with `prefix`.
NodeIdentity read_placement(Settings& settings, const std::string& prefix, const Genesis& genesis,
                            NodeIdentity node = {});

std::string genesis_text(const Genesis& genesis);
Genesis read_genesis(const std::filesystem::path& file);

std::string secret_text(const Secret& secret);
// Refuses a file that anyone but its owner can read.
Secret read_secret(const std::filesystem::path& file);

std::string public_keys_text(const NodeIdentity& keys);
// Leaves the name and role empty.
NodeIdentity read_public_keys(const std::filesystem::path& file);

}  // namespace sunbook
