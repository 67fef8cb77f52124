#include "astra_core/limits.hpp"
#include "tools/command.hpp"
#include "tools/number_list.hpp"
#include "tools/report/report.hpp"
#include "tools/synthesis/report.hpp"
#include "tools/synthesis/schedule_files.hpp"

namespace astra::tools {

using simulation::UsageError;

namespace {

constexpr auto kCompareChoices = std::to_array<Named<std::optional<bool>>>({
    {"auto", std::nullopt},
    {"always", true},
    {"never", false},
});

struct SynthesisRequest {
  CollectiveKind kind{};
  std::optional<Bytes> size;
  std::optional<std::uint32_t> chunks_each;
  std::optional<Bytes> chunk;
  std::optional<std::uint32_t> degree;
  std::vector<NpuId> members;
  std::optional<std::uint32_t> root;
  std::vector<std::vector<std::uint32_t>> failed;
  Effort effort = Effort::normal;
  std::optional<bool> compare;
  std::vector<std::string> outputs;
  std::optional<collectives::msccl::Runtime> runtime;
};

Bytes parse_size_above_zero(const Field& field) {
  const Bytes size = parse_size(field);
  if (size.count == 0) field.refuse("is empty", "give a size above zero, such as 64MiB");
  return size;
}

simulation::synthesis::Question synthesis_question(const SynthesisRequest& asked) {
  if (asked.size && asked.chunk) {
    throw UsageError{"--size and --chunk-size both give the size", "leave out one of them"};
  }
  if (!asked.size && !(asked.chunk && asked.chunks_each)) {
    throw UsageError{"no size is given",
                     "add --size 64MiB, or both --chunks-per-npu 4 and --chunk-size 1MiB"};
  }
  if (asked.root && !has_root(asked.kind)) {
    throw UsageError{"only a broadcast has a root", "leave out --root"};
  }
  simulation::synthesis::Question question{
      .chunk = asked.chunk, .npus = asked.members, .compare = asked.compare};
  collectives::synthesis::Request& request = question.request;
  request.kind = asked.kind;
  request.size = asked.size.value_or(Bytes{});
  request.chunks_each = asked.chunks_each.value_or(0);
  request.degree = asked.degree.value_or(0);
  request.search.effort = asked.effort;
  if (asked.root) question.root = NpuId{*asked.root};
  for (const std::vector<std::uint32_t>& list : asked.failed) {
    for (const std::uint32_t npu : list) question.failed.push_back(NpuId{npu});
  }
  return question;
}

Report run_synthesize(const SynthesisRequest& asked, const simulation::Arguments& arguments) {
  simulation::synthesis::Question question = synthesis_question(asked);
  check_members(asked.members, arguments);
  const simulation::Settings settings = simulation::settings_of(arguments);
  const synthesis::ScheduleFiles files{asked.outputs, arguments.report(), asked.runtime, settings};
  files.constrain(question);
  question.request.search.seed = settings.seed;
  question.request.search.threads = settings.threads;
  question.request.search.progress = arguments.progress;

  simulation::synthesis::Answer answer =
      simulation::synthesis::synthesize_on(settings, std::move(question));
  std::vector<std::string> written = files.write(answer);
  if (const auto page = arguments.report()) written.push_back(*page);
  return synthesis::synthesis_report(settings, kept(std::move(answer)), written);
}

}  // namespace

Command synthesize_command() {
  using R = SynthesisRequest;
  return make_command(
      {.name = "synthesize",
       .operand = "KIND",
       .summary = "Makes a collective for the links of a network, and proves how good it is",
       .example =
           "synthesize all-gather --size 64MiB --cluster examples/mesh.yml --output mesh.xml",
       .topics = {Topic::cluster, Topic::simulation},
       .accuracy = "The schedule is verified on symbolic data, and its bounds are proved for ideal "
                   "links. No exported schedule has been timed on a GPU."},
      run_synthesize,
      {
          {operand("collective"), &R::kind, codec::kChoice<collectives::synthesis::kKinds>},
          {flag("size", "SIZE", "The whole buffer on one rank, as nccl-tests counts it"), &R::size,
           flag_codec::kParsedBy<parse_size_above_zero>},
          {flag("chunks-per-npu", "K",
                "Chunks of each NPU's share; of each pair's in an all-to-all, and of the whole in "
                "a broadcast (default: the fastest)"),
           &R::chunks_each, codec::kCount<kMaxChunks>},
          {flag("chunk-size", "SIZE",
                "The size of one chunk; with --chunks-per-npu, it takes the place of --size"),
           &R::chunk, flag_codec::kParsedBy<parse_size_above_zero>},
          {flag("unwind", "DEGREE",
                "How many peers an NPU sends to through a switch (default: the fastest)"),
           &R::degree, codec::kCountOrAuto<kMaxNpus>},
          {flag("ranks", "NPUS", "The NPUs that take part: a count, or a list such as 0-3,8"),
           &R::members, flag_codec::kMembers},
          {flag("root", "NPU", "Where a broadcast starts (default: the first)"), &R::root,
           codec::kCount<kMaxNpus - 1, 0>},
          {flag("fail-npu", "NPUS",
                "Takes these NPUs and their links out of the network, which must have no "
                "shared_bandwidth"),
           &R::failed, flag_codec::kNumberList},
          {flag("effort", "LEVEL", "The search's work: fast (one pass), normal or high"),
           &R::effort, codec::kChoice<kEfforts>},
          {flag("compare", "WHEN",
                "Simulates it beside the built-in algorithms: always, never, or auto for up to 128 "
                "NPUs and a million transfers"),
           &R::compare, codec::kChoice<kCompareChoices>},
          {output_flag("output", "FILE",
                       "Writes the timetable as transfers (.csv), MSCCL's XML (.xml) or "
                       "ASTRA-sim's traces (.et), or the trees (.trees)"),
           &R::outputs, flag_codec::kFile},
          {flag("runtime", "NAME",
                "What is to load the XML: rccl, msccl or azure (default: the first with room)"),
           &R::runtime, codec::kChoice<collectives::msccl::kRuntimes>},
      });
}

}  // namespace astra::tools
