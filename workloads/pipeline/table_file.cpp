#include "workloads/pipeline/table_file.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "astra_core/names.hpp"
#include "astra_core/quantity.hpp"

namespace astra::workloads {
namespace {

constexpr std::int64_t kMostTableChunks = 4096;
constexpr std::int64_t kMostTableMicroBatches = 1 << 14;

constexpr auto kPassLetters = std::to_array<Named<PassKind>>({
    {"F", PassKind::forward},
    {"B", PassKind::backward},
    {"I", PassKind::input_gradient},
    {"W", PassKind::weight_gradient},
});

/// Actions that PyTorch adds as it lowers a schedule. They follow from the passes and the plan.
constexpr auto kImpliedActions = std::to_array<std::string_view>(
    {"SEND_F", "RECV_F", "SEND_B", "RECV_B", "UNSHARD", "RESHARD", "REDUCE_GRAD"});

constexpr std::string_view kCellHint =
    "write a chunk, then F, B, I or W, then a micro-batch, such as 3F0; and a pair as "
    "(0F7;7B3)OVERLAP_F_B";

void add_table_cell(const Field& cell, std::vector<PipelinePass>& passes) {
  constexpr std::string_view kDigits = "0123456789";
  const std::size_t letters = cell.text.find_first_not_of(kDigits);
  if (letters == 0 || letters == std::string_view::npos) cell.refuse("is no pass", kCellHint);
  const std::size_t number = cell.text.find_last_not_of(kDigits) + 1;
  const std::string_view action = cell.text.substr(letters, number - letters);
  const auto is_action = [&](std::string_view name) { return same_name(name, action); };
  if (std::ranges::any_of(kImpliedActions, is_action)) return;
  const auto kind = std::ranges::find_if(kPassLetters, is_action, &Named<PassKind>::name);
  if (kind == kPassLetters.end() || number == cell.text.size())
    cell.refuse("is no pass", kCellHint);
  const auto below = [&](std::string_view text, std::string_view name, std::int64_t end) {
    return static_cast<std::uint32_t>(parse_integer({text, name, cell.where}, 0, end - 1));
  };
  passes.push_back(
      {.kind = kind->value,
       .chunk = below(cell.text.substr(0, letters), "chunk", kMostTableChunks),
       .micro_batch = below(cell.text.substr(number), "micro-batch", kMostTableMicroBatches)});
}

/// Reads one stage's row. Any of the usual separators will do, since a pass has none of them.
std::vector<PipelinePass> parse_table_row(std::string_view row, const Location& where) {
  std::vector<PipelinePass> passes;
  std::size_t pair = kNone;  // The pair's first pass, while a bracket is open.
  while (!row.empty()) {
    const std::size_t end = std::min(row.find_first_of(",;\t\r \"()"), row.size());
    const std::string_view word = row.substr(0, end);
    if (!word.empty() && !same_name(word, "OVERLAP_F_B")) {
      add_table_cell({word, "cell", where}, passes);
    }
    const char mark = end < row.size() ? row[end] : ' ';
    row.remove_prefix(std::min(end + 1, row.size()));
    if (mark == '(' && pair == kNone) {
      pair = passes.size();
    } else if (mark == ')' && pair != kNone && passes.size() == pair + 2) {
      if (passes.back().kind == PassKind::forward) std::swap(passes[pair], passes.back());
      passes[std::exchange(pair, kNone)].with_next = true;
    } else if (mark == '(' || mark == ')') {
      throw InputError{where, "brackets must hold two passes", kCellHint};
    }
  }
  if (pair != kNone) throw InputError{where, "a bracket is not closed", kCellHint};
  return passes;
}

}  // namespace

PipelineTable parse_pipeline_table(std::string_view text, const std::string& file) {
  PipelineTable table;
  std::vector<std::uint32_t>& stage_of = table.layout.stage_of;
  std::vector<std::int64_t> lines;  // By stage.
  for (std::int64_t line = 1; !text.empty(); ++line) {
    const std::string_view row = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(row.size() + 1, text.size()));
    std::vector<PipelinePass> passes = parse_table_row(row.substr(0, row.find('#')), {file, line});
    if (passes.empty()) continue;
    for (const PipelinePass& pass : passes) {
      if (pass.chunk >= stage_of.size()) stage_of.resize(pass.chunk + 1, kNone);
      stage_of[pass.chunk] = std::min(stage_of[pass.chunk], size32(lines));
      table.micro_batches = std::max(table.micro_batches, pass.micro_batch + 1);
    }
    lines.push_back(line);
    table.passes.push_back(std::move(passes));
  }
  const auto absent = std::ranges::find(stage_of, kNone);
  if (stage_of.empty() || absent != stage_of.end()) {
    throw InputError{{file},
                     fmt::format("no row has a pass of chunk {}", absent - stage_of.begin()),
                     "give each stage a row, and number the chunks from 0 without a gap"};
  }
  table.layout.stages = size32(lines);
  table.layout.model_chunks = size32(stage_of);
  if (const std::optional<ScheduleFault> fault = find_fault(table)) {
    throw InputError{{file, lines[fault->stage]},
                     fault->problem,
                     "each micro-batch needs F and then B, or F, I and W, in every chunk, and each "
                     "pass must come after those that it needs"};
  }
  count_receives(table);
  return table;
}

}  // namespace astra::workloads
