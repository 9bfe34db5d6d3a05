// What a program reads from files.
#include <fmt/format.h>

#include <ranges>
#include <sstream>

#include "script/match.hpp"
#include "sim/memory_disk.hpp"
#include "storage/journal.hpp"
#include "storage/log_store.hpp"
#include "targets.hpp"
#include "world.hpp"

namespace sunbook::test {
namespace {

using sim::MemoryDisk;

constexpr LogStore::Options small_segments{.segment_size = 1024};
constexpr auto segment_name = "00000000000000000001.log";

bool fuzz_segment(ByteView input) {
  MemoryDisk disk;
  disk.create(segment_name, input);
  std::optional<LogStore> log;
  try {
    log.emplace(disk, Hash{}, small_segments);
  } catch (const Failure& failure) {
    invariant(std::string_view(failure.what()).starts_with(fmt::format("{}: offset ", segment_name)));
    return false;
  }
  invariant(std::ranges::equal(disk.files.at(segment_name)->current, input));
  // A log that opens keeps every record that it found, and takes another.
  std::vector<Bytes> records;
  for (Height height{1}; height < log->end(); ++height) records.push_back(log->read(height));
  log->append(records.emplace_back(5, 1));
  LogStore reopened(disk, Hash{}, small_segments);
  invariant(reopened.end() == Height{1} + records.size());
  for (size_t i = 0; i < records.size(); ++i) invariant(reopened.read({i + 1}) == records[i]);
  return records.size() > 1;
}

std::vector<Bytes> segment_seeds() {
  MemoryDisk disk;
  LogStore log(disk, Hash{}, small_segments);
  std::vector<Bytes> seeds;
  for (const Bytes& record : world().requests) {
    log.append(record);
    seeds.push_back(disk.files.at(segment_name)->current);
  }
  return seeds;
}

constexpr Journal::Options small_journal{.file_size = 2048, .page_size = 256};
constexpr std::array journal_names{"00000000000000000000.journal", "00000000000000000001.journal"};

// Each part is a file.
bool fuzz_journal(ByteView input) {
  MemoryDisk disk;
  for (const auto& [name, part] : std::views::zip(journal_names, split_parts(input)))
    disk.create(name, part.bytes);
  Journal::Recovered found;
  std::optional<Journal> journal;
  try {
    journal.emplace(disk, Hash{}, small_journal, found);
  } catch (const Failure& failure) {
    // Only a sound header that is not this program's, or not this venue's, may stop a voter.
    const std::string_view why = failure.what();
    invariant(why.contains("format version") || why.contains("another genesis"));
    return false;
  }
  invariant(found.damage.empty() || (found.notes.empty() && found.bulk.empty() && found.forgotten == 0));
  const bool remembered = !found.notes.empty();

  // A journal that opens keeps every note that it found, and takes another.
  journal->note(100, found.notes.emplace_back(5, 1));
  journal->sync();
  Journal::Recovered again;
  journal.emplace(disk, Hash{}, small_journal, again);
  invariant(again.damage.empty() && again.notes == found.notes && again.forgotten == found.forgotten);
  return remembered;
}

std::vector<Bytes> journal_seeds() {
  MemoryDisk disk;
  Journal::Recovered nothing;
  Journal journal(disk, Hash{}, small_journal, nothing);
  std::vector<Bytes> seeds;
  for (u64 round = 1; round <= 12; ++round) {
    if (round % 2 == 0) journal.keep(round, world().requests.front());
    journal.note(round, encode(round));
    journal.sync();
    seeds.push_back(join_parts(
        {{0, disk.files.at(journal_names[0])->current}, {0, disk.files.at(journal_names[1])->current}}));
    journal.release(round - 1);
  }
  return seeds;
}

// The rows that can be read, written again in the plainest form.
std::string cleaned(std::string_view text) {
  constexpr std::array steps{"", "auction", "uncross", "roll"};
  std::string clean = "op,account,id,side,price,qty,tif,post_only,stp\n";
  std::istringstream input{std::string(text)};
  try {
    for (ScriptReader script(input, "fuzz.csv"); const auto row = script.next();) {
      const auto [kind, flags, book, id, price, qty] = row->message;
      invariant(flags.known() && (row->step != Step::message || Name::from(row->account).has_value()));
      const std::string_view op = kind == MessageKind::new_order ? "new" : name_of(kind);
      std::string account;
      for (const char c : row->account) account.append(c == '"' ? 2 : 1, c);
      clean += fmt::format("{},\"{}\",{},{},{},{},{},{},{}\n",
                           row->step == Step::message ? op : steps.at(static_cast<size_t>(row->step)),
                           account, id.value, name_of(flags.side()), price.value, qty.value,
                           name_of(flags.tif()), flags.post_only(), name_of(flags.stp()));
    }
  } catch (const InputError& error) {
    const std::string_view message = error.what();
    invariant(message.starts_with("fuzz.csv: line ") || message.starts_with("fuzz.csv: no header"));
  }
  return clean;
}

void check_events(const std::string& clean) {
  std::istringstream input(clean);
  std::stringstream events;
  ScriptReader script(input, "fuzz.csv");
  EventWriter writer(events);
  try {
    match_script(script, writer);
  } catch (const InputError& error) {
    invariant(std::string_view(error.what()).contains(", column "));
  }
  for (CsvReader csv(events); csv.next_line().value();) {
    invariant(csv.finish_row(',').has_value() && csv.cells().size() == 6);
    invariant(csv.cells()[1].find_first_of("=+-@") != 0);
  }
}

bool fuzz_script(ByteView input) {
  const std::string clean = cleaned(text_of(input));
  invariant(cleaned(clean) == clean);
  // An engine of the size that `match` uses takes far longer to set up than a script takes to read.
  if (hash({input})[0] < 8) check_events(clean);
  return std::ranges::count(clean, '\n') > 1;
}

std::vector<Bytes> script_seeds() {
  std::vector<Bytes> seeds;
  for (const std::string_view text :
       {"op,account,id,side,price,qty,tif,post_only,stp\nnew,a,1,sell,101,10,day,true,allow\n"
        "new,=b,1,buy,102,4,ioc,,\nreduce,a,1,,,1\nreplace,a,1,,99,8\nauction,,,,100\nnew,b,2,buy,100,3\n"
        "uncross\nroll\ncancel,a,1\ncancel_all,b\n",
        "\xEF\xBB\xBF\"Title\r\n\r\n;Op;Account;ID;Side;Price;Quantity;Time in force;Note\r\n"
        "1;NEW;\"a;\"\"b\";1;Buy;100,00; 5 ;FOK;\"two\r\nlines\"\r\n;;;\r\n"}) {
    seeds.emplace_back(text.begin(), text.end());
  }
  return seeds;
}

}  // namespace

const FuzzTarget segment_target{"segment", fuzz_segment, segment_seeds};
const FuzzTarget journal_target{"journal", fuzz_journal, journal_seeds};
const FuzzTarget script_target{"script", fuzz_script, script_seeds};

}  // namespace sunbook::test
