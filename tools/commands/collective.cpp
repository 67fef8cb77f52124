#include "simulation/collective_timing.hpp"
#include "simulation/settings/codec.hpp"
#include "tools/command.hpp"
#include "tools/number_list.hpp"
#include "tools/output/json.hpp"
#include "tools/output/summary.hpp"

namespace astra {
namespace {

/// "1MiB", "8B..8GiB" for each doubling, or a list of those.
std::vector<Bytes> parse_sizes(const std::string& text) {
  std::vector<Bytes> sizes;
  for (const Value& item : split_items({Value::Kind::scalar, "--size", text})) {
    const std::string_view range = item.text;
    const auto dots = range.find("..");
    sizes.push_back(parse_size({range.substr(0, dots), item.key}));
    if (dots == std::string_view::npos) continue;
    const Bytes last = parse_size({range.substr(dots + 2), item.key});
    if (sizes.back().count == 0 || sizes.back() > last) {
      item.field().refuse("cannot be doubled through", "go up from above zero, as in 8B..8GiB");
    }
    while (sizes.back().count <= last.count / 2) sizes.push_back(sizes.back() * 2);
  }
  return sizes;
}

Output run_collective(const Arguments& arguments) {
  const CollectiveKind kind = parse_choice({arguments.operand, "collective"}, kCollectiveKinds);
  if (kind != CollectiveKind::barrier && !arguments.has("size")) {
    throw UsageError{"no size is given", "add --size 64MiB, or a range such as --size 8B..8GiB"};
  }
  const std::vector<Bytes> sizes = parse_sizes(arguments.find("size").value_or("0"));
  const Settings settings = settings_of(arguments);
  std::vector<NpuId> members;
  if (const auto ranks = arguments.find("ranks")) members = parse_members(*ranks);
  const CollectiveTimings timings =
      time_collective(settings, kind, sizes, members, nullptr, arguments.progress);
  return {(arguments.has("json") ? collective_json : collective_summary)(settings, kind, timings),
          timings.warnings};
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
                 "a range, and commas join several"},
                {"ranks", "NPUS",
                 "The NPUs that take part: a count, or a list such as 0-3,8 or 0-63:8 (every "
                 "eighth)"},
                kJsonFlag},
      .topics = {Topic::cluster, Topic::collectives, Topic::simulation},
      .run = run_collective,
  };
}

}  // namespace astra
