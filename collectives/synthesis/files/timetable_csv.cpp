#include "collectives/synthesis/files/timetable_csv.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <tuple>

#include <fmt/compile.h>
#include <fmt/format.h>

#include "astra_core/io/csv.hpp"

namespace astra::collectives::synthesis {
namespace {

constexpr auto kColumns =
    std::to_array<std::string_view>({"chunk", "src", "dst", "start_ns", "end_ns"});

/// Another tool's times may be rounded, so an arrival that is this late still counts.
constexpr Time kRounding{2};

Timetable read_rows(const CsvTable& table) {
  Timetable timetable;
  std::map<std::tuple<std::uint32_t, std::uint32_t, Time>, std::uint32_t> links;
  std::array<std::size_t, kColumns.size()> columns{};
  std::ranges::transform(kColumns, columns.begin(), [&](auto name) { return table.column(name); });
  timetable.moves.reserve(table.row_count());
  for (std::size_t row = 0; row < table.row_count(); ++row) {
    const auto number = [&](std::size_t column, std::int64_t count) {
      return static_cast<std::uint32_t>(
          parse_integer(table.field(row, columns[column]), 0, count - 1));
    };
    const std::uint32_t src = number(1, kMaxMembers);
    const std::uint32_t dst = number(2, kMaxMembers);
    if (src == dst) table.field(row, columns[2]).refuse("is the sender too", "remove the row");
    const Time start = parse_time_in(table.field(row, columns[3]), 1ns);
    const Time end = parse_time_in(table.field(row, columns[4]), 1ns);
    if (end <= start) {
      table.field(row, columns[4]).refuse("is not after the start", "give the transfer its time");
    }
    const Time duration = std::max(end - start - kRounding, Time{1});
    const auto [entry, is_new] = links.try_emplace({src, dst, duration}, size32(links));
    if (is_new) timetable.links.push_back({src, dst, duration});
    timetable.moves.push_back({start, number(0, kMaxMoves), entry->second & 0x7fff'ffffU});
    timetable.task.members = std::max({timetable.task.members, src + 1, dst + 1});
  }
  sort_moves(timetable.moves);
  return timetable;
}

void settle_task(Timetable& timetable) {
  Task& task = timetable.task;
  const auto [first, last] = std::ranges::minmax(timetable.moves, {}, &Move::chunk);
  if (first.chunk > 0) {  // What member 0 has for itself never moves.
    task.kind = CollectiveKind::all_to_all;
    task.chunks_each = (last.chunk / ((task.members * task.members) - 1)) + 1;
    return;
  }
  std::vector<bool> receives(task.members);
  bool leaves_owner = false;
  bool reaches_owner = false;
  for (const Move& move : timetable.moves) {
    const TimedLink& link = timetable.links[move.link];
    receives[link.dst] = true;
    leaves_owner = leaves_owner || (move.chunk == 0 && link.src == 0);
    reaches_owner = reaches_owner || (move.chunk == 0 && link.dst == 0);
  }
  if (const auto root = std::find(receives.begin(), receives.end(), false);
      root != receives.end()) {
    task = {CollectiveKind::broadcast, task.members, last.chunk + 1,
            static_cast<std::uint32_t>(root - receives.begin())};
    return;
  }
  task.chunks_each = (last.chunk / task.members) + 1;
  if (!reaches_owner) return;
  task.kind = leaves_owner ? CollectiveKind::all_reduce : CollectiveKind::reduce_scatter;
  // A chunk is summed until its owner sends it out.
  std::vector<bool> is_summed(task.blocks());
  for (Move& move : timetable.moves) {
    if (timetable.links[move.link].src == task.owner(move.chunk)) is_summed[move.chunk] = true;
    move.reduces = is_summed[move.chunk] ? 0 : 1;
  }
}

}  // namespace

std::string timetable_csv(const Timetable& timetable) {
  std::string text = fmt::format("{}\n", fmt::join(kColumns, ","));
  std::array<char, 96> row{};
  for (const Move& move : timetable.moves) {
    const TimedLink& link = timetable.links[move.link];
    const std::int64_t start = move.start.count();
    const std::int64_t end = timetable.end(move).count();
    text.append(row.data(), fmt::format_to(row.data(), FMT_COMPILE("{},{},{},{}.{:03},{}.{:03}\n"),
                                           move.chunk, link.src, link.dst, start / 1000,
                                           start % 1000, end / 1000, end % 1000));
  }
  return text;
}

Timetable read_timetable(std::string_view text, const std::string& file) {
  const CsvTable table{text, file, kColumns};
  constexpr std::string_view kHint = "give a file that \"astra synthesize\" wrote";
  if (table.row_count() == 0) throw InputError{{file}, "this schedule has no transfers", kHint};
  Timetable timetable = read_rows(table);
  settle_task(timetable);
  // This also keeps a stray number from costing the verifier all the memory.
  const Task& task = timetable.task;
  const std::int64_t least = std::int64_t{task.blocks()} * (task.members - 1);
  if (std::ssize(timetable.moves) < least) {
    throw InputError{{file},
                     fmt::format("this {} of {} chunks among {} NPUs needs at least {} transfers, "
                                 "and has {}",
                                 name_of(task.kind, kKinds), format_count(task.blocks()),
                                 format_count(task.members), format_count(least),
                                 format_count(std::ssize(timetable.moves))),
                     "check that the file is whole, and its chunks and NPUs are numbered from 0"};
  }
  return timetable;
}

}  // namespace astra::collectives::synthesis
