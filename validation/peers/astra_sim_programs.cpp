#include "validation/peers/astra_sim_programs.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <numeric>
#include <string>
#include <string_view>

#include "validation/peers/cells.hpp"
#include "workloads/grid_groups.hpp"
#include "workloads/program_builder.hpp"

namespace astra::validation {
namespace {

using workloads::OpKind;

/// Any other word in the column "op" names a collective.
constexpr auto kOpsOfPrograms = std::to_array<Named<OpKind>>({{"compute", OpKind::compute},
                                                              {"send", OpKind::send},
                                                              {"receive", OpKind::receive},
                                                              {"load", OpKind::load},
                                                              {"store", OpKind::store}});

class ProgramRows {
 public:
  ProgramRows(std::span<const CsvRow> rows, const std::vector<std::uint32_t>& sides)
      : rows_{rows},
        ranks_{std::accumulate(sides.begin(), sides.end(), 1U, std::multiplies{})},
        grid_{workload_.groups, ranks_, sides} {}

  workloads::Workload build() && {
    workload_.source = rows_.front()["program"].text;
    for (Rank rank = 0; rank < ranks_; ++rank) add_rank(rank);
    return std::move(workload_);
  }

 private:
  [[nodiscard]] bool lists(const Field& cell, Rank rank) const {
    return std::ranges::count(numbers_in(cell, ranks_), rank) > 0;
  }

  /// The rank's communicator: of all ranks, along a dimension such as "dim1", or one of a list.
  std::uint32_t communicator_of(const Field& groups, Rank rank) {
    if (groups.text.empty()) return grid_.all();
    if (Field dimension = groups; dimension.text.starts_with("dim")) {
      dimension.text.remove_prefix(3);
      return grid_.along(rank, 1U << parse_integer(dimension, 0, std::ssize(grid_.sides()) - 1));
    }
    for (const Field& group : words_in(groups)) {
      if (!lists(group, rank)) continue;
      const auto [entry, is_new] = listed_.try_emplace(group.text, size32(workload_.groups));
      if (is_new) {
        workload_.groups.push_back(
            {.name = std::string{group.text}, .ranks = numbers_in(group, ranks_)});
      }
      return entry->second;
    }
    groups.refuse("leaves out a rank that runs this step", "put each such rank in a group");
  }

  /// A peer lies so many ranks further on, or back, round the ring of all ranks.
  [[nodiscard]] workloads::Peer peer_of(const CsvRow& row, Rank rank) const {
    Field offset = row["peer_offset"];
    const bool back = offset.text.starts_with('-');
    offset.text.remove_prefix(back ? 1 : 0);
    const auto distance = static_cast<Rank>(parse_integer(offset, 1, ranks_ - 1));
    return {.rank = (rank + (back ? ranks_ - distance : distance)) % ranks_,
            .tag = parse_integer(row["tag"], 0, INT32_MAX)};
  }

  workloads::Operation op_of(const CsvRow& row, Rank rank, workloads::ProgramBuilder& builder) {
    const auto named = std::ranges::find(kOpsOfPrograms, row["op"].text, &Named<OpKind>::name);
    workloads::Operation op{.kind =
                                named == kOpsOfPrograms.end() ? OpKind::collective : named->value};
    if (!row["time_us"].text.empty()) op.duration = parse_time_in(row["time_us"], 1us);
    if (!row["flops"].text.empty()) op.flops = parse_number(row["flops"]);
    if (op.kind != OpKind::compute || !row["size"].text.empty()) op.size = parse_size(row["size"]);
    if (op.kind == OpKind::send || op.kind == OpKind::receive) {
      op.partner = builder.peer(peer_of(row, rank));
    } else if (op.kind == OpKind::collective) {
      op.collective = parse_choice(row["op"], kCollectiveKinds);
      const std::uint32_t communicator = communicator_of(row["groups"], rank);
      op.partner = builder.group(communicator);
      if (op.collective == CollectiveKind::all_gather) {
        op.size = op.size * std::ssize(workload_.groups[communicator].ranks);
      }
    }
    return op;
  }

  void add_rank(Rank rank) {
    workloads::ProgramBuilder builder;
    std::map<std::string_view, std::uint32_t> steps;
    for (const CsvRow& row : rows_) {
      if (!row["ranks"].text.empty() && !lists(row["ranks"], rank)) continue;
      workloads::ProgramBuilder::After after;
      for (const Field& step : words_in(row["after"])) {
        if (!steps.contains(step.text)) {
          step.refuse("is no earlier step of the rank",
                      "list a step after those that it waits for");
        }
        after.push_back(steps.at(step.text));
      }
      steps[row["step"].text] = builder.add(op_of(row, rank, builder), row["op"].text, after);
    }
    builder.add_rank_to(workload_);
  }

  std::span<const CsvRow> rows_;
  std::uint32_t ranks_;
  workloads::Workload workload_;
  workloads::GridGroups grid_;
  std::map<std::string_view, std::uint32_t> listed_;  ///< Communicators, by their range of ranks.
};

}  // namespace

workloads::Workload workload_of_rows(std::span<const CsvRow> rows,
                                     const std::vector<std::uint32_t>& sides) {
  return ProgramRows{rows, sides}.build();
}

}  // namespace astra::validation
