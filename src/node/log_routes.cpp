// The public log, which the archive part reads off its disk.
#include <fmt/format.h>

#include "audit/streams.hpp"
#include "node/chain_routes.hpp"

namespace sunbook {
namespace {

constexpr u64 most_commits = 1024;
constexpr size_t snapshot_page = size_t{2} << 20U;

HttpResponse busy() { return error(429, "the archive is busy"); }

HttpResponse index(const ArchivePart& archive) {
  Json snapshots = Json::array();
  for (const Height height : archive.snapshots()) snapshots.push_back(height.value);
  return answer({{"first_height", archive.first().value},
                 {"last_height", archive.end().value - 1},
                 {"snapshots", snapshots}});
}

template <auto Stream>
HttpResponse page(ArchivePart& archive, std::string_view target, Time now) {
  const auto from = query_number(target, "from", archive.first().value);
  const auto count = query_number(target, "count", most_commits, most_commits);
  if (!from || !count) return error(400, "from must be a height, and count at most 1024");
  if (*from < archive.first().value)
    return error(410, fmt::format("this node's log begins at height {}", archive.first().value));
  const auto commits = archive.lend_commits({*from}, *count, now);
  if (!commits) return busy();
  return binary(encode(chain::Page{*from + commits->size(), Stream(*commits)}));
}

HttpResponse snapshot(ArchivePart& archive, std::string_view target, Time now) {
  const auto height = query_number(target, "height", 0);
  const auto from = query_number(target, "from", 0);
  if (!height || !from) return error(400, "height and from must be numbers");
  if (!archive.can_lend_snapshot({*height})) return error(404, "no such snapshot; /v1/log lists them");
  const auto bytes = archive.lend_snapshot({*height}, *from, snapshot_page, now);
  return bytes ? binary(encode(chain::Page{*from + bytes->size(), *bytes})) : busy();
}

HttpResponse read(ArchivePart& archive, std::string_view target, Time now) {
  const std::string_view path = path_of(target);
  if (path == "/v1/log") return index(archive);
  if (path == "/v1/log/blocks") return page<chain::blocks_stream>(archive, target, now);
  if (path == "/v1/log/order") return page<chain::order_stream>(archive, target, now);
  if (path == "/v1/log/data") return page<chain::data_stream>(archive, target, now);
  if (path == "/v1/log/commits") return page<chain::commits_stream>(archive, target, now);
  if (path == "/v1/log/disclosures") return page<chain::disclosures_stream>(archive, target, now);
  if (path == "/v1/log/snapshots") return snapshot(archive, target, now);
  return error(404, "no such stream");
}

}  // namespace

void serve_log(Node& node, std::string target, HttpReply reply) {
  node.shared().archive([target = std::move(target), reply = std::move(reply)](
                            ArchivePart& archive, Time now) { reply(read(archive, target, now)); });
}

}  // namespace sunbook
