#include "simulation/storage/files/scenario_file.hpp"

#include <algorithm>
#include <filesystem>
#include <limits>

#include <fmt/core.h>

#include "astra_core/io/file.hpp"
#include "simulation/settings/files/read_input.hpp"
#include "simulation/settings/presets.hpp"
#include "simulation/settings/sections/sections.hpp"
#include "simulation/settings/set_option.hpp"
#include "simulation/storage/files/dlio_workload.hpp"
#include "simulation/storage/files/monarch_config.hpp"
#include "simulation/storage/files/tiers.hpp"

namespace astra::simulation::storage {
namespace {

const Section<Scenario>& scenario_section();

constexpr Codec<Bytes> kRequestSize{
    [](const Value& value) {
      return is_word(value, "file") ? Bytes{} : parse_positive_size(value);
    },
    [](const Bytes& size) {
      return size == Bytes{} ? scalar("file") : codec::size_or_none.print(size);
    }};

constexpr Codec<double> kWholeShare{
    [](const Value& value) {
      const double share = is_word(value, "none") ? 0 : parse_share(value.field());
      if (share > 1) value.field().refuse("is above 100%", "give a share such as 90%");
      return share;
    },
    [](const double& share) { return share == 0 ? scalar("none") : codec::share.print(share); }};

constexpr Codec<Time> kLoadInterval{
    [](const Value& value) {
      const Time interval = parse_time(value.field());
      if (interval < 1s) value.field().refuse("is below 1 s", "give a time such as 60 s");
      return interval;
    },
    [](const Time& interval) { return scalar(format_time(interval)); }};

void read_file_sizes(Dataset& dataset, const Value& value, Reading& /*reading*/) {
  const std::vector<Value> sizes = split_items(value);
  if (sizes.empty()) {
    throw InputError{value.where(), "file_sizes lists no file", "write it as [100 MB, 40 MB]"};
  }
  dataset.file_sizes.resize(sizes.size());
  std::ranges::transform(sizes, dataset.file_sizes.begin(), parse_positive_size);
}

/// Adds a row that describes the files in bulk, and so cannot go with a list of their sizes.
template <typename V>
void add_bulk_key(Section<Dataset>& section, SettingKey key, V Dataset::* member, Codec<V> codec) {
  section.add(
      std::move(key),
      [=](Dataset& dataset, const Value& value, Reading&) {
        if (!dataset.file_sizes.empty()) {
          value.field().refuse("cannot go with file_sizes", "keep one of the two");
        }
        dataset.*member = codec.parse(value);
      },
      [=](const Dataset& dataset) { return codec.print(dataset.*member); });
}

Section<Dataset> make_dataset_section() {
  Section<Dataset> section;
  section.add({"file_sizes",
               "A list of the size of each file, in place of files, file_size, size_deviation and "
               "size_distribution"},
              read_file_sizes);
  add_bulk_key(section, {"files", "The number of files in the whole dataset"}, &Dataset::files,
               codec::kCount<kMaxFiles>);
  add_bulk_key(section, {"file_size", "The mean size of a file"}, &Dataset::file_size,
               {parse_positive_size, codec::size_or_none.print});
  add_bulk_key(section, {"size_deviation", "The standard deviation of the files' sizes"},
               &Dataset::size_deviation, codec::size_or_none);
  add_bulk_key(section,
               {"size_distribution",
                "The distribution of the files' sizes: normal, cut at zero and at twice the mean; "
                "or lognormal"},
               &Dataset::size_distribution, codec::kChoice<kSizeDistributions>);
  section.add({"samples_per_file", "The number of samples in a file, which are equal parts of it"},
              &Dataset::samples_per_file, codec::kCount<INT32_MAX>);
  section.add({"indexed",
               "Whether samples are read by their index, so that several threads can share a file"},
              &Dataset::indexed, codec::boolean);
  return section;
}

Section<Reader> make_reader_section() {
  Section<Reader> section;
  section.add({"request_size", "The size of each read, or \"file\" for a whole file"},
              &Reader::request_size, kRequestSize);
  section.add(
      {"threads",
       "The number of reader threads for each accelerator, each with one request in flight"},
      &Reader::threads, codec::kCount<kMaxThreads>);
  section.add(
      {"interleave", "The number of open files for each accelerator; auto is one for each thread"},
      &Reader::interleave, codec::kCountOrAuto<kMaxThreads>);
  section.add({"read_ahead", "The number of batches that are prefetched beyond the one in use"},
              &Reader::read_ahead, codec::kInteger<std::uint32_t, 0, 1 << 20>);
  section.add(
      {"preprocess_time", "The time to preprocess a sample, on the thread that has read it"},
      &Reader::preprocess_time, codec::time);
  section.add(
      {"shuffle", "How files are shuffled in each epoch: none, local (within a node) or global"},
      &Reader::shuffle, codec::kChoice<kShuffles>);
  section.add({"access", "How files are read: read or mmap"}, &Reader::access,
              codec::kChoice<kAccesses>);
  return section;
}

Section<TrainingLoop> make_training_loop_section() {
  Section<TrainingLoop> section;
  section.add({"epochs", "The number of passes over the dataset"}, &TrainingLoop::epochs,
              codec::kCount<100'000>);
  section.add({"max_steps", "Ends each epoch after this many steps; auto reads the whole dataset"},
              &TrainingLoop::max_steps, codec::kCountOrAuto<INT32_MAX>);
  section.add(
      {"nodes", "The number of data-parallel nodes; auto is 1, or as many as --workload runs on"},
      &TrainingLoop::nodes, codec::kCountOrAuto<kMaxReadingNodes>);
  section.add({"accelerators",
               "The number of accelerators in a node; auto is 1, or as many as --cluster has"},
              &TrainingLoop::accelerators, codec::kCountOrAuto<4096>);
  section.add(
      {"batch",
       "The samples that each accelerator takes in a step; auto is 1, or follows a model's batch"},
      &TrainingLoop::batch, codec::kCountOrAuto<1 << 24>);
  section.add({"compute_per_batch", "The compute time of a step; --workload replaces it"},
              &TrainingLoop::compute_per_batch, codec::time);
  section.add(
      {"target_utilization", "The accelerator utilisation that the result must reach to pass"},
      &TrainingLoop::target_utilization, kWholeShare);
  return section;
}

Section<PageCache> make_page_cache_section() {
  Section<PageCache> section;
  section.add({"size", "The size of each node's page cache"}, &PageCache::size,
              codec::size_or_none);
  section.add({"bandwidth", "The bandwidth of each node's page cache"}, &PageCache::bandwidth,
              codec::bandwidth);
  return section;
}

Section<OtherJobs> make_other_jobs_section() {
  Section<OtherJobs> section;
  section.add({"load", "The mean share of the last tier that other jobs take"}, &OtherJobs::load,
              codec::share);
  section.add({"deviation", "The standard deviation of the share that other jobs take"},
              &OtherJobs::deviation, codec::share);
  section.add({"interval", "The time between two random draws of the share that other jobs take"},
              &OtherJobs::interval, kLoadInterval);
  return section;
}

Section<Scenario> make_scenario_section() {
  Section<Scenario> section;
  add_version(section);
  section.add({"base", "A storage preset to start from"}, [](Scenario& scenario, const Value& value,
                                                             Reading& reading) {
    const Preset preset = choose_preset(value.field(), storage_presets());
    scenario_section().read(scenario, parse_yaml(preset.text, std::string{preset.name}), reading);
  });
  section.add({"dlio", "A workload file of DLIO, which sets the dataset, the reader and training"},
              [](Scenario& scenario, const Value& value, Reading& reading) {
                const std::string path = codec::path.parse(value);
                reading.inputs.push_back(path);
                apply_dlio_workload(parse_yaml(read_text(path), path), scenario, reading.warnings);
              });
  section.nest("dataset.", make_dataset_section(), &Scenario::dataset);
  section.nest("reader.", make_reader_section(), &Scenario::reader);
  section.nest("training.", make_training_loop_section(), &Scenario::training);
  section.add(
      {.name = "tiers",
       .help =
           "The storage tiers, fastest first. The last holds the dataset, and all nodes share it",
       .role = SettingKey::Role::open},
      [](Scenario& scenario, const Value& value, Reading& reading) {
        read_tiers(scenario.tiers, value, reading);
      });
  section.add(
      {"policy", "How files reach the local tiers: none, monarch, monarch-sharded, stage or lru"},
      &Scenario::policy, codec::kChoice<kPolicies>);
  section.add(
      {"copy_threads", "The number of threads in each node that copy files to the local tiers"},
      &Scenario::copy_threads, codec::kCount<kMaxThreads>);
  section.add(
      {"monarch", "Monarch's own YAML file, which sets quotas, block sizes and copy threads"},
      [](Scenario& scenario, const Value& value, Reading& reading) {
        const std::string path = codec::path.parse(value);
        apply_monarch_config(parse_yaml(read_input(path, FileKind::monarch, reading), path),
                             scenario, reading.warnings);
      });
  section.nest("page_cache.", make_page_cache_section(), &Scenario::page_cache);
  section.nest("other_jobs.", make_other_jobs_section(), &Scenario::other_jobs);
  section.add({"seed", "The seed of the file sizes, the shuffles and the other jobs' load"},
              &Scenario::seed,
              codec::kInteger<std::uint64_t, 0, std::numeric_limits<std::int64_t>::max()>);
  section.add({"runs",
               "How many times the scenario is played, with other shuffles and loads, to give the "
               "spread of its times"},
              &Scenario::runs, codec::kCount<10'000>);
  return section;
}

const Section<Scenario>& scenario_section() {
  static const Section<Scenario> section = make_scenario_section();
  return section;
}

/// DLIO's file has no storage, so it gets that of the presets of MLPerf Storage, which runs DLIO.
void assume_placeholder_pfs(Scenario& scenario, Warnings& warnings) {
  if (scenario.tiers.empty() || scenario.tiers.back().read_bandwidth != Bandwidth{}) return;
  Tier& pfs = scenario.tiers.back();
  pfs.read_bandwidth = 10_GBps;
  warnings.add(
      WarningCode::assumed,
      fmt::format(
          "DLIO's file does not describe the storage, so {} is assumed; give yours with --set "
          "tiers.{}.read_bandwidth",
          format_bandwidth(pfs.read_bandwidth), pfs.name));
}

/// Hydra saves DLIO's file under the key "workload", by which it would be taken for a job.
std::string read_scenario_text(const std::string& path) {
  try {
    return read_text_of_kind(path, FileKind::storage);
  } catch (const InputError&) {
    std::string bytes;
    if (std::error_code absent; std::filesystem::is_regular_file(path, absent)) {
      read_bytes(path, bytes);
    }
    if (bytes.find("num_files_train") == std::string::npos) throw;
    return decode_text(std::move(bytes), path);
  }
}

}  // namespace

Scenario parse_scenario(std::string_view text, const std::string& name,
                        std::span<const std::string> changes) {
  Scenario scenario{.name = name};
  Reading reading;
  const Value document = parse_yaml(text, name);
  const bool is_dlio = is_dlio_workload(document);
  if (is_dlio) {
    apply_dlio_workload(document, scenario, reading.warnings);
    scenario.tiers = {{.name = "pfs", .where = {name}}};
  } else {
    scenario_section().read(scenario, document, reading);
  }
  for (const std::string& change : changes) {
    scenario_section().read(scenario, parse_set_option(change), reading);
  }
  if (is_dlio) assume_placeholder_pfs(scenario, reading.warnings);
  scenario.inputs = std::move(reading.inputs);
  scenario.warnings = std::move(reading.warnings);
  return scenario;
}

Scenario read_scenario(const std::string& name, std::span<const std::string> changes) {
  if (const auto preset = preset_unless_file({name, "scenario"}, name, storage_presets())) {
    return parse_scenario(preset->text, std::string{preset->name}, changes);
  }
  Scenario scenario = parse_scenario(read_scenario_text(name), name, changes);
  scenario.inputs.push_back(name);
  return scenario;
}

void check_key(std::string_view key) {
  const Value map = parse_set_option(fmt::format("{}=", key));
  for (const Assignment& assignment : match_keys(scenario_section().keys(), map)) {
    for (const Value& tier : assignment.value.children) {
      static_cast<void>(match_keys(tier_section().keys(), tier));
    }
  }
}

std::vector<KeyDescription> describe_keys() {
  std::vector<KeyDescription> all;
  const auto add = [&](const auto& section, std::size_t row, const auto& defaults) {
    all.push_back({section.keys()[row], section.write(defaults, row).text});
  };
  for (std::size_t row = 0; row < scenario_section().keys().size(); ++row) {
    add(scenario_section(), row, Scenario{});
    if (all.back().key.name != "tiers") continue;
    for (std::size_t inner = 0; inner < tier_section().keys().size(); ++inner) {
      add(tier_section(), inner, Tier{});
      all.back().key.name.insert(0, "tiers.NAME.");
    }
  }
  return all;
}

}  // namespace astra::simulation::storage
