#include "search/sweep/digest.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "astra_core/names.hpp"
#include "astra_core/text.hpp"
#include "search/pareto.hpp"

namespace astra::search::sweep {
namespace {

constexpr std::size_t kBestKept = 10;
constexpr std::size_t kRemarksKept = 100;

bool is_unfit(const Row& row) { return row.text("fits_in_memory") == "false"; }

void count_remark(std::vector<Remark>& remarks, std::string_view text, std::uint64_t point) {
  const auto known = std::ranges::find(remarks, text, &Remark::text);
  if (known != remarks.end()) {
    ++known->count;
  } else if (remarks.size() < kRemarksKept) {
    remarks.push_back({.text = std::string{text}, .first_point = point, .count = 1});
  }
}

void count_warnings(std::vector<Remark>& remarks, const Row& row) {
  for (std::string_view rest = row.text(kWarningsColumn); !rest.empty();) {
    const std::string_view text = rest.substr(0, rest.find(kBetweenWarnings));
    count_remark(remarks, text, row.point);
    rest.remove_prefix(std::min(rest.size(), text.size() + kBetweenWarnings.size()));
  }
}

void keep_front(std::vector<Design>& designs) {
  std::vector<Tradeoff> tradeoffs;
  tradeoffs.reserve(designs.size());
  for (const Design& design : designs)
    tradeoffs.push_back({.cost = design.cost_dollars, .time = design.time_ns});
  std::vector<Design> front;
  for (const std::size_t at : pareto_front(tradeoffs)) front.push_back(std::move(designs[at]));
  designs = std::move(front);
}

void keep_if_among_best(std::vector<Row>& best, const Goal& goal, const Row& row) {
  const std::optional<double> score = goal.score(row);
  if (!score) return;
  // Of two that score alike, the cheaper is the better.
  const auto cost = [](const Row& one) { return one.number(kCostColumn).value_or(HUGE_VAL); };
  const auto beaten = std::ranges::find_if(best, [&](const Row& other) {
    const double others = goal.score(other).value_or(0);
    return *score == others ? cost(row) < cost(other) : goal.prefers(*score, others);
  });
  if (beaten == best.end() && best.size() == kBestKept) return;
  best.insert(beaten, row);
  if (best.size() > kBestKept) best.pop_back();
}

}  // namespace

std::optional<double> Goal::score(const Row& row) const {
  return row.status == kOk && !is_unfit(row) ? row.number(column) : std::nullopt;
}

std::optional<Design> Design::of(const Row& row) {
  const std::optional<double> time = Goal{}.score(row);
  const std::optional<double> cost = row.number(kCostColumn);
  if (!time || !cost) return std::nullopt;
  return Design{.point = row.point, .values = row.values, .time_ns = *time, .cost_dollars = *cost};
}

Digest digest_table(const std::string& path, const Goal& goal) {
  Digest digest{.goal = goal};
  RowReader reader{path};
  std::size_t front_size = 0;
  std::optional<double> last_batch;
  while (const std::optional<Row> row = reader.next()) {
    ++digest.rows;
    if (row->status != kOk) {
      count_remark(digest.reasons, row->text(kReasonColumn), row->point);
      continue;
    }
    ++digest.succeeded;
    digest.unfit += is_unfit(*row) ? 1 : 0;
    // A forecast's time is that of a whole run, which compares whatever the batch.
    const bool is_step = !row->number("steps.mean");
    for (const std::string_view column : {"plan.global_batch", "global_batch"}) {
      const std::optional<double> batch = is_step ? row->number(column) : std::nullopt;
      if (batch && std::exchange(last_batch, batch).value_or(*batch) != *batch)
        digest.batches_differ = true;
    }
    count_warnings(digest.warnings, *row);
    keep_if_among_best(digest.best, goal, *row);
    if (std::optional<Design> design = Design::of(*row)) {
      ++digest.priced;
      digest.front.push_back(std::move(*design));
    }
    if (digest.front.size() > (2 * front_size) + 256) {
      keep_front(digest.front);
      front_size = digest.front.size();
    }
  }
  keep_front(digest.front);
  for (auto* remarks : {&digest.reasons, &digest.warnings}) {
    std::ranges::stable_sort(*remarks, std::greater{}, &Remark::count);
  }
  digest.layout = reader.layout();
  return digest;
}

std::string unlike_work(const Digest& digest) {
  constexpr auto kOfWork = std::to_array<std::string_view>(
      {"workload", "kind", "size", "passes", "comm_scale", "model_size", "chunk_size"});
  constexpr auto kOfBatch = std::to_array<std::string_view>(
      {"global_batch", "plan.global_batch", "seq_len", "plan.seq_len"});
  const bool by_time = digest.goal.column == kTimeColumn;
  for (const std::string& name : digest.layout.heading.varied) {
    const auto is_it = [&](std::string_view known) { return same_name(name, known); };
    if (std::ranges::any_of(kOfWork, is_it) || fold_case(name).starts_with("model.") ||
        (by_time && std::ranges::any_of(kOfBatch, is_it))) {
      return name;
    }
  }
  return by_time && digest.batches_differ ? "batch" : "";
}

}  // namespace astra::search::sweep
