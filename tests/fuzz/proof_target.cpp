// What a node that lies can hand a wallet or an auditor.
#include "audit/auditor.hpp"
#include "audit/light_client.hpp"
#include "audit/streams.hpp"
#include "consensus/simplex/messages.hpp"
#include "fuzz/targets.hpp"
#include "support/chain_rig.hpp"

namespace sunbook::test {
namespace {

struct Truth {
  Truth() {
    ChainRig rig;
    const Venue& venue = ChainRig::venue();
    rig.now = rig.now + seconds(1);
    rig.settle();
    leaf = {.certified = {.commit = rig.fast.chain()->latest().value()},
            .leaf = rig.fast.chain()->prove({.id = ChainRig::customer(0).id}).value()};
    const chain::Item one = rig.item(ChainRig::customer(0), encode_action(chain::SetExit{{1}}));
    id = venue.digest(one.body);
    decision.block = {
        .height = {1}, .round = 1, .annex = chain::Annex{.sequencers = {{}}, .items = {one, {}, {}}}};
    const simplex::Vote vote{
        .kind = simplex::VoteKind::finalize, .view = 1, .height = {1}, .block = id_of(venue, decision.block)};
    simplex::Finality finality{.view = 1, .height = {1}};
    for (const Seat seat : chain::all_seats()) {
      const NodeId voter{static_cast<u8>(ChainRig::voter(seat).id)};
      const SigningKey key = ChainRig::key_of(ChainRig::voter(seat));
      leaf.certified.signatures.push_back({voter, venue.sign(key, leaf.certified.commit)});
      finality.signatures.push_back({voter, venue.sign(key, vote)});
    }
    decision.certificate = encode(finality);
    item = chain::prove_item(venue, decision, 0, {});
    invariant(chain::LightClient(venue).check(leaf.leaf.key, leaf) &&
              chain::LightClient(venue).check(id, item));
  }

  chain::CertifiedLeaf leaf;
  Hash id{};
  Decision decision;
  chain::ItemProof item;
};

const Truth& truth() {
  static const Truth one;
  return one;
}

struct Streams {
  chain::Page<chain::BlocksRecord> blocks;
  chain::Page<chain::OrderRecord> order;
  chain::Page<chain::DataRecord> data;
};

using Handed = std::variant<chain::CertifiedLeaf, chain::ItemProof, Streams>;

bool fuzz_proof(ByteView input) {
  const auto handed = decode<Handed>(input);
  if (!handed) return false;
  const Venue& venue = ChainRig::venue();
  std::visit(
      Overloaded{[&](const chain::CertifiedLeaf& proof) {
                   if (chain::LightClient(venue).check(truth().leaf.leaf.key, proof))
                     invariant(proof.leaf.leaf == truth().leaf.leaf.leaf &&
                               encode(proof.certified.commit) == encode(truth().leaf.certified.commit));
                 },
                 [&](const chain::ItemProof& proof) {
                   if (chain::LightClient(venue).check(truth().id, proof))
                     invariant(encode(proof.header) == encode(truth().item.header));
                 },
                 [&](const Streams& pages) {
                   const auto commits =
                       chain::join_streams(pages.blocks.records, pages.order.records, pages.data.records);
                   if (!commits || commits->empty()) return;
                   if (chain::Auditor(venue, {}).take(commits->front()))
                     invariant(encode(commits->front().decision.block) == encode(truth().decision.block));
                 }},
      *handed);
  return true;
}

std::vector<Bytes> proof_seeds() {
  const std::array commits{Commit{.decision = truth().decision}};
  const Streams pages{.blocks = {.records = chain::blocks_stream(commits)},
                      .order = {.records = chain::order_stream(commits)},
                      .data = {.records = chain::data_stream(commits)}};
  return {encode(Handed{truth().leaf}), encode(Handed{truth().item}), encode(Handed{pages})};
}

}  // namespace

const FuzzTarget proof_target{"proof", fuzz_proof, proof_seeds};

}  // namespace sunbook::test
