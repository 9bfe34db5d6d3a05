#include "bridge/config.hpp"

#include <set>
#include "node/settings.hpp"
#include "node/venue_files.hpp"

namespace sunbook::bridge {

Config read_config(const std::filesystem::path& file) {
  Settings settings(file);
  Config config{.genesis = read_genesis(settings.path("genesis", "genesis.toml"))};
  if (!config.genesis.chain) settings.fail("genesis", "must be a chain's");
  const auto read_addresses = [&]<class Place>(const std::string& key, std::vector<Place>& places,
                                               std::string_view form) {
    for (const std::string& text : settings.texts(key)) {
      const auto place = Place::parse(text);
      if (!place) settings.fail(key, form);
      places.push_back(*place);
    }
    if (places.empty()) settings.fail(key, form);
  };
  read_addresses("nodes", config.nodes,
                 R"(must list your own voters' HTTP addresses, such as "http://10.0.0.7:8000")");
  read_addresses("ethereum", config.providers,
                 R"(must list JSON-RPC addresses, such as "http://10.0.0.9:8545" or "https://host/key")");
  config.poll = millis(settings.number("poll_ms", 50, 60'000, 4000));
  config.sending = {.most_gwei = settings.number("most_gwei", 1, 1'000'000, ethereum::usual_most_gwei),
                    .patience = config.poll * 9};

  const std::filesystem::path passphrase =
      settings.has("passphrase_file") ? settings.path("passphrase_file") : "";
  const std::array lists{std::tuple("bridge_key", settings.texts("bridge_key"), &config.bridge_keys),
                         std::tuple("guardian_key", settings.texts("guardian_key"), &config.guardian_keys),
                         std::tuple("relayer_key", settings.texts("relayer_key"), &config.relayer_keys)};
  settings.finish();
  std::set<Secret> all;
  for (const auto& [key, files, secrets] : lists) {
    for (const std::string& name : files) {
      secrets->push_back(read_sealed_secret(settings.beside(name), passphrase, "the bridge"));
      // Two duties with one key would take each other's nonces.
      if (!evm_address(secrets->back()) || !all.insert(secrets->back()).second)
        settings.fail(key, "must name a secp256k1 key that has no other use here");
    }
  }
  if (config.relayer_keys.size() > 1) settings.fail("relayer_key", "must name one key");
  if (all.empty()) settings.fail("bridge_key", "is missing, and so are guardian_key and relayer_key");
  return config;
}

}  // namespace sunbook::bridge
