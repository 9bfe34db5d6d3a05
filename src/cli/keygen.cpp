#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "node/venue_files.hpp"
#include "runtime/files.hpp"

namespace sunbook {
namespace {

struct KeygenFlags {
  std::string file;
  std::string passphrase_file;
  bool encrypt = false;
  bool evm = false;
  bool json = false;
};

void run(const KeygenFlags& options) {
  if (std::filesystem::exists(options.file))
    throw InputError(options.file + " exists, and a key is never overwritten");
  Secret secret = random_secret();
  while (options.evm && !evm_address(secret)) secret = random_secret();
  const std::string text =
      options.encrypt || !options.passphrase_file.empty()
          ? secret_text(seal_secret(secret, read_passphrase(options.file, options.passphrase_file, true),
                                    Hardness::usual))
          : secret_text(secret);
  create_file(options.file, bytes_of(text), Readers::owner);
  if (options.evm) {
    const std::string address = evm_address_text(evm_address(secret).value());
    replace_file(options.file + ".pub", bytes_of(fmt::format("address = \"{}\"\n", address)),
                 Readers::anyone);
    return print_report({{"address", address}}, options.json);
  }
  const NodeIdentity keys = NodeKeys::from(secret).identity({}, Role::voter);
  replace_file(options.file + ".pub", bytes_of(public_keys_text(keys)), Readers::anyone);
  print_report({{"signing_key", to_hex(keys.signing_key)}, {"exchange_key", to_hex(keys.exchange_key)}},
               options.json);
}

}  // namespace

void add_keygen(Arguments program) {
  const auto options = std::make_shared<KeygenFlags>();
  Arguments command =
      program.command("keygen", "Make a key for a node, an admin, an operator or an account's owner",
                      "sunbook keygen --out admin.key");
  command.required("--out", options->file, "The secret's file; its public keys go beside it, in FILE.pub");
  command.flag("--encrypt", options->encrypt,
               "Under a passphrase: typed, or in the file that SUNBOOK_PASSPHRASE_FILE names. A chain's "
               "nodes need this");
  command.text("--passphrase-file", options->passphrase_file, "Encrypt it under this file's first line");
  command.flag("--evm", options->evm, "A secp256k1 key, with an Ethereum address");
  command.flag("--json", options->json, "Print JSON");
  command.on_run([options] { run(*options); });
}

}  // namespace sunbook
