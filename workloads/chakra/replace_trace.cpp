#include "workloads/chakra/replace_trace.hpp"

#include <algorithm>
#include <charconv>
#include <deque>
#include <filesystem>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "astra_core/error.hpp"
#include "astra_core/io/deferred_signals.hpp"
#include "astra_core/io/document.hpp"
#include "astra_core/io/draft.hpp"
#include "astra_core/io/file.hpp"
#include "workloads/chakra/framing.hpp"
#include "workloads/chakra/trace_files.hpp"

namespace astra::workloads {
namespace {

struct EarlierRank {
  Rank rank = 0;
  std::string path;
};

std::vector<EarlierRank> earlier_ranks(const std::string& prefix) {
  const std::filesystem::path whole{prefix};
  const std::string stem = whole.filename();
  std::vector<EarlierRank> found;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator{
           whole.has_parent_path() ? whole.parent_path() : ".", absent}) {
    const std::string name = entry.path().filename();
    if (trace_prefix_of(name) != stem) continue;
    EarlierRank& file = found.emplace_back(EarlierRank{.path = prefix + name.substr(stem.size())});
    std::from_chars(name.data() + stem.size() + 1, name.data() + name.size(), file.rank);
  }
  std::ranges::sort(found, {}, &EarlierRank::path);
  return found;
}

bool holds_trace_records(const std::string& path, std::string& bytes) {
  read_bytes(path, bytes);
  std::vector<std::string_view> records;
  split_records(bytes, path, records);
  static_cast<void>(layout_of(records, path));
  return true;
}

/// Beside a trace, a file of groups may give them any names. Without a trace, only the numbers that
/// the writer uses as names show that the lists are of ranks.
bool holds_groups(const std::string& path, bool beside_trace) {
  const auto is_whole_number = [](const std::string& text) {
    return !text.empty() && text.find_first_not_of("0123456789") == std::string::npos;
  };
  const Value document = parse_json(read_text(path), path);
  return document.kind == Value::Kind::map &&
         std::ranges::all_of(document.children, [&](const Value& group) {
           return group.kind == Value::Kind::list && (beside_trace || is_whole_number(group.key)) &&
                  std::ranges::all_of(group.children, is_whole_number, &Value::text);
         });
}

/// Nothing is lost with a file that is absent or empty.
void require_replaceable(const std::string& path, std::string_view what, const auto& is_one) {
  std::error_code absent;
  const std::filesystem::file_status status = std::filesystem::status(path, absent);
  if (!exists(status)) return;
  const auto is_readable_as_one = [&] {
    try {
      return is_one();
    } catch (const InputError&) {
      return false;
    }
  };
  if (is_regular_file(status) &&
      (std::filesystem::file_size(path, absent) == 0 || is_readable_as_one())) {
    return;
  }
  throw InputError{{path},
                   fmt::format("the new trace would replace this, which is not {}", what),
                   "give --output another prefix, or move it away"};
}

/// The files of the ranks that the new trace lacks, which would be read as its own.
std::vector<std::string> check_earlier_trace(const std::string& prefix, std::uint32_t ranks) {
  const std::vector<EarlierRank> earlier = earlier_ranks(prefix);
  require_replaceable(prefix + ".json", "a trace's list of groups",
                      [&] { return holds_groups(prefix + ".json", !earlier.empty()); });
  std::vector<std::string> stale;
  std::string bytes;
  for (const EarlierRank& file : earlier) {
    if (file.path.ends_with(".et")) {
      require_replaceable(file.path, "a whole Chakra trace of one rank",
                          [&] { return holds_trace_records(file.path, bytes); });
      if (file.rank >= ranks) stale.push_back(file.path);
    } else if (file.rank >= ranks) {
      // A compressed copy is someone's way of keeping a trace, so it is never deleted.
      throw InputError{{file.path},
                       "this would be read as one more rank of the new trace",
                       "give --output another prefix, or move it away"};
    }
  }
  return stale;
}

}  // namespace

void replace_trace(const std::string& prefix, const std::string& groups, std::uint32_t ranks,
                   const std::function<std::string(Rank)>& encode_rank) {
  const std::vector<std::string> stale = check_earlier_trace(prefix, ranks);
  const DeferredSignals deferred;  // So that no draft outlives the program.
  std::deque<Draft> drafts;
  const auto add_draft = [&](std::string path, std::string_view content) {
    if (deferred.has_pending()) {
      throw InputError{{prefix}, "the writing of the trace was interrupted", "run it again"};
    }
    drafts.emplace_back(std::move(path), [&] { return std::exchange(content, {}); });
  };
  add_draft(prefix + ".json", groups);
  for (Rank rank = ranks; rank-- > 0;) {
    add_draft(fmt::format("{}.{}.et", prefix, rank), encode_rank(rank));
  }

  // Rank 0 goes first and comes last, so even after a crash a mixed set is never taken for a trace.
  drafts.back().remove_old();
  for (const std::string& path : stale) {
    if (std::error_code error; !std::filesystem::remove(path, error) && error) {
      throw InputError{{path}, "cannot be deleted: " + error.message(), "check its permissions"};
    }
  }
  for (Draft& draft : drafts) draft.commit();
}

}  // namespace astra::workloads
