#include "bridge/duty.hpp"

namespace sunbook::bridge {

namespace {

class Countersigner final : public Duty {
 public:
  explicit Countersigner(Station& station) : station_(station) {}

  void turn() override {
    const BridgeStatus status = station_.node().bridge_status();
    std::optional<chain::BridgeState> certified;
    for (const chain::Petition& petition : status.petitions) {
      for (const Secret& key : station_.config.bridge_keys) {
        const EvmAddress own = evm_address(key).value();
        if (!status.state.heeds(own) ||
            std::ranges::contains(petition.signatures, own, &chain::KeySignature::key))
          continue;
        // A false signature costs the whole bond, so the node's word is not enough.
        if (!certified)
          certified = decode<chain::BridgeState>(
                          station_.node().certified_leaf({.kind = chain::LeafKind::bridge}).leaf.leaf.value())
                          .value();
        const Hash id = id_of(*station_.config.genesis.chain, petition.instruction);
        if (std::ranges::contains(certified->petitions, id))
          station_.say(status, chain::Countersign{id, evm_sign(key, id)});
      }
    }
  }

 private:
  Station& station_;
};

}  // namespace

std::unique_ptr<Duty> make_signer(Station& station) { return std::make_unique<Countersigner>(station); }

}  // namespace sunbook::bridge
