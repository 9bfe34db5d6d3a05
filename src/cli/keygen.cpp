#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "node/venue_files.hpp"
#include "runtime/files.hpp"

namespace sunbook {

void add_keygen(Arguments program) {
  struct Options {
    std::string file;
    bool json = false;
  };
  const auto options = std::make_shared<Options>();
  Arguments command = program.command("keygen", "Make a key for a node, an admin or an account's owner",
                                      "sunbook keygen --out admin.key");
  command.required("--out", options->file, "The secret's file; its public keys go beside it, in FILE.pub");
  command.flag("--json", options->json, "Print JSON");
  command.on_run([options] {
    if (std::filesystem::exists(options->file))
      throw InputError(options->file + " exists, and a key is never overwritten");
    const Secret secret = random_secret();
    const NodeIdentity keys = NodeKeys::from(secret).identity({}, {});
    create_file(options->file, bytes_of(secret_text(secret)), Readers::owner);
    replace_file(options->file + ".pub", bytes_of(public_keys_text(keys)), Readers::anyone);
    print_report({{"signing_key", to_hex(keys.signing_key)}, {"exchange_key", to_hex(keys.exchange_key)}},
                 options->json);
  });
}

}  // namespace sunbook
