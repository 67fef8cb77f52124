#include "simulation/storage/files/dlio_workload.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <initializer_list>

#include <fmt/core.h>

#include "astra_core/io/foreign_keys.hpp"
#include "astra_core/text.hpp"
#include "simulation/storage/files/tiers.hpp"

namespace astra::simulation::storage {
namespace {

constexpr auto kDlioSections = std::to_array<std::string_view>(
    {"model", "framework", "workflow", "dataset", "reader", "data_reader", "train", "evaluation",
     "checkpoint", "storage", "output", "profiling", "metric", "defaults"});
constexpr auto kDlioWorkflowKeys = std::to_array<std::string_view>(
    {"generate_data", "train", "evaluation", "checkpoint", "profiling", "debug"});
/// Before version 2, the keys of a record's length had no "_bytes".
constexpr auto kDlioDatasetKeys = std::to_array<std::string_view>({"record_length_bytes",
                                                                   "record_length_bytes_stdev",
                                                                   "record_length_bytes_resize",
                                                                   "record_length",
                                                                   "record_length_stdev",
                                                                   "record_length_resize",
                                                                   "record_dims",
                                                                   "record_element_bytes",
                                                                   "record_element_type",
                                                                   "num_files_train",
                                                                   "num_files_eval",
                                                                   "num_samples_per_file",
                                                                   "num_subfolders_train",
                                                                   "num_subfolders_eval",
                                                                   "data_folder",
                                                                   "file_prefix",
                                                                   "format",
                                                                   "keep_files",
                                                                   "generation_buffer_size",
                                                                   "enable_chunking",
                                                                   "chunk_size",
                                                                   "compression",
                                                                   "compression_level",
                                                                   "hdf5"});
constexpr auto kDlioReaderKeys =
    std::to_array<std::string_view>({"data_loader",
                                     "data_loader_classname",
                                     "data_loader_sampler",
                                     "reader_classname",
                                     "read_threads",
                                     "computation_threads",
                                     "batch_size",
                                     "batch_size_eval",
                                     "prefetch_size",
                                     "file_shuffle",
                                     "sample_shuffle",
                                     "shuffle_size",
                                     "file_access",
                                     "read_type",
                                     "transfer_size",
                                     "odirect",
                                     "dont_use_mmap",
                                     "pin_memory",
                                     "multiprocessing_context",
                                     "preprocess_time",
                                     "preprocess_time_stdev",
                                     "transformed_record_dims",
                                     "transformed_record_element_type"});
constexpr auto kDlioTrainKeys =
    std::to_array<std::string_view>({"epochs", "total_training_steps", "computation_time",
                                     "computation_time_stdev", "seed", "seed_change_epoch"});

enum class DlioAccess : std::uint8_t { stream, whole_file, by_sample };

constexpr auto kDlioFormats = std::to_array<Named<DlioAccess>>({
    {"tfrecord", DlioAccess::stream},
    {"npz", DlioAccess::whole_file},
    {"npy", DlioAccess::whole_file},
    {"csv", DlioAccess::whole_file},
    {"jpeg", DlioAccess::whole_file},
    {"png", DlioAccess::whole_file},
    {"hdf5", DlioAccess::by_sample},
    {"hdf5_opt", DlioAccess::by_sample},
    {"indexed_binary", DlioAccess::by_sample},
    {"mmap_indexed_binary", DlioAccess::by_sample},
});

constexpr auto kDlioElementBytes = std::to_array<Named<double>>({{"uint8", 1},
                                                                 {"int8", 1},
                                                                 {"uint16", 2},
                                                                 {"int16", 2},
                                                                 {"float16", 2},
                                                                 {"uint32", 4},
                                                                 {"int32", 4},
                                                                 {"float32", 4},
                                                                 {"uint64", 8},
                                                                 {"int64", 8},
                                                                 {"float64", 8}});

/// A map of the file, which may be absent.
class DlioSection {
 public:
  explicit DlioSection(const Value* map) : map_{map} {}
  DlioSection(const Value* map, std::span<const std::string_view> keys, Warnings& warnings)
      : map_{map} {
    if (map != nullptr) pass_over_other_keys(*map, keys, warnings);
  }

  /// The value of the first of these keys that the section has, or null.
  [[nodiscard]] const Value* find(std::initializer_list<std::string_view> names) const {
    for (const std::string_view name : names) {
      const Value* value = map_ == nullptr ? nullptr : map_->find(name);
      if (value != nullptr && value->kind != Value::Kind::null) return value;
    }
    return nullptr;
  }
  [[nodiscard]] double number(std::initializer_list<std::string_view> names, double usual) const {
    const Value* value = find(names);
    return value == nullptr ? usual : parse_number(value->field());
  }
  [[nodiscard]] std::uint32_t count(std::string_view name, std::uint32_t usual, std::uint32_t least,
                                    std::uint32_t most) const {
    const Value* value = find({name});
    return value == nullptr
               ? usual
               : static_cast<std::uint32_t>(parse_integer(value->field(), least, most));
  }
  [[nodiscard]] bool flag(std::string_view name, bool usual) const {
    const Value* value = find({name});
    return value == nullptr ? usual : parse_flag(value->field());
  }
  [[nodiscard]] std::string word(std::string_view name, std::string_view usual) const {
    const Value* value = find({name});
    return fold_case(value == nullptr ? usual : value->field().text);
  }

 private:
  const Value* map_;
};

const Value& dlio_root(const Value& document) {
  const Value* inner = document.kind == Value::Kind::map ? document.find("workload") : nullptr;
  return inner != nullptr && inner->kind == Value::Kind::map ? *inner : document;
}

/// DLIO sleeps for a number of seconds, or for a draw from one of NumPy's distributions.
Time mean_sleep(const DlioSection& section, std::string_view key, Warnings& warnings) {
  const Value* value = section.find({key});
  if (value == nullptr) return {};
  const bool is_drawn = value->kind == Value::Kind::map;
  const DlioSection draw{is_drawn ? value : nullptr};
  const std::string type = draw.word("type", "normal");
  if (type != "normal" || draw.number({"stdev"}, 0) > 0 ||
      section.number({fmt::format("{}_stdev", key)}, 0) > 0) {
    warnings.add(WarningCode::simplified,
                 fmt::format("{}: {} varies, and its mean is simulated; accelerators that wait for "
                             "the slowest of them take longer",
                             to_string(value->where()), key));
  }
  if (!is_drawn) return parse_time_in(value->field(), 1s);
  const auto parameter = [&](std::string_view name) {
    if (const Value* found = draw.find({name})) return parse_number(found->field());
    throw InputError{value->where(), fmt::format("{} has no {}", key, name),
                     "give a number of seconds, or all parameters of the distribution"};
  };
  if (type == "uniform") return from_seconds((parameter("min") + parameter("max")) / 2);
  if (type == "gamma") return from_seconds(parameter("shape") * parameter("scale"));
  if (type == "exponential") return from_seconds(parameter("scale"));
  return from_seconds(parameter(type == "poisson" ? "lam" : "mean"));
}

Bytes dlio_bytes(double count, const Location& where) {
  if (!(count < 0x1p62)) {
    throw InputError{where, "the dataset's files are too large", "give record lengths in bytes"};
  }
  return {std::llround(count)};
}

double record_bytes(const DlioSection& files) {
  const Value* sides = files.find({"record_dims"});
  if (sides == nullptr || sides->children.empty()) {
    return files.number({"record_length_bytes", "record_length"}, 64 * 1024);
  }
  const Value* type = files.find({"record_element_type"});
  double bytes = type == nullptr ? 1 : parse_choice(type->field(), kDlioElementBytes);
  for (const Value* side : sides->items()) bytes *= parse_number(side->field());
  return bytes;
}

Dataset dlio_dataset(const DlioSection& files, DlioAccess access, const Location& where) {
  Dataset dataset{.files = files.count("num_files_train", 8, 1, kMaxFiles),
                  .samples_per_file = files.count("num_samples_per_file", 1, 1, INT32_MAX),
                  .indexed = access == DlioAccess::by_sample};
  // DLIO draws one length for all the records of a file.
  const double deviation = files.number({"record_length_bytes_stdev", "record_length_stdev"}, 0);
  dataset.file_size = dlio_bytes(record_bytes(files) * dataset.samples_per_file, where);
  dataset.size_deviation = dlio_bytes(deviation * dataset.samples_per_file, where);
  if (dataset.file_size.count < dataset.samples_per_file) {
    throw InputError{where, "a record has less than a byte", "give record_length_bytes"};
  }
  if (dataset.size_deviation > dataset.file_size) {
    dataset.size_distribution = SizeDistribution::lognormal;
  }
  return dataset;
}

/// The read-ahead in batches. PyTorch's workers each keep their share of `prefetch_size`, rounded
/// up. In other loaders that many batches wait, and the threads work on the samples that follow.
std::uint32_t dlio_read_ahead(const DlioSection& loader, std::uint32_t threads,
                              std::uint32_t batch) {
  const std::uint32_t prefetch = loader.count("prefetch_size", 2, 0, 1U << 16U);
  if (threads == 0) return 0;
  if (loader.word("data_loader", "tensorflow") != "pytorch") {
    return prefetch + ((threads + batch - 1) / batch);
  }
  return threads * (prefetch == 0 ? 2 : (prefetch + threads - 1) / threads);
}

Reader dlio_reader(const DlioSection& loader, DlioAccess access, const Scenario& scenario,
                   Warnings& warnings) {
  // Without threads of its own, the loader reads between two steps.
  const std::uint32_t threads = loader.count("read_threads", 1, 0, kMaxThreads);
  Reader reader{.threads = std::max(threads, 1U),
                .read_ahead = dlio_read_ahead(loader, threads, scenario.training.batch)};
  const Dataset& dataset = scenario.dataset;
  if (access == DlioAccess::by_sample && dataset.samples_per_file > 1) {
    reader.request_size = share_of(dataset.file_size, 1, dataset.samples_per_file);
  }
  if (access != DlioAccess::stream) {
    reader.preprocess_time = mean_sleep(loader, "preprocess_time", warnings);
  } else if (const Value* size = loader.find({"transfer_size"})) {
    reader.request_size = parse_positive_size(*size);
  } else if (dataset.samples_per_file > 1) {
    reader.request_size = 256_KiB;
  }
  const auto is_on = [&](std::string_view key) {
    return loader.word(key, "off") != "off" && loader.word(key, "off") != "false";
  };
  // A stream's samples are shuffled only in a buffer, after they have been read.
  if (is_on("file_shuffle") || (is_on("sample_shuffle") && access != DlioAccess::stream)) {
    reader.shuffle = Shuffle::global;
  }
  return reader;
}

void check_dlio_workflow(const DlioSection& workflow, const Location& where, Warnings& warnings) {
  if (!workflow.flag("train", true)) {
    throw InputError{
        workflow.find({"train"})->where(),
        "this workload of DLIO does not train, and only the reading of training data is simulated",
        "give a workload with \"train: True\""};
  }
  for (const char* part : {"checkpoint", "evaluation"}) {
    if (!workflow.flag(part, false)) continue;
    warnings.add(
        WarningCode::incomplete,
        fmt::format("{}: the {} phase is not simulated, so the times are of training alone",
                    where.file, part));
  }
}

}  // namespace

bool is_dlio_workload(const Value& document) {
  const Value& root = dlio_root(document);
  if (root.kind != Value::Kind::map) return false;
  const Value* dataset = root.find("dataset");
  return root.find("workflow") != nullptr || root.find("framework") != nullptr ||
         (dataset != nullptr && dataset->kind == Value::Kind::map &&
          dataset->find("num_files_train") != nullptr);
}

void apply_dlio_workload(const Value& document, Scenario& scenario, Warnings& warnings) {
  const Location where{document.where().file};
  if (!is_dlio_workload(document)) {
    throw InputError{where, "this is not a workload of DLIO",
                     "give a file with the sections workflow, dataset, reader and train"};
  }
  const DlioSection root{&dlio_root(document), kDlioSections, warnings};
  check_dlio_workflow({root.find({"workflow"}), kDlioWorkflowKeys, warnings}, where, warnings);
  if (root.find({"dataset"}) == nullptr) {
    throw InputError{where, "this workload of DLIO has no dataset", "check that the file is whole"};
  }
  const DlioSection files{root.find({"dataset"}), kDlioDatasetKeys, warnings};
  const DlioSection loader{root.find({"data_reader", "reader"}), kDlioReaderKeys, warnings};
  const DlioSection train{root.find({"train"}), kDlioTrainKeys, warnings};

  TrainingLoop& training = scenario.training;
  training.epochs = train.count("epochs", 1, 1, 100'000);
  training.batch = loader.count("batch_size", 1, 1, 1U << 24U);
  training.compute_per_batch = mean_sleep(train, "computation_time", warnings);
  if (training.compute_per_batch == Time{}) {
    warnings.add(WarningCode::suspect,
                 where.file + ": there is no computation_time, so steps take no time");
  }
  if (!train.word("total_training_steps", "-1").starts_with('-')) {
    training.max_steps = train.count("total_training_steps", 0, 0, INT32_MAX);
  }
  const DlioSection metric{root.find({"metric"})};
  training.target_utilization = metric.number({"au"}, 0.9);
  if (training.target_utilization > 1) {
    metric.find({"au"})->field().refuse("is above 1", "give a share such as 0.9");
  }

  const Value* format = files.find({"format"});
  const DlioAccess access =
      format == nullptr ? DlioAccess::stream : parse_choice(format->field(), kDlioFormats);
  scenario.dataset = dlio_dataset(files, access, where);
  scenario.reader = dlio_reader(loader, access, scenario, warnings);
}

}  // namespace astra::simulation::storage
