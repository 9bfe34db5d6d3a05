// A later version must read what this one left on a disk.
#include "chain.hpp"
#include "consensus/sumeragi/messages.hpp"
#include "hex.hpp"
#include "replica/checkpoint.hpp"
#include "sim/memory_disk.hpp"
#include "storage/journal.hpp"
#include "storage/log_store.hpp"

namespace sunbook::test {
namespace {

const Hash venue_id = filled<Hash>(0xaa);

TEST(FixedBytes, LogFile) {
  sim::MemoryDisk disk;
  LogStore log(disk, venue_id, {});
  log.append(Bytes{7, 8, 9});
  log.sync();
  log.append({});
  const ByteView file = disk.files.at("00000000000000000001.log")->current;
  expect_hex(file.first(76), "53554e424c4f4700 01000000" + repeated("aa", 32) +
                                 "0100000000000000 306321d3eedd726a e3198f1ff8b24151 1ce670e0074dbeae");
  expect_hex(file.subspan(76, 39),
             "0100000000000000 0100000000000000 03000000 677b6d7f9470c8edb5c2ec0aeb747e7a 070809");
  expect_hex(file.subspan(115),
             "0200000000000000 0200000000000000 00000000 8f6499e36a37f22b89afb822748620f9");
}

TEST(FixedBytes, JournalFile) {
  sim::MemoryDisk disk;
  Journal::Recovered recovered;
  Journal journal(disk, venue_id, {.file_size = 1024, .page_size = 512}, recovered);
  journal.keep(5, u16{0x0706});
  journal.note(4, Bytes{8, 9});
  journal.sync();
  const ByteView file = disk.files.at("00000000000000000000.journal")->current;
  expect_hex(file.first(60),
             "53554e42564f5445 01000000" + repeated("aa", 32) + "0000000000000000 f654bae7b01bbcfa");
  expect_hex(file.subspan(60, 72),
             "e3198f1ff8b24151 0100000000000000 918423a95f733862 0000000000000000 0004000000000000 "
             "cd19c392eefeed20a91bdd8617f171ae249edcf0a480860c92f97620b25deee7");
  expect_hex(file.subspan(512, 50),
             "918423a95f733862 0000000000000000 0500000000000000 02000000 01000000 "
             "a7cc9407659c841931605fc1735ec072 0607");
  const ByteView notes = file.subspan(562, 58);
  expect_hex(notes,
             "918423a95f733862 0000000000000000 0400000000000000 0a000000 00000000 "
             "d699c4af01780a29fe50b84720efa9d8 01000000 02000000 0809");
  expect_hex(file.subspan(620), repeated("00", 346) + to_hex(notes));
}

TEST(FixedBytes, JournalNote) {
  const simplex::Vote vote{.epoch = {1},
                           .instance = 2,
                           .kind = simplex::VoteKind::finalize,
                           .view = 3,
                           .height = {4},
                           .block = filled<Hash>(0xbb)};
  expect_hex(encode(simplex::Note{simplex::SignedVote{.vote = vote, .signature = filled<Signature>(0xcc)}}),
             "01 01000000 02 02 0300000000000000 0400000000000000" + repeated("bb", 32) + repeated("cc", 64));
  expect_hex(encode(simplex::Note{simplex::Floor{.any = 5, .finalize = 6}}),
             "03 0500000000000000 0600000000000000");
}

TEST(FixedBytes, CommitWithItsCertificate) {
  const BlockHeader header{.height = {5}};
  const ConsensusBlock block{
      .epoch = {1},
      .height = {2},
      .round = 3,
      .parent = filled<Hash>(0xaa),
      .ranges = {{.first = {4}, .last = {.header = header, .signature = filled<Signature>(0xbb)}}},
      .reports = {{.voter = {6},
                   .report = {.group = {7},
                              .epoch = {19},
                              .tenure = {8},
                              .attempt = 9,
                              .height = {10},
                              .header = filled<Hash>(0xcc)},
                   .signature = filled<Signature>(0xdd)}},
      .failovers = {Failover{.group = {11}, .tenure = {12}, .sequencer = {13}, .run = 14}}};
  const simplex::Finality proof{.view = 15,
                                .height = {20},
                                .descendants = {filled<Hash>(0xee)},
                                .signatures = {{.voter = {16}, .signature = filled<Signature>(0xff)}}};
  const Commit commit{.decision = {.block = block, .certificate = encode(proof)},
                      .blocks = {std::make_shared<Block>(header, Bytes{17, 18})}};

  const std::string place = "01000000 0200000000000000 0300000000000000" + repeated("aa", 32);
  const std::string ranges = "01000000 0400000000000000" + to_hex(encode(header)) + repeated("bb", 64);
  const std::string reports = "01000000 06 0700 13000000 08000000 0900000000000000 0a00000000000000" +
                              repeated("cc", 32) + repeated("dd", 64);
  const std::string failover = "01000000 0b00 0c000000 0d 0e00000000000000";
  const std::string certificate = "7a000000 00 0f00000000000000 1400000000000000 01000000" +
                                  repeated("ee", 32) + "01000000 10" + repeated("ff", 64);
  const std::string blocks = "01000000" + to_hex(encode(header)) + "02000000 1112";
  expect_hex(encode(commit), place + ranges + "00000000" + reports + "00 00" + failover + "00 00" +
                                 certificate + blocks + "00");
}

TEST(FixedBytes, SumeragiCertificateAndNote) {
  const sumeragi::Finality proof{
      .round = 1, .root = filled<Hash>(0xaa), .signers = {{2}}, .signature = filled<VoteSignature>(0xbb)};
  expect_hex(encode(proof), "80 0100000000000000" + repeated("aa", 32) + "00000000 02" + repeated("00", 31) +
                                repeated("bb", 96));
  const sumeragi::Vote vote{.epoch = {1},
                            .instance = 2,
                            .step = sumeragi::Step::commit,
                            .round = 3,
                            .block = filled<Hash>(0xcc),
                            .root = filled<Hash>(0xdd)};
  expect_hex(
      encode(sumeragi::Note{sumeragi::SignedVote{.vote = vote}}),
      "01 01000000 02 01 0300000000000000" + repeated("cc", 32) + repeated("dd", 32) + repeated("00", 96));
}

// Stored signatures are over these.
TEST(FixedBytes, SignedDigests) {
  const Venue venue = venue_with_voters(1);
  const ConsensusBlock block{.height = {1}, .round = 2};
  const Checkpoint checkpoint{.tip = {.height = {1}, .round = 2}, .state_root = {3}, .answers = {4}};
  expect_hex(venue.id(), "0faa3d882f62b69f7d373eb209295fea90dd652f8c95b29bc7f7434ca4e5494e");
  expect_hex(venue.digest(finalize_vote(venue, block)),
             "761cd85e9ee286fb8f7b2f6b5d5ef03fdf7a03342cc76ec11ca8e11eb6ec12f8");
  expect_hex(venue.digest(id_of(venue, checkpoint)),
             "248466401a56d26a0dc2ed90814fad0ad5fa4d67acbc5580aada555ce5520621");
}

}  // namespace
}  // namespace sunbook::test
