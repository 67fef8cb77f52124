#include "search/sweep/run.hpp"

#include <atomic>

#include "astra_core/hash.hpp"
#include "simulation/settings/resolve.hpp"

namespace astra::search::sweep {

std::string reason_of(const std::exception& error) {
  constexpr std::string_view kBeforeHint = "\n  hint: ";
  std::string text = error.what();
  // A spreadsheet would take a cell that starts with a flag for a formula.
  if (text.starts_with("--")) text.erase(0, 2);
  if (const auto at = text.find(kBeforeHint); at != std::string::npos) {
    text.replace(at, kBeforeHint.size(), "; hint: ");
  }
  return text;
}

std::uint64_t Part::size(std::uint64_t points) const {
  const std::uint64_t whole_runs = points / count;
  return whole_runs + (point(whole_runs) < points ? 1 : 0);
}

std::uint64_t Part::point(std::uint64_t nth) const {
  const std::uint64_t start = nth == 0 ? 0 : mix(0, nth) % count;
  return (nth * count) + ((start + index) % count);
}

std::uint64_t count_undone(const Table& table, Part part) {
  const std::uint64_t size = part.size(table.heading().points);
  std::uint64_t undone = 0;
  for (std::uint64_t nth = 0; nth < size; ++nth) undone += table.is_done(part.point(nth)) ? 0 : 1;
  return undone;
}

RunTally run_points(const Study& study, Part part, Table& table, const RunPoint& run,
                    unsigned threads, const OnProgress& progress) {
  const std::uint64_t size = part.size(table.heading().points);
  RunTally tally{.run = count_undone(table, part)};
  tally.kept = size - tally.run;
  if (tally.run == 0) return tally;

  std::atomic<std::uint64_t> done = tally.kept;
  std::atomic<std::uint64_t> misused = 0;
  progress("points", done, size);
  parallel_for(size, threads, [&](std::size_t nth) {
    const std::uint64_t point = part.point(nth);
    if (table.is_done(point)) return;
    Row row{.point = point, .values = study.values_at(point), .status = std::string{kOk}};
    const auto fail = [&](std::string_view status, std::string reason) {
      row.status = status;
      row.results.emplace(kReasonColumn, std::move(reason));
    };
    try {
      row.results = run(point);
    } catch (const simulation::UsageError& error) {
      fail(kFailed, reason_of(error));
      ++misused;
      if (nth == 0) tally.misuse = std::current_exception();
    } catch (const InputError& error) {
      fail(kFailed, reason_of(error));
    } catch (const std::bad_alloc&) {
      fail(kOutOfMemory, "out of memory; hint: run the sweep again with fewer --threads");
    } catch (const std::exception& error) {
      fail(kFailed, reason_of(error) + "; hint: this is a bug in astra; please report it");
    }
    table.add(row);
    progress("points", ++done, size);
  });
  if (misused < size) tally.misuse = nullptr;
  return tally;
}

}  // namespace astra::search::sweep
