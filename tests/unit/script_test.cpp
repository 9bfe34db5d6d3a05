#include <fmt/format.h>
#include "errors.hpp"

#include "script/match.hpp"
#include "support/files.hpp"

namespace sunbook::test {
namespace {

using namespace std::string_literals;

const std::string script_head = "op,account,id,side,price,qty,tif,post_only,stp\n";
const std::string events_header = "event,account,id,price,qty,detail\n";
const std::string rows =
    "new,a,1,sell,101,10,day,true,allow\nnew,a,2,buy,102,15,ioc,false,cancel_oldest\ncancel_all,b,,,,,,,\n";
const std::string clean = script_head + rows;

void match(const std::string& text, std::ostream& out, u32 lanes = 1) {
  std::istringstream input(text);
  ScriptReader script(input, "orders.csv");
  EventWriter writer(out);
  match_script(script, writer, {.lanes = {.count = lanes}});
}

std::string events_of(const std::string& text, u32 lanes = 1) {
  std::ostringstream out;
  match(text, out, lanes);
  return out.str();
}

// All that the reader makes of a script, which is quicker to get than its events and shows every flag.
Bytes rows_in(const std::string& text) {
  std::istringstream input(text);
  Bytes found;
  for (ScriptReader script(input, "orders.csv"); const auto row = script.next();) {
    append(found, row->step);
    append(found, bytes_of(row->account));
    append(found, row->message);
  }
  return found;
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

void expect_same(const std::string& text) { EXPECT_EQ(rows_in(text), rows_in(clean)) << text; }

void expect_error(const std::string& text, const std::string& message) {
  EXPECT_TRUE(fails_with<InputError>("orders.csv: " + message, [&] { return events_of(text); }));
}

void expect_its_events(std::filesystem::path script) {
  const std::string events = events_of(read_file(script));
  // Not EXPECT_EQ, which would work out a difference of megabytes.
  const std::string expected = read_file(script.replace_extension(".events.csv"));
  EXPECT_TRUE(events == expected) << script << " differs on line "
                                  << 1 + std::count(events.begin(),
                                                    std::ranges::mismatch(events, expected).in1, '\n');
}

TEST(Script, EveryCaseGivesItsEvents) {
  int count = 0;
  for (const auto& file : std::filesystem::directory_iterator(source_directory / "tests/cases")) {
    if (file.path().extension() != ".csv" || file.path().stem().has_extension()) continue;
    expect_its_events(file.path());
    ++count;
  }
  EXPECT_GT(count, 20);
}

TEST(Script, RealOrderFlowGivesItsEvents) {
  const auto script = outside_file("data/cme-es.csv");
  if (!std::filesystem::exists(script)) GTEST_SKIP() << "no " << script;
  expect_its_events(script);
}

TEST(Script, ASpreadsheetsFileGivesTheSameEvents) {
  const std::string events =
      events_header + "ack,a,1,101,10,\nout,a,1,101,10,stp\nout,a,2,102,15,ioc\ndone,b,,,0,\n";
  EXPECT_EQ(events_of(clean), events);
  EXPECT_EQ(events_of("\xEF\xBB\xBFOrders;;\r\n;;\r\n" + replaced(replaced(clean, ",", ";"), "\n", "\r\n")),
            events);
  EXPECT_EQ(events_of(script_head), events_header);
}

TEST(Script, LineEndsSeparatorsAndSpacesDoNotMatter) {
  expect_same("\xEF\xBB\xBF" + clean);
  expect_same(clean.substr(0, clean.size() - 1));
  for (const char* end : {"\r\n", "\r", "\r\r\n", "\n\n", "\n,,,\n", "\n \n", ",,\n"})
    expect_same(replaced(clean, "\n", end));
  for (const char* separator : {";", "\t", "|", " , ", ",\t", ",\xC2\xA0"})
    expect_same(replaced(clean, ",", separator));
  for (const std::string separator : {"\",\"", "\", \"", "\";\""}) {
    expect_same("\xEF\xBB\xBF\"" + replaced(replaced(clean, ",", separator), "\n", "\"\n\"") + '"');
  }
}

TEST(Script, WordsAndNumbersMayBeWrittenLoosely) {
  expect_same(
      "OP,Account,ID,Side,Price,Qty,TIF ,Post Only,STP\nNEW,a,01,Sell,101.0,10.00,DAY,TRUE,Allow\n"
      "New,a,2,BUY,\"102,00\",15,Ioc,,Cancel Oldest\ncancel-all,b\n");
}

TEST(Script, TitlesAreSkipped) {
  for (const char* title : {"Orders\n\n", "sep=,\n", "\"Monday\nand Tuesday\",,\n", "\"Unfinished\n",
                            "Report,\"12\n", "op\n", "Prepared by,OP,2026\n", "account,price\n"}) {
    expect_same(title + clean);
  }
  expect_same(std::string(99, '\n') + clean);
  expect_error(std::string(100, '\n') + clean, "no header");
  expect_error(rows, "no header");
  expect_error("", "no header");
}

TEST(Script, ColumnsAreFoundByName) {
  EXPECT_EQ(rows_in("qty,price,side,id,account,op\n5,9,buy,1,a,new\n"),
            rows_in(script_head + "new,a,1,buy,9,5,gtc,false,cancel_newest\n"));
  expect_same(
      "Operation,account,Order ID,side,price,Quantity,time_in_force,postonly,Self-trade prevention\n" + rows);
  expect_same(replaced(script_head, "post_only", "\"Post\nonly\"") + rows);
  expect_same(',' + replaced(clean, "\n", "\n,"));
  expect_same(',' + script_head + "0," +
              replaced(replaced(rows, "\nnew", "\n1,new"), "\ncancel", "\n2,cancel"));
  expect_error("op,account,id\nreduce,a,1\n", "line 2, column qty: the header has no such column");
  expect_error("op,tif,Time in force\n", "line 1, column 3 (tif): the header has this column twice");
}

TEST(Script, UnrelatedColumnsAreIgnoredAndListed) {
  std::istringstream input("op,account,id,side,price,qty,note,identifier,time,size,fill price\n");
  EXPECT_EQ(ScriptReader(input, "").ignored_columns(),
            (std::vector<std::string>{"note", "identifier", "time", "size", "fill price"}));
  expect_same("tiff," + script_head + "\"x,\ny\"," + replaced(rows, "\n", "\n,"));
}

TEST(Script, AColumnThatCouldChangeOrdersIsNeverIgnored) {
  for (const std::string heading : {"tiff", "tfi", "tf", "TIF (optional)", "tif\xE2\x80\x8B", "time_in_forse",
                                    "post_onyl", "is_post_only", "post_only?", "spt", "self trade mode"}) {
    expect_error("op,account,id,side,price,qty," + heading + '\n',
                 "line 1, column 7: \"" + heading.substr(0, 2));
  }
  expect_error(replaced(script_head, "tif", "") + rows,
               "line 2, column 7: the header gives this column no name");
}

TEST(Script, ABadCellIsNamedByLineAndColumn) {
  for (const std::string number :
       {"-1", "1.5", "1.000", "\"1,000\"", "1.00E+02", "4294967296", "$5", "NaN", "#DIV/0!"}) {
    expect_error(fmt::format("{}new,a,1,buy,{},1\n", script_head, number), "line 2, column 5 (price): \"");
  }
  expect_error(script_head + "Total,,,,,5\n", "line 2, column 1 (op): \"Total\" is not one of new, cancel");
  expect_error(script_head + "cancel,,1\n", "line 2, column 2 (account): a value is needed");
  expect_error(script_head + "cancel_all," + std::string(65, 'a'), "line 2, column 2 (account): a name has");
  expect_error(script_head + "cancel_all,\"a\nb\"", "line 2, column 2 (account): a name has");
  expect_error(script_head + "new,a,1,bid,1,1\n", "line 2, column 4 (side)");
  expect_error(script_head + "new,a,1,buy,1,1,,maybe\n", "line 2, column 8 (post_only)");
  expect_error("op,account,id,side,price,qty\nnew,a,1,buy,1,000,5\n",
               "line 2, column 7: the row has more cells");
  expect_error("Title\r\n\r\nop,id,note\rroll,,\"a\r\nb\"\n\nsell\n", "line 7, column 1 (op)");
}

TEST(Script, AFileThatIsNotCsvIsRefusedWithTheCause) {
  expect_error("\xFF\xFEo\0p\0,\0"s, "line 1: this is not UTF-8 text");
  expect_error("\xFE\xFF\0o\0p\0,"s, "line 1: this is not UTF-8 text");
  expect_error(script_head + "cancel_all,\"a\nroll\n", "line 2: a quote is never closed");
  expect_error(script_head + '"' + std::string(70'000, '\n') + '"', "line 2: a quote is never closed");
  expect_error(script_head + std::string(70'000, ','), "line 2: the row is longer");
}

TEST(Script, AuctionStepsOutOfTurnAreErrors) {
  expect_error(script_head + "uncross\n", "line 2, column 1 (op): no auction");
  expect_error(script_head + "auction\n", "line 2, column 5 (price): the book is empty");
  for (const char* op : {"auction", "roll"})
    expect_error(script_head + "auction,,,,5\n" + op, "line 3, column 1 (op): an auction is still");
}

TEST(Script, EventsBeforeABadRowAreStillWritten) {
  std::ostringstream out;
  EXPECT_THROW(match(clean + "nonsense\n", out), InputError);
  EXPECT_EQ(out.str(), events_of(clean));
}

TEST(Script, AccountNamesStayText) {
  for (const auto& [written, printed] : {std::pair{"=1+1", "'=1+1"},
                                         {"+a", "'+a"},
                                         {"-a", "'-a"},
                                         {"@a", "'@a"},
                                         {"a;=b", "\"a;'=b\""},
                                         {R"csv("=f(""a"",1)")csv", R"csv("'=f(""a"",1)")csv"},
                                         {"a-b", "a-b"},
                                         {"Zoë", "Zoë"}}) {
    EXPECT_EQ(events_of(script_head + "cancel_all," + written),
              events_header + "done," + printed + ",,,0,\n");
  }
}

}  // namespace
}  // namespace sunbook::test
