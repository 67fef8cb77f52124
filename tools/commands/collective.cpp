#include <fmt/format.h>

#include "search/sweep/values.hpp"
#include "simulation/collective_timing.hpp"
#include "simulation/settings/codec.hpp"
#include "tools/collective/page.hpp"
#include "tools/command.hpp"
#include "tools/number_list.hpp"
#include "tools/output/json.hpp"
#include "tools/output/summary.hpp"
#include "tools/output_files.hpp"
#include "tools/report/report.hpp"

namespace astra {
namespace {

constexpr std::uint64_t kMostSizes = 10'000;

/// A list of sizes and ranges, as --vary takes them.
std::vector<Bytes> parse_sizes(const std::string& list) {
  sweep::Values texts;
  for (const Value& item : split_items({Value::Kind::scalar, "--size", list})) {
    // A range knows units of every kind, and could not say what is wrong with one of size.
    static_cast<void>(parse_size({item.text.substr(0, item.text.find("..")), item.key}));
    texts.add_value_or_range(item.field(), true);
    if (texts.size() <= kMostSizes) continue;
    item.field().refuse(
        fmt::format("makes more than the limit of {} sizes", format_count(kMostSizes)),
        "take a longer step, or double, as in 8B..8GiB");
  }
  std::vector<Bytes> sizes(texts.size());
  for (std::size_t index = 0; index < sizes.size(); ++index) {
    sizes[index] = parse_size({texts[index], "--size"});
  }
  return sizes;
}

Report run_collective(const Arguments& arguments) {
  const CollectiveKind kind = parse_choice({arguments.operand, "collective"}, kCollectiveKinds);
  if (kind != CollectiveKind::barrier && !arguments.has("size")) {
    throw UsageError{"no size is given", "add --size 64MiB, or a range such as --size 8B..8GiB"};
  }
  const std::vector<Bytes> sizes = parse_sizes(arguments.find("size").value_or("0"));
  const Settings settings = settings_of(arguments);
  const std::vector<NpuId> members = named_members(arguments);
  check_outputs(arguments, settings.inputs);
  const auto timings =
      kept(time_collective(settings, kind, sizes, members, nullptr, arguments.progress));
  Report report{.data = collective_json(settings, kind, *timings),
                .summary = collective_summary(settings, kind, *timings),
                .warnings = timings->warnings};
  report.draw = [summary = report.summary, timings](const OnProgress&) {
    return collective_page(summary, *timings);
  };
  return report;
}

}  // namespace

Command collective_command() {
  return {
      .name = "collective",
      .operand = "KIND",
      .summary = "Times one collective, such as all-reduce, all-gather or all-to-all",
      .example = "collective all-reduce --size 1MiB..1GiB --cluster dgx-h100 --npus 64",
      .flags = {{"size", "SIZES",
                 "The whole buffer on one rank, as nccl-tests counts it. 8B..8GiB doubles through "
                 "a range, 8B..8GiB:x4 and 1GB..4GB:1GB take other steps, and commas join several"},
                {"ranks", "NPUS",
                 "The NPUs that take part: a count, or a list such as 0-3,8 or 0-63:8 (every "
                 "eighth)"},
                kReportFlag,
                kJsonFlag},
      .topics = {Topic::cluster, Topic::collectives, Topic::simulation},
      .run = run_collective,
      .main_table = "rows",
      .accuracy =
          "A prediction. \"astra validate collectives\" gives the errors of the presets against "
          "measured collectives, and \"astra calibrate\" fits a cluster to yours.",
  };
}

}  // namespace astra
