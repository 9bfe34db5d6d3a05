#include "node/venue_files.hpp"

#include <fmt/format.h>

#include <boost/pfr/core_name.hpp>

#include "node/settings.hpp"

namespace sunbook {
namespace {

constexpr u64 key_file_version = 1;

Name read_name(Settings& settings, const std::string& key) {
  const auto name = plain_name(settings.text(key));
  if (!name) settings.fail(key, "must be 1 to 64 letters, digits, hyphens and underscores");
  return *name;
}

std::string key_lines(const NodeIdentity& keys) {
  return fmt::format("signing_key = \"{}\"\nexchange_key = \"{}\"\n", to_hex(keys.signing_key),
                     to_hex(keys.exchange_key));
}

NodeIdentity read_key_lines(Settings& settings, const std::string& prefix) {
  return {.signing_key = settings.key_bytes(prefix + "signing_key"),
          .exchange_key = settings.key_bytes(prefix + "exchange_key")};
}

}  // namespace

std::optional<Name> plain_name(std::string_view text) {
  const auto plain = [](u8 c) { return std::isalnum(c) != 0 || c == '-' || c == '_'; };
  return std::ranges::all_of(text, plain) ? Name::from(text) : std::nullopt;
}

std::string genesis_text(const Genesis& genesis) {
  std::string text = fmt::format(
      "version = {}\nname = \"{}\"\ntime = {}\nadmin_key = \"{}\"\nepoch_origin = {}\nepoch_seconds = "
      "{}\ngroups = {}\n\n[limits]\n",
      genesis.version, genesis.name.view(), genesis.time.value, to_hex(genesis.admin_key),
      genesis.epoch_origin.value, genesis.epoch_seconds, genesis.group_count);
  boost::pfr::for_each_field_with_name(genesis.limits, [&](std::string_view name, u32 value) {
    text += fmt::format("{} = {}\n", name, value);
  });
  for (const Name& home : genesis.homes) text += fmt::format("\n[[homes]]\nname = \"{}\"\n", home.view());
  for (const NodeIdentity& node : genesis.nodes) {
    text += fmt::format("\n[[nodes]]\nname = \"{}\"\nrole = \"{}\"\nhome = \"{}\"\n{}", node.name.view(),
                        name_of(node.role), genesis.name_of(node.home), key_lines(node));
    if (node.group != first_group) text += fmt::format("group = {}\n", node.group.value);
  }
  return text;
}

NodeIdentity read_placement(Settings& settings, const std::string& prefix, const Genesis& genesis,
                            NodeIdentity node) {
  const auto role = enum_named<Role>(settings.text(prefix + "role"));
  if (!role)
    settings.fail(prefix + "role",
                  R"(must be "sequencer", "standby", "voter", "observer", "data" or "gateway")");
  const auto home = genesis.find_home(settings.text(prefix + "home"));
  if (!home) settings.fail(prefix + "home", "must be one of the genesis's homes");
  node.role = *role;
  node.home = *home;
  if (hears_clients(node.role))
    node.group = {static_cast<u16>(settings.number(prefix + "group", 0, genesis.group_count - 1U, 0))};
  return node;
}

Genesis read_genesis(const std::filesystem::path& file) {
  Settings settings(file);
  Genesis genesis{.version = static_cast<u16>(settings.number("version", genesis_version, genesis_version)),
                  .name = read_name(settings, "name"),
                  .time = {settings.number("time", 0, never.value / 2)},
                  .admin_key = settings.key_bytes("admin_key"),
                  .epoch_origin = {settings.number("epoch_origin", 0, never.value / 2)},
                  .epoch_seconds = static_cast<u32>(
                      settings.number("epoch_seconds", shortest_epoch_seconds, longest_epoch_seconds)),
                  .group_count = static_cast<u16>(settings.number("groups", 1, max_groups, 1)),
                  .homes = {read_name(settings, "homes.0.name")}};
  for (size_t i = 1; settings.has(fmt::format("homes.{}.name", i)); ++i)
    genesis.homes.push_back(read_name(settings, fmt::format("homes.{}.name", i)));
  // All are required: a default that changed in a later version would change the venue's id.
  boost::pfr::for_each_field_with_name(genesis.limits, [&](std::string_view name, u32& value) {
    value = static_cast<u32>(settings.number(fmt::format("limits.{}", name), 1, ~u32{0}));
  });
  for (std::string prefix = "nodes.0."; settings.has(prefix + "name");
       prefix = fmt::format("nodes.{}.", genesis.nodes.size())) {
    NodeIdentity node = read_key_lines(settings, prefix);
    node.name = read_name(settings, prefix + "name");
    genesis.nodes.push_back(read_placement(settings, prefix, genesis, node));
  }
  settings.finish();
  if (const auto fault = find_fault(genesis)) throw InputError(fmt::format("{}: {}", file.string(), *fault));
  return genesis;
}

std::string secret_text(const Secret& secret) {
  return fmt::format("version = {}\nsecret = \"{}\"\n", key_file_version, to_hex(secret));
}

Secret read_secret(const std::filesystem::path& file) {
  using std::filesystem::perms;
  Settings settings(file);
  settings.number("version", key_file_version, key_file_version);
  const Secret secret = settings.key_bytes("secret");
  settings.finish();
  if ((std::filesystem::status(file).permissions() & (perms::group_all | perms::others_all)) != perms::none) {
    throw InputError(
        fmt::format("{}: other users can read this key; restrict it with chmod 600", file.string()));
  }
  return secret;
}

std::string public_keys_text(const NodeIdentity& keys) {
  return fmt::format("version = {}\n{}", key_file_version, key_lines(keys));
}

NodeIdentity read_public_keys(const std::filesystem::path& file) {
  Settings settings(file);
  settings.number("version", key_file_version, key_file_version);
  const NodeIdentity keys = read_key_lines(settings, "");
  settings.finish();
  return keys;
}

}  // namespace sunbook
