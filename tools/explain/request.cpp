#include "tools/explain/request.hpp"

#include <algorithm>

#include "astra_core/io/file.hpp"
#include "tools/explain/tables.hpp"
#include "tools/explain/trace_events.hpp"
#include "tools/number_list.hpp"
#include "tools/output_files.hpp"
#include "tools/text/layout.hpp"

namespace astra {
namespace {

struct OutputFile {
  CommandFlag flag;
  std::vector<bool Details::*> needs;
  std::string (*content)(const Result&);
};

std::vector<OutputFile> output_table() {
  return {
      {{"links", "FILE", "Writes a CSV row for each link: its bytes and its time in use",
        CommandFlag::Role::output},
       {&Details::links},
       link_csv},
      {{"rank-table", "FILE", "Writes a CSV row for each rank: where its time goes",
        CommandFlag::Role::output},
       {},
       rank_csv},
      {{"collective-table", "FILE",
        "Writes a CSV row for each collective: its algorithm, time and slowdown from contention",
        CommandFlag::Role::output},
       {&Details::collectives},
       collective_csv},
      {{"timeline", "FILE", "Writes a timeline as Trace Event JSON, for Perfetto",
        CommandFlag::Role::output},
       {&Details::timeline},
       trace_events},
  };
}

}  // namespace

std::vector<CommandFlag> explain_flags() {
  std::vector<CommandFlag> flags{
      {"what-if", "",
       "Simulates again with more bandwidth, no latency, faster compute and a free "
       "network, and ranks the gains"},
      {"baseline", "RESULT.json", "Shows what changed since an earlier run with --json"},
      {kReportFlag.name, "FILE",
       "Writes one HTML page that explains the result, with the what-ifs; FILE.svg gets a chart, "
       "and FILE.csv the figures",
       CommandFlag::Role::output}};
  for (const OutputFile& output : output_table()) flags.push_back(output.flag);
  flags.push_back({"timeline-ranks", "LIST",
                   "The ranks that the timeline and the report show, such as 0,8-15 or 0-63:8"});
  return flags;
}

ExplainRequest read_explain_request(const Arguments& arguments, const Settings& settings) {
  ExplainRequest request{.details = {.what_ifs = arguments.has("what-if")}};
  if (const auto path = arguments.find(kReportFlag.name)) {
    request.outputs.push_back({std::string{kReportFlag.name}, *path});
    request.details = page_details(request.details);
  }
  for (const OutputFile& output : output_table()) {
    const auto path = arguments.find(output.flag.name);
    if (!path) continue;
    request.outputs.push_back({std::string{output.flag.name}, *path});
    for (const auto detail : output.needs) request.details.*detail = true;
  }
  if (const auto ranks = arguments.find("timeline-ranks")) {
    if (!request.details.timeline) {
      throw UsageError{"--timeline-ranks has no timeline to show", "add --timeline or --report"};
    }
    request.details.ranks = parse_number_list({Value::Kind::scalar, "--timeline-ranks", *ranks});
  }
  const auto baseline = arguments.find("baseline");
  if (baseline) request.baseline = read_baseline(*baseline);
  if (!request.outputs.empty()) {
    std::vector<std::string> inputs = input_files(settings);
    if (baseline) inputs.push_back(*baseline);
    check_outputs(request.outputs, inputs);
  }
  return request;
}

Details page_details(Details request) {
  request.links = request.collectives = request.what_ifs = request.timeline = true;
  return request;
}

void write_explanation(const ExplainRequest& request, Result& result) {
  for (const OutputFile& output : output_table()) {
    const auto asked = std::ranges::find(request.outputs, output.flag.name, &Option::flag);
    if (asked != request.outputs.end()) write_file(asked->text, output.content(result));
  }
  const std::optional<Timeline>& timeline = result.explanation.timeline;
  if (timeline && !timeline->complete && request.details.ranks.empty()) {
    result.warnings.add(
        WarningCode::incomplete,
        fmt::format("the timeline shows {} of {}, to keep it small; --timeline-ranks names others",
                    timeline->ranks.size(),
                    counted(std::ssize(result.jobs.front().ranks), "rank")));
  }
}

}  // namespace astra
