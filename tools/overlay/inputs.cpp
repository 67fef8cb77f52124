#include "tools/overlay/inputs.hpp"

#include <fmt/core.h>

#include "simulation/simulate.hpp"

namespace astra::overlay {
namespace {

constexpr std::int64_t kMaxLocalSteps = 10'000;
constexpr double kBytesPerParameter = 2;

/// Calls `read` with the flag's text, if it is given.
void if_given(const Arguments& arguments, std::string_view flag, const auto& read) {
  const std::optional<std::string> text = arguments.find(flag);
  if (text) read(Field{*text, fmt::format("--{}", flag)});
}

/// A flag that every site overrides would look as if it had no effect on the result.
void warn_if_overridden(const Arguments& arguments, std::string_view flag,
                        const SiloNetwork& network, const auto& member, Warnings& warnings) {
  const auto has_its_own = [&](const Site& site) { return (site.*member).has_value(); };
  if (arguments.has(flag) && std::ranges::all_of(network.sites(), has_its_own)) {
    warnings.add(WarningCode::ignored,
                 fmt::format("--{} is not used: the network gives every silo its own", flag));
  }
}

void fill_from_workload(const Settings& settings, Conditions& conditions, Warnings& warnings) {
  const Result result = simulate(settings);
  warnings.add(result.warnings);
  const JobResult& job = result.jobs.front();
  if (!conditions.compute_time) conditions.compute_time = job.time();
  if (conditions.model_size == Bytes{} && job.model) {
    const double parameters = total_parameters(job.model->planned.model);
    conditions.model_size = {static_cast<std::int64_t>(kBytesPerParameter * parameters)};
  }
}

}  // namespace

std::vector<CommandFlag> overlay_flags() {
  return {
      {"network", "FILE", "The silos: GML, GraphML, or a CSV of sites or of measured links"},
      {"model-size", "SIZE",
       "What a silo sends in a round (default: 2 bytes a parameter of --workload)"},
      {"compute-time", "TIME", "One local step (default: a step of --workload on --cluster)"},
      {"local-steps", "N", "Steps that a silo takes in each round (default: 1)"},
      {"core-bandwidth", "RATE",
       "Of every link between silos (default: its own speed, or else 1Gb/s)"},
      {"access-bandwidth", "RATE", "Of each silo, up and again down (default: 10Gb/s)"},
      {"design", "NAME", "star, mst, mbst, ring, matcha, matcha+ or best (default: best)"},
      {"overlay", "FILE", "Scores the overlay in these rows of src,dst instead"},
      {"effort", "LEVEL", "The search's work: fast, normal or high (default: normal)"},
      {"rank-by", "NAME",
       "What chooses among the search's overlays: formula or simulation (default: simulation)"},
      {"target-loss", "SHARE",
       "Training ends at this share of its first excess loss (default: 1%)"},
      {"output", "FILE", "Writes the overlay's arcs as rows of src,dst", CommandFlag::Role::output},
      kReportFlag,
      kJsonFlag,
  };
}

Settings overlay_settings(const Arguments& arguments) {
  const auto has = [&](std::string_view flag) {
    return std::ranges::count(arguments.settings, flag, &Option::flag) > 0;
  };
  if (has("workload") && !has("cluster") && !has("scenario") && !has("set")) {
    // The usual hint offers --network, which here names the silos.
    throw UsageError{"the workload has no cluster to run on in each silo",
                     "add --cluster with a file or a preset such as dgx-h100"};
  }
  if (has("workload") || has("scenario")) return settings_of(arguments);
  Settings settings{.jobs = {Job{}}, .seed = seed_of(arguments), .threads = threads_of(arguments)};
  for (const auto& [flag, text] : arguments.settings) {
    if (flag == "backend") {
      settings.backend = parse_choice({text, "--backend"}, kBackends);
    } else if (flag != "seed" && flag != "threads") {
      throw UsageError{
          fmt::format("--{} is about each silo's step, and no workload is given", flag),
          "add --workload, or leave it out"};
    }
  }
  return settings;
}

StudyRequest read_request(const Arguments& arguments, const Settings& settings) {
  StudyRequest request;
  request.search = {
      .seed = settings.seed, .threads = settings.threads, .progress = arguments.progress};
  if (traits_of(settings.backend).forwards) {
    throw UsageError{"an overlay's links have no switches, which the packet backend needs",
                     "use --backend flow"};
  }
  request.backend = settings.backend;
  if_given(arguments, "design", [&](const Field& field) {
    if (arguments.has("overlay")) {
      throw UsageError{"--design and --overlay both say which overlay to use", "leave one out"};
    }
    request.design = parse_choice(field, kDesigns);
  });
  if (arguments.has("overlay")) request.design = Design::given;
  if_given(arguments, "effort",
           [&](const Field& field) { request.search.effort = parse_choice(field, kEfforts); });
  if_given(arguments, "rank-by",
           [&](const Field& field) { request.ranking = parse_choice(field, kRankings); });
  if_given(arguments, "target-loss", [&](const Field& field) {
    request.target_loss = parse_share(field);
    if (request.target_loss <= 0 || request.target_loss >= 1) {
      field.refuse("is not between 0 and 100%", "write a share such as 1%");
    }
  });
  return request;
}

Conditions read_conditions(const Arguments& arguments, const Settings& settings,
                           const SiloNetwork& network, Warnings& warnings) {
  Conditions conditions;
  if_given(arguments, "model-size", [&](const Field& field) {
    conditions.model_size = parse_size(field);
    if (conditions.model_size == Bytes{}) field.refuse("is zero", "write a size such as 100MB");
  });
  if_given(arguments, "compute-time",
           [&](const Field& field) { conditions.compute_time = parse_time(field); });
  if_given(arguments, "local-steps", [&](const Field& field) {
    conditions.local_steps = static_cast<std::uint32_t>(parse_integer(field, 1, kMaxLocalSteps));
  });
  if_given(arguments, "core-bandwidth",
           [&](const Field& field) { conditions.core_bandwidth = parse_bandwidth(field); });
  if_given(arguments, "access-bandwidth",
           [&](const Field& field) { conditions.access_bandwidth = parse_bandwidth(field); });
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
  if (has_workload) fill_from_workload(settings, conditions, warnings);
  if (conditions.model_size == Bytes{}) {
    throw UsageError{
        has_workload ? "the workload is no model, so the model's size is not known"
                     : "no model size is given",
        "add --model-size, such as 100MB, or --workload with a model such as llama3-8b"};
  }
  return conditions;
}

}  // namespace astra::overlay
