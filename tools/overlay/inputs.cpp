#include "tools/overlay/inputs.hpp"

#include <fmt/core.h>

#include "simulation/simulate.hpp"
#include "workloads/transformer/generate.hpp"

namespace astra::tools::overlay {

using search::overlay::Conditions;
using search::overlay::Site;
using simulation::Arguments;
using simulation::Settings;
using simulation::UsageError;

namespace {

constexpr std::int64_t kMaxLocalSteps = 10'000;
constexpr double kBytesPerParameter = 2;

Bytes parse_model_size(const Field& field) {
  const Bytes size = parse_size(field);
  if (size == Bytes{}) field.refuse("is zero", "write a size such as 100MB");
  return size;
}

double parse_target_loss(const Field& field) {
  const double share = parse_share(field);
  if (share <= 0 || share >= 1)
    field.refuse("is not between 0 and 100%", "write a share such as 1%");
  return share;
}

/// A flag that every site overrides would look as if it had no effect on the result.
void warn_if_overridden(const Arguments& arguments, std::string_view flag,
                        const search::overlay::SiloNetwork& network, const auto& member,
                        Warnings& warnings) {
  const auto has_its_own = [&](const Site& site) { return (site.*member).has_value(); };
  if (simulation::gives_any(arguments.own, {flag}) &&
      std::ranges::all_of(network.sites(), has_its_own)) {
    warnings.add(WarningCode::ignored,
                 fmt::format("--{} is not used: the network gives every silo its own", flag));
  }
}

/// Fills in the compute time and the model's size from a simulated step. Each silo is one site of
/// the workload's plan, whose keys for local steps then give the round.
void fill_from_workload(Settings settings, bool gives_local_steps, Conditions& conditions,
                        Warnings& warnings) {
  double bytes_each = kBytesPerParameter;
  if (auto& training = settings.jobs.front().training; training && training->plan.local_steps > 1) {
    workloads::Plan& plan = training->plan;
    if (!gives_local_steps) conditions.local_steps = plan.local_steps;
    bytes_each = workloads::bytes_of(plan.outer_precision);
    if (plan.outer_fragments > 1 || plan.outer_overlap > 0) {
      warnings.add(
          WarningCode::ignored,
          "plan.outer_fragments and plan.outer_overlap are not used: in an overlay, a silo "
          "sends its whole model and then waits");
    }
    plan.local_steps = 1;
  }
  const simulation::Result result = simulation::simulate(settings);
  warnings.add(result.warnings);
  const simulation::JobResult& job = result.jobs.front();
  if (!conditions.compute_time) conditions.compute_time = job.time();
  if (conditions.model_size == Bytes{} && job.model) {
    const simulation::PlannedModel& planned = job.model->planned;
    conditions.model_size = {static_cast<std::int64_t>(
        bytes_each *
        workloads::trained_parameters(planned.model, planned.resolved.plan, settings.cluster.npu))};
  }
}

}  // namespace

Section<OverlayRequest> overlay_flags() {
  using R = OverlayRequest;
  return {
      {flag("network", "FILE", "The silos: GML, GraphML, or a CSV of sites or of measured links"),
       &R::network, flag_codec::kFile},
      {flag("model-size", "SIZE",
            "What a silo sends in a round (default: 2 bytes a parameter of --workload)"),
       &R::model_size, flag_codec::kParsedBy<parse_model_size>},
      {flag("compute-time", "TIME",
            "The time of one local step (default: a step of --workload on --cluster)"),
       &R::compute_time, codec::time},
      {flag("local-steps", "N", "Steps that a silo takes in each round"), &R::local_steps,
       codec::kCount<kMaxLocalSteps>},
      {flag("core-bandwidth", "RATE",
            "The bandwidth of every link between silos, each way (default: its own speed, or else "
            "1Gb/s)"),
       &R::core_bandwidth, codec::bandwidth},
      {flag("access-bandwidth", "RATE",
            "The bandwidth of each silo's own link, up and again down (default: 10Gb/s)"),
       &R::access_bandwidth, flag_codec::kParsedBy<parse_bandwidth>},
      {flag("design", "NAME",
            "The design to show beside the star: star, mst, mbst, ring, matcha or matcha+; or "
            "best, which is searched for and shown beside all (default: best)"),
       &R::design, codec::kChoice<search::overlay::kDesigns>},
      {flag("overlay", "FILE", "Scores the overlay in these rows of src,dst instead"), &R::overlay,
       flag_codec::kFile},
      {flag("effort", "LEVEL", "The search's work: fast, normal or high (default: normal)"),
       &R::effort, codec::kChoice<kEfforts>},
      {flag(
           "rank-by", "NAME",
           "What chooses among the search's overlays: formula or simulation (default: simulation)"),
       &R::ranking, codec::kChoice<search::overlay::kRankings>},
      {flag("target-loss", "SHARE", "Training ends at this share of its first excess loss"),
       &R::target_loss, codec::kNumber<parse_target_loss>},
      {output_flag("output", "FILE", "Writes the overlay's arcs as rows of src,dst"), &R::output,
       flag_codec::kFile},
  };
}

Settings overlay_settings(const Arguments& arguments) {
  const std::vector<simulation::Option>& options = arguments.settings;
  if (simulation::gives_any(options, {"workload"}) &&
      !simulation::gives_any(options, {"cluster", "scenario", "set"})) {
    // The usual hint offers --network, which here names the silos.
    throw UsageError{"the workload has no cluster to run on in each silo",
                     "add --cluster with a file or a preset such as dgx-h100"};
  }
  if (simulation::gives_any(options, {"workload", "scenario"}))
    return simulation::settings_of(arguments);
  Settings settings{.jobs = {simulation::Job{}}, .threads = available_threads()};
  for (const auto& [flag, text] : options) {
    const Value value = scalar_of({text, "--" + flag});
    if (flag == "backend") {
      settings.backend = codec::kChoice<backends::kBackends>.parse(value);
    } else if (flag == "seed") {
      settings.seed = flag_codec::kSeed.parse(value);
    } else if (flag == "threads") {
      settings.threads = flag_codec::kThreads.parse(value);
    } else {
      throw UsageError{
          fmt::format("--{} is about each silo's step, and no workload is given", flag),
          "add --workload, or leave it out"};
    }
  }
  return settings;
}

search::overlay::StudyRequest study_request(const OverlayRequest& asked, const Settings& settings) {
  if (backends::traits_of(settings.backend).forwards) {
    throw UsageError{"an overlay's links have no switches, which the packet backend needs",
                     "use --backend flow"};
  }
  if (asked.design && asked.overlay) {
    throw UsageError{"--design and --overlay both say which overlay to use", "leave one out"};
  }
  search::overlay::StudyRequest request{.backend = settings.backend,
                                        .target_loss = asked.target_loss};
  request.design =
      asked.overlay ? search::overlay::Design::given : asked.design.value_or(request.design);
  request.search.effort = asked.effort.value_or(request.search.effort);
  request.search.seed = settings.seed;
  request.search.threads = settings.threads;
  request.ranking = asked.ranking.value_or(request.ranking);
  return request;
}

Conditions complete_conditions(Conditions conditions, const Arguments& arguments,
                               const Settings& settings,
                               const search::overlay::SiloNetwork& network, Warnings& warnings) {
  warn_if_overridden(arguments, "compute-time", network, &Site::compute_time, warnings);
  warn_if_overridden(arguments, "access-bandwidth", network, &Site::access_bandwidth, warnings);

  if (!conditions.core_bandwidth && network.assumed_speeds() > 0) {
    warnings.add(
        WarningCode::assumed,
        fmt::format("{} of the {} links have no speed, and get the median of the others, {} Mb/s; "
                    "--core-bandwidth gives all links one",
                    network.assumed_speeds(), network.links().size(),
                    static_cast<double>(network.median_speed().bytes_per_second) * 8 / 1e6));
  }

  const bool has_workload = !settings.jobs.front().workload.path.empty();
  if (has_workload) {
    fill_from_workload(settings, simulation::gives_any(arguments.own, {"local-steps"}), conditions,
                       warnings);
  }
  if (conditions.model_size == Bytes{}) {
    throw UsageError{
        has_workload ? "the workload is no model, so the model's size is not known"
                     : "no model size is given",
        "add --model-size, such as 100MB, or --workload with a model such as llama3-8b"};
  }
  return conditions;
}

}  // namespace astra::tools::overlay
