#include "astra_core/limits.hpp"
#include "tools/command.hpp"
#include "tools/number_list.hpp"
#include "tools/report/report.hpp"
#include "tools/synthesis/schedule_files.hpp"
#include "tools/synthesis/views.hpp"

namespace astra {
namespace {

constexpr auto kCompareChoices = std::to_array<Named<std::optional<bool>>>({
    {"auto", std::nullopt},
    {"always", true},
    {"never", false},
});

void read_synthesis_size(const Arguments& arguments, synthesis::Question& question) {
  const auto size_of = [](const Field& field) {
    const Bytes size = parse_size(field);
    if (size.count == 0) field.refuse("is empty", "give a size above zero, such as 64MiB");
    return size;
  };
  const auto size = arguments.find("size");
  const auto chunk = arguments.find("chunk-size");
  const auto count = arguments.find("chunks-per-npu");
  if (size && chunk) {
    throw UsageError{"--size and --chunk-size both give the size", "leave out one of them"};
  }
  if (!size && !(chunk && count)) {
    throw UsageError{"no size is given",
                     "add --size 64MiB, or both --chunks-per-npu 4 and --chunk-size 1MiB"};
  }
  if (size) question.request.size = size_of({*size, "--size"});
  if (chunk) question.chunk = size_of({*chunk, "--chunk-size"});
  if (count) {
    question.request.chunks_each =
        static_cast<std::uint32_t>(parse_integer({*count, "--chunks-per-npu"}, 1, kMaxChunks));
  }
}

synthesis::Question synthesis_question(const Arguments& arguments) {
  synthesis::Question question;
  synthesis::Request& request = question.request;
  request.kind = parse_choice({arguments.operand, "collective"}, synthesis::kKinds);
  read_synthesis_size(arguments, question);
  request.search.effort =
      parse_choice({arguments.find("effort").value_or("normal"), "--effort"}, kEfforts);
  question.compare =
      parse_choice({arguments.find("compare").value_or("auto"), "--compare"}, kCompareChoices);
  if (const auto degree = arguments.find("unwind"); degree && !same_name(*degree, "auto")) {
    request.degree = static_cast<std::uint32_t>(parse_integer({*degree, "--unwind"}, 1, kMaxNpus));
  }
  if (const auto root = arguments.find("root")) {
    if (!has_root(request.kind))
      throw UsageError{"only a broadcast has a root", "leave out --root"};
    question.root = static_cast<NpuId>(parse_integer({*root, "--root"}, 0, kMaxNpus - 1));
  }
  question.npus = named_members(arguments);
  for (const std::string& list : arguments.all("fail-npu")) {
    for (const std::uint32_t npu : parse_number_list({Value::Kind::scalar, "--fail-npu", list})) {
      question.failed.push_back(NpuId{npu});
    }
  }
  return question;
}

Report run_synthesize(const Arguments& arguments) {
  synthesis::Question question = synthesis_question(arguments);
  const Settings settings = settings_of(arguments);
  std::optional<msccl::Runtime> runtime;
  if (const auto name = arguments.find("runtime")) {
    runtime = parse_choice({*name, "--runtime"}, msccl::kRuntimes);
  }
  const synthesis::ScheduleFiles files{arguments.all("output"), arguments.find("report"), runtime,
                                       settings};
  files.constrain(question.request);
  question.request.search.seed = settings.seed;
  question.request.search.threads = settings.threads;
  question.request.search.progress = arguments.progress;

  synthesis::Answer answer = synthesis::synthesize_on(settings, std::move(question));
  std::vector<std::string> written = files.write(answer.made, answer.warnings);
  if (const auto page = arguments.find("report")) written.push_back(*page);
  Report report{.data = synthesis::answer_json(settings, answer),
                .summary = synthesis::summary_text(settings, answer, written),
                .warnings = answer.warnings};
  report.draw = [settings = kept(settings), answer = kept(std::move(answer))](const OnProgress&) {
    return synthesis::answer_page(*settings, *answer);
  };
  return report;
}

}  // namespace

Command synthesize_command() {
  return {
      .name = "synthesize",
      .operand = "KIND",
      .summary = "Makes a collective for the links of a network, and proves how good it is",
      .example = "synthesize all-gather --size 64MiB --cluster examples/mesh.yml --output mesh.xml",
      .flags = {{"size", "SIZE", "The whole buffer on one rank, as nccl-tests counts it"},
                {"chunks-per-npu", "K",
                 "Chunks of each NPU's share; of each pair's in an all-to-all, and of the whole in "
                 "a broadcast (default: the fastest)"},
                {"chunk-size", "SIZE", "With --chunks-per-npu, in place of --size"},
                {"unwind", "DEGREE",
                 "How many peers an NPU sends to through a switch (default: the fastest)"},
                {"ranks", "NPUS", "The NPUs that take part: a count, or a list such as 0-3,8"},
                {"root", "NPU", "Where a broadcast starts (default: the first)"},
                {"fail-npu", "NPUS", "Takes these NPUs and their links out of the network"},
                {"effort", "LEVEL",
                 "The search's work: fast (one pass), normal or high (default: normal)"},
                {"compare", "WHEN",
                 "Simulates it beside the built-in algorithms: always, never, or auto for up to "
                 "128 NPUs (default: auto)"},
                {"output", "FILE",
                 "Writes the transfers (.csv), MSCCL's XML (.xml) or ASTRA-sim's traces (.et) "
                 "(repeatable)",
                 CommandFlag::Role::output},
                {"runtime", "NAME",
                 "What is to load the XML: rccl, msccl or azure (default: the first with room)"},
                kReportFlag,
                kJsonFlag},
      .topics = {Topic::cluster, Topic::simulation},
      .run = run_synthesize,
      .accuracy =
          "The schedule is verified on symbolic data, and its bounds are proved for the link "
          "model. No exported schedule has been timed on a GPU.",
  };
}

}  // namespace astra
