#include "search/cluster/request.hpp"

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <utility>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "astra_core/text.hpp"
#include "search/cluster/neighbourhood.hpp"
#include "search/cluster/record.hpp"
#include "search/sweep/build_id.hpp"
#include "search/sweep/inputs.hpp"
#include "search/sweep/merge.hpp"
#include "search/sweep/points.hpp"
#include "search/sweep/submit.hpp"
#include "simulation/settings/launches.hpp"
#include "simulation/settings/output_files.hpp"

namespace astra::search::design {

using simulation::Arguments;
using simulation::CommandForm;
using simulation::Option;
using simulation::Settings;
using simulation::UsageError;

namespace {

void check_flags(const Request& request) {
  const std::size_t workloads = std::max<std::size_t>(request.workloads.size(), 1);
  if (!request.weights.empty() && request.weights.size() != workloads) {
    throw UsageError{fmt::format("there are {} of --weight and {} of --workload",
                                 request.weights.size(), workloads),
                     "give each workload its --weight, in the same order"};
  }
  if (!request.table && (request.part || request.slurm)) {
    throw UsageError{fmt::format("--{} needs a table", request.part ? "part" : "slurm"),
                     "add --table designs.csv"};
  }
  if (request.part && (request.slurm || !request.merge.empty())) {
    throw UsageError{fmt::format("--part cannot go with --{}", request.slurm ? "slurm" : "merge"),
                     "leave one of them out"};
  }
  if (!request.slurm && (request.parts || !request.sbatch.empty())) {
    throw UsageError{fmt::format("--{} needs --slurm", request.parts ? "parts" : "sbatch"),
                     "add --slurm; to search one share here, use --part I/N"};
  }
}

void check_space(const sweep::Study& space, const CommandForm& command) {
  for (const sweep::Given& given : sweep::Study{.axes = space.axes}.written()) {
    const sweep::Parameter parameter = sweep::parameter_of(command, given);
    if (parameter.kind != sweep::Parameter::Kind::own_flag && parameter.id != "workload") continue;
    throw InputError{given.where, fmt::format("{} is no part of a design", excerpt(given.name)),
                     parameter.id == "workload"
                         ? "repeat --workload for a cluster that serves several"
                         : "run the search once for each value"};
  }
}

/// Calls `use_table`, and rewords the hints of its errors, which call the table --output as a sweep
/// does.
auto naming_the_table(const auto& use_table) {
  try {
    return use_table();
  } catch (const UsageError&) {
    throw;
  } catch (const InputError& error) {
    std::string hint = boost::replace_all_copy(error.hint(), "--output", "--table");
    boost::replace_all(hint, "; --merge still reads it as it is", "");
    throw InputError{error.where(), error.problem(), hint};
  }
}

/// The design's row. A row must hold for any objective, so it omits a refusal that only the
/// forecast made.
sweep::Row lasting_row(const Candidate& candidate, Objective objective) {
  const auto lacks_days = [](const Evaluation& evaluation) {
    return evaluation.finding.plan && !evaluation.finding.days;
  };
  if (candidate.refusal.empty() || objective != Objective::time_to_train ||
      std::ranges::none_of(candidate.evaluations, lacks_days)) {
    return row_of(candidate);
  }
  Candidate simulated = candidate;
  simulated.refusal.clear();
  return row_of(simulated);
}

class RequestRunner {
 public:
  RequestRunner(const Request& request, sweep::Study space, const CommandForm& command,
                const Arguments& arguments)
      : request_{request},
        arguments_{arguments},
        threads_{request.threads.value_or(available_threads())},
        own_inputs_{threads_},
        shared_{arguments.shared != nullptr ? *arguments.shared : own_inputs_},
        subject_{command, std::move(space)},
        goal_{.measure = {.objective = request.objective, .weights = request.weights},
              .budget = request.budget.value_or(kUnlimited),
              .power = request.power.value_or(kUnlimited),
              .free = request.free} {
    goal_.measure.weights.resize(std::max<std::size_t>(request.workloads.size(), 1), 1);
    for (const std::string& path : request.workloads) space_.fixed.push_back({"workload", path});
    if (space_.axes.empty()) choose_space();
  }

  Outcome run() {
    runner_.emplace(subject_, threads_, outcome_.warnings);
    const bool needs_inputs =
        !arguments_.outputs.empty() || request_.table || !request_.merge.empty();
    std::vector<std::string> inputs = needs_inputs ? runner_->inputs() : std::vector<std::string>{};
    const sweep::Heading heading = heading_for(inputs);
    const std::vector<std::string> parts = tables_to_merge();
    inputs.insert(inputs.end(), request_.studies.begin(), request_.studies.end());
    inputs.insert(inputs.end(), parts.begin(), parts.end());
    simulation::check_outputs(arguments_, inputs);

    // This also refuses a bad request before any job waits in a queue for it.
    const auto candidates = std::make_shared<Candidates>(enumerate_designs(
        space_, [this](std::uint64_t point) { return settings_at(point); }, goal_, threads_,
        arguments_.progress, outcome_.warnings));
    if (request_.slurm) {
      outcome_.submission =
          naming_the_table([&] { return sweep::submit_missing(request_, job_words(), heading); });
    }
    if (!outcome_.submission) {
      for (const std::string& path : parts) restore_table(*candidates, heading, path);
      search(candidates, heading);
    }
    outcome_.space = space_;
    return std::move(outcome_);
  }

 private:
  /// The settings of one workload. It also adds the options that name the workload to `options`.
  [[nodiscard]] Settings resolved(std::vector<Option>& options, std::size_t workload) const {
    Arguments call{.settings = options, .shared = &shared_};
    if (!request_.workloads.empty()) {
      call.settings.insert(call.settings.begin(), {"workload", request_.workloads[workload]});
    }
    Settings settings = simulation::settings_for_search(call);
    options = std::move(call.settings);
    if (settings.jobs.front().workload.path.empty()) {
      throw UsageError{"no model is given",
                       "add --workload with a preset such as llama3-70b, or a model file"};
    }
    settings.threads = 1;
    return settings;
  }

  void choose_space() {
    Arguments given;
    for (const sweep::Given& one : space_.fixed) {
      sweep::parameter_of(subject_.command, one).pass(subject_.command, one, given);
    }
    const Settings settings = resolved(given.settings, 0);
    limit_to_own(goal_, settings, outcome_.warnings);
    // A cluster's own cost is a budget for a cluster of its size.
    const bool may_resize = settings.npus == 0 && (request_.budget || request_.power);
    outcome_.chosen_space = space_around(settings.cluster, goal_, may_resize);
    for (const std::string& text : outcome_.chosen_space) {
      space_.axes.push_back(sweep::parse_vary(text));
    }
    // A name that now varies loses the fixed value that the user gave it.
    std::erase_if(space_.fixed, [&](const sweep::Given& fixed) {
      return std::ranges::any_of(
          space_.columns(), [&](const std::string& name) { return same_name(name, fixed.name); });
    });
  }

  [[nodiscard]] std::vector<Settings> settings_at(std::uint64_t point) {
    std::vector<Settings> all;
    all.reserve(goal_.measure.weights.size());
    while (all.size() < goal_.measure.weights.size()) {
      std::vector<Option> options = runner_->arguments_of(space_.givens_at(point)).settings;
      all.push_back(resolved(options, all.size()));
    }
    return all;
  }

  /// The heading of the search's table. Its fingerprint covers the goal only if a bandwidth is
  /// free, since bounds and times otherwise hold for any goal.
  [[nodiscard]] sweep::Heading heading_for(std::span<const std::string> inputs) {
    if (!request_.table && request_.merge.empty()) return {};
    sweep::Study study = space_;
    study.command = {std::string{subject_.command.name},
                     fmt::format("{}", request_.memory_reserve)};
    if (!goal_.free.empty()) {
      study.command.push_back(
          fmt::format("{} {} {} {} {}", fmt::join(goal_.free, ","), goal_.budget, goal_.power,
                      index_of(goal_.measure.objective), fmt::join(goal_.measure.weights, ",")));
    }
    return {.varied = space_.columns(),
            .points = space_.points(),
            .study = sweep::fingerprint(study, inputs, sweep::build_id(), threads_)};
  }

  /// The tables that --merge names. A folder means all the tables in it.
  [[nodiscard]] std::vector<std::string> tables_to_merge() const {
    std::vector<std::string> paths;
    std::error_code absent;
    for (const std::string& path : request_.merge) {
      const bool is_folder = std::filesystem::is_directory(path, absent);
      std::ranges::copy_if(is_folder ? sweep::tables_in(path) : std::vector{path},
                           std::back_inserter(paths), [&](const std::string& table) {
                             return !std::filesystem::equivalent(table, request_.table.value_or(""),
                                                                 absent);
                           });
    }
    return paths;
  }

  [[nodiscard]] sweep::JobWords job_words() const {
    const auto words_without = [&](std::initializer_list<std::string_view> more) {
      std::vector<Option> options = arguments_.settings;
      std::ranges::copy_if(arguments_.own, std::back_inserter(options), [&](const Option& option) {
        return !simulation::gives_any({&option, 1},
                                      {"slurm", "parts", "sbatch", "force", "json", "merge"}) &&
               !simulation::gives_any({&option, 1}, more);
      });
      std::vector<std::string> words{"optimize", "cluster"};
      std::ranges::move(simulation::words_to_repeat(options), std::back_inserter(words));
      if (request_.threads) words.push_back(fmt::format("--threads={}", *request_.threads));
      return words;
    };
    return {.program = arguments_.program,
            .part = words_without({"table", "output", "report", "chart"}),
            .table_flag = "--table",
            .merge = words_without({}),
            .merge_goes_on = true};
  }

  void search(const std::shared_ptr<Candidates>& candidates, const sweep::Heading& heading) {
    std::vector<bool> is_own(candidates->size(), !request_.part);
    for (std::uint64_t nth = 0; request_.part && nth < request_.part->size(candidates->size());
         ++nth) {
      is_own[request_.part->point(nth)] = true;
    }
    std::optional<sweep::Table> table;
    if (request_.table) {
      naming_the_table([&] { table.emplace(*request_.table, heading, request_.force); });
      for (Candidate& candidate : *candidates) {
        if (const auto row = table->row(candidate.point)) restore(candidate, *row, *request_.table);
      }
    }
    const auto record = [&](const Candidate& candidate) {
      if (!table || candidate.is_variant || !is_own[candidate.point]) return;
      const sweep::Row row = lasting_row(candidate, goal_.measure.objective);
      if (table->row(candidate.point) != row) table->add(row);
    };
    const SearchOptions options{.work_limit = request_.work_limit,
                                .rivals = request_.top - 1,
                                .is_space_given = outcome_.chosen_space.empty(),
                                .searcher = {.memory_reserve = request_.memory_reserve,
                                             .threads = threads_,
                                             .progress = arguments_.progress,
                                             .record = record}};
    if (request_.part) {
      outcome_.part_work = search_part(*candidates, goal_, *request_.part, options);
    } else {
      outcome_.answer = find_design(candidates, goal_, options);
      outcome_.warnings.add(outcome_.answer->warnings);
      for (std::size_t at = 0; at < goal_.measure.weights.size(); ++at) {
        std::vector<Option> options = settings_for(*outcome_.answer->winner.design);
        static_cast<void>(resolved(options, at));
        outcome_.winner_settings.push_back(std::move(options));
      }
    }
    std::ranges::for_each(*candidates, record);
    if (table) table->finish();
  }

  [[nodiscard]] std::vector<Option> settings_for(const Candidate& design) {
    std::vector<Option> options = runner_->arguments_of(space_.givens_at(design.point)).settings;
    if (!design.free) return options;
    for (const std::size_t at : design.free->dimensions) {
      const topologies::DimensionSpec& dimension = design.cluster().network.dimensions[at];
      if (dimension.shape == topologies::Shape::graph)
        continue;  // Only a cluster file has its links.
      options.push_back({"set", fmt::format("{}={}GB/s", bandwidth_key(dimension),
                                            gigabytes_per_second(dimension.bandwidth))});
    }
    return options;
  }

  const Request& request_;
  const Arguments& arguments_;
  unsigned threads_;
  SharedInputs own_inputs_;
  SharedInputs& shared_;
  sweep::Subject subject_;
  sweep::Study& space_ = subject_.study;
  Goal goal_;
  std::optional<sweep::PointRunner> runner_;
  Outcome outcome_;
};

}  // namespace

Outcome run_request(const Request& request, sweep::Study space, const CommandForm& command,
                    const Arguments& arguments) {
  check_flags(request);
  check_space(space, command);
  return RequestRunner{request, std::move(space), command, arguments}.run();
}

}  // namespace astra::search::design
