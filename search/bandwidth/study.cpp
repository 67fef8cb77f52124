#include "search/bandwidth/study.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/format.h>

#include "search/bandwidth/libra/layers.hpp"
#include "search/bandwidth/problem/constraints.hpp"
#include "search/bandwidth/simulated/scaling.hpp"
#include "search/bandwidth/simulated/traffic.hpp"
#include "simulation/planning/default_plan.hpp"

namespace astra::search::bandwidth {

using simulation::Settings;
using topologies::NetworkSpec;

namespace {

/// The plan that `simulate` would choose.
workloads::Plan default_plan(std::size_t /*source*/, const Settings& settings) {
  const auto topology = topologies::build_topology(settings.cluster.network, settings.seed);
  const simulation::Job& job = settings.jobs.front();
  Warnings repeated;
  return simulation::parallelism::choose_plan(
             settings, job, *topology, simulation::Placer{*topology, settings.seed, settings.npus},
             simulation::load_model(job, settings.shared, repeated), repeated, {})
      .plan;
}

/// Names the demand, and gives it a segment for each program of its testbed.
void measure_ranks(Demand& demand, const Loop& loop) {
  if (const auto& model = demand.testbed->model()) {
    demand.name =
        fmt::format("{} ({})", model->model.name, workloads::describe_plan(model->resolved.plan));
  }
  demand.segments.clear();
  for (std::vector<Amount>& amounts : derive_amounts(*demand.testbed)) {
    // The simulator would still send what the formula had given no bandwidth.
    for (std::size_t part = 0; part < amounts.size(); ++part) {
      if (amounts[part].transfers.empty() || loop.names(part)) continue;
      throw InputError{{"--loop"},
                       fmt::format("{} has traffic of the part \"{}\", which the loop omits",
                                   demand.name, kRankParts[part].symbol),
                       "add it to a sum, or to a max() if it runs beside the rest"};
    }
    demand.segments.push_back({std::move(amounts)});
  }
}

void add_to_formula(Demand& demand, const Loop& loop, Formula& formula) {
  demand.time = {};
  std::vector<Sum> times;
  for (Demand::Segment& segment : demand.segments) {
    segment.time = loop.time(segment.amounts, formula);
    if (demand.in_turn) {
      demand.time.add(segment.time);
    } else {
      times.push_back(segment.time);
    }
  }
  demand.time.add(formula.maximum(std::move(times)));
  formula.total.add(demand.time, demand.weight);
}

std::vector<std::string> names_of_dimensions(const NetworkSpec& network) {
  std::vector<std::string> names(network.dimensions.size());
  std::ranges::transform(network.dimensions, names.begin(), &topologies::DimensionSpec::name);
  return names;
}

/// Reads the files of a request, in LIBRA's formats or in ours.
class StudyLoader {
 public:
  explicit StudyLoader(const Request& request)
      : request_{request},
        by_layers_{!request.communicators.empty()},
        vocabulary_{by_layers_ ? kLayerVocabulary : kRankVocabulary},
        loop_{parse_loop(request.loop, vocabulary_)},
        study_{.loop = request.loop,
               .problem = {.objective = request.objective},
               .constraints = request.constraints,
               .budgets = request.budgets,
               .effort = request.effort.value_or(by_layers_ ? Effort::fast : Effort::normal),
               .find_plan = default_plan} {
    if (request.network) libra_ = read_libra_network(*request.network, study_.warnings);
  }

  Study load() {
    const std::size_t count = std::max<std::size_t>(request_.workloads.size(), 1);
    for (std::size_t index = 0; index < count; ++index)
      study_.sources.push_back(settings_for(index));
    study_.settings = study_.sources.front();
    study_.warnings.add(study_.settings.warnings);
    describe_network();
    // The constraints are checked now, so that a mistake does not wait for a large trace to load.
    static_cast<void>(parse_constraints(
        study_.constraints, study_.problem,
        study_.budgets.empty() ? std::nullopt : std::optional{study_.budgets.front()}));
    for (std::size_t index = 0; index < count; ++index) add_demand(index);
    return std::move(study_);
  }

 private:
  [[nodiscard]] Settings settings_for(std::size_t index) const {
    std::vector<simulation::Option> options;
    if (libra_) {
      options.push_back({"set", "cluster=" + libra_->cluster});
    } else if (request_.network) {
      options.push_back({"network", *request_.network});
    }
    for (const simulation::Option& option : request_.settings) {
      if (libra_ && (option.flag == "cluster" || option.flag == "system")) {
        throw simulation::UsageError{
            fmt::format("--{} cannot go with LIBRA's network file", option.flag),
            "leave one out; --set changes the cluster that the file stands for"};
      }
      options.push_back(option);
    }
    if (!request_.workloads.empty()) options.push_back({"workload", request_.workloads[index]});
    Settings settings = simulation::resolve_settings(options, {.shared = request_.shared});
    if (settings.jobs.front().workload.path.empty()) {
      throw simulation::UsageError{
          "no workload is given",
          "add --workload with a model such as gpt3-175b, a trace, a text workload, "
          "or one of LIBRA's and its --communicator"};
    }
    if (libra_) {
      settings.cluster.name = std::filesystem::path{*request_.network}.filename().string();
      settings.inputs.push_back(*request_.network);
    }
    if (request_.cost_model) settings.inputs.push_back(*request_.cost_model);
    if (by_layers_) settings.inputs.push_back(request_.communicators[index]);
    return settings;
  }

  void describe_network() {
    const simulation::Cluster& cluster = study_.settings.cluster;
    Problem& problem = study_.problem;
    problem.names = names_of_dimensions(cluster.network);
    if (libra_ && libra_->cost_names.size() == problem.size()) problem.names = libra_->cost_names;
    if (!libra_) study_.given = split_of(cluster.network);
    problem.reference = study_.given.value_or(Split{});
    problem.cost = request_.cost_model
                       ? read_cost_model(*request_.cost_model, cluster.network, problem.names)
                       : cost_of(cluster, study_.warnings);
    if (problem.objective == Objective::time_by_cost &&
        (!problem.cost || problem.cost->at(Split(problem.size(), 1)) == 0)) {
      throw InputError{
          {cluster.name}, "perf-per-cost needs prices, and the network has none", kHowToPrice};
    }
    if (study_.given && study_.constraints.empty() && study_.budgets.empty()) {
      study_.constraints = {fmt::format(
          "total == {:.12g}", std::accumulate(study_.given->begin(), study_.given->end(), 0.0))};
    }
  }

  void add_demand(std::size_t index) {
    const Settings& settings = study_.sources[index];
    Demand demand{.name = settings.jobs.front().name,
                  .weight = request_.weights.empty() ? 1 : request_.weights[index],
                  .vocabulary = &vocabulary_,
                  .in_turn = by_layers_};
    if (by_layers_) {
      add_layers(demand, settings, request_.communicators[index]);
    } else {
      add_ranks(demand, settings);
    }
    add_to_formula(demand, loop_, study_.problem.time);
    study_.demands.push_back(std::move(demand));
  }

  void add_layers(Demand& demand, Settings settings, const std::string& communicator_path) {
    simulation::Job& job = settings.jobs.front();
    const workloads::WorkloadFiles& files = job.workload;
    std::vector<LayerPasses> layers = read_layers(files.path);
    if (job.training || !files.groups.empty() || files.replicate != 0 || files.passes != 1) {
      throw InputError{
          {files.path},
          "a plan, --groups, --replicate and --passes do not apply to LIBRA's workloads",
          "leave them out: the layers and the communicator give the whole step"};
    }
    const NetworkSpec network = settings.cluster.network;
    const Communicator communicator =
        read_communicator(communicator_path, network, study_.warnings);
    if (study_.effort != Effort::fast) {
      job.npus = 0;
      demand.testbed = std::make_shared<const Testbed>(
          settings, workload_of(layers, communicator, loop_, network, files.path), study_.warnings);
    }
    demand.segments.reserve(layers.size());
    for (LayerPasses& layer : layers) {
      for (LayerPass& pass : layer) {
        pass.compute *= job.device_factor();
        pass.bytes *= job.communication_scale;
      }
      demand.segments.push_back({amounts_of(layer, communicator, network)});
    }
  }

  void add_ranks(Demand& demand, const Settings& settings) {
    const std::string& path = settings.jobs.front().workload.path;
    try {
      demand.testbed = std::make_shared<const Testbed>(settings, std::nullopt, study_.warnings);
    } catch (const InputError&) {
      if (!is_libra_workload(path)) throw;
      throw InputError{{path},
                       "this is one of LIBRA's workloads, which names no groups",
                       "add --communicator FILE after it"};
    }
    const auto& model = demand.testbed->model();
    demand.has_open_plan = model && model->resolved.chosen;
    measure_ranks(demand, loop_);
  }

  const Request& request_;
  bool by_layers_;
  const Vocabulary& vocabulary_;
  Loop loop_;
  std::optional<LibraNetwork> libra_;
  Study study_;
};

}  // namespace

Study load_study(const Request& request) { return StudyLoader{request}.load(); }

Study study_of_models(std::vector<Settings> sources, std::span<const double> weights,
                      PlanFinder find_plan) {
  const NetworkSpec& network = sources.front().cluster.network;
  const Split split = split_of(network);
  Study study{.settings = sources.front(),
              .given = split,
              .loop = "no_overlap",
              .problem = {.names = names_of_dimensions(network), .reference = split},
              .effort = Effort::normal,
              .sources = std::move(sources),
              .find_plan = std::move(find_plan)};
  for (const double weight : weights) {
    study.demands.push_back(
        {.weight = weight, .vocabulary = &kRankVocabulary, .has_open_plan = true});
  }
  return replanned(std::move(study), split);
}

Study replanned(Study study, const Split& split) {
  const Loop loop = parse_loop(study.loop, kRankVocabulary);
  study.problem.time = {};
  for (std::size_t index = 0; index < study.demands.size(); ++index) {
    Demand& demand = study.demands[index];
    if (demand.has_open_plan) {
      Settings settings = study.sources[index];
      Settings moved = settings;
      moved.cluster.network = with_split(settings.cluster.network, split);
      settings.jobs.front().training->plan = study.find_plan(index, moved);
      Warnings repeated;
      demand.testbed = std::make_shared<const Testbed>(settings, std::nullopt, repeated);
      measure_ranks(demand, loop);
    }
    add_to_formula(demand, loop, study.problem.time);
  }
  return study;
}

}  // namespace astra::search::bandwidth
