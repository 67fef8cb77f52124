#include "validation/storage/frontera.hpp"

#include <cmath>
#include <span>

#include <fmt/core.h>

#include "astra_core/ids.hpp"
#include "astra_core/io/document.hpp"
#include "astra_core/preset.hpp"
#include "simulation/storage/simulate.hpp"

namespace astra::validation {

std::span<const Preset> storage_constants();

namespace storage::frontera {
namespace {

constexpr Bytes kTensorFlowRequest = 256_KiB;

/// The nominal sizes are round figures. The real ones follow from the reads of an epoch on Lustre.
simulation::storage::Dataset dataset_of(Size size) {
  const bool is_small = size == Size::small;
  const std::uint32_t files = is_small ? 1024 : 2048;
  const std::int64_t reads = is_small ? 360'000 : 800'000;
  const std::uint32_t images = is_small ? 900'000 : 11'500 * 256;
  return {.files = files / kScale,
          .file_size = share_of(kTensorFlowRequest, reads, files),
          .samples_per_file = (images + (files / 2)) / files};
}

simulation::storage::Reader reader_of(Framework framework, const Constants& constants) {
  if (framework == Framework::tensorflow) {
    return {.request_size = kTensorFlowRequest,
            .threads = 10,
            .read_ahead = 2,
            .shuffle = simulation::storage::Shuffle::global};
  }
  // One loader for each of the four GPUs.
  return {.request_size = Bytes{std::llround(constants.fault_size)},
          .threads = 4,
          .read_ahead = 2,
          .access = simulation::storage::Access::mmap};
}

/// No baseline run reaches these bandwidths, so none can tell them: they are usual figures for a
/// SATA SSD and for one Lustre client.
std::vector<simulation::storage::Tier> tiers_of(Setup setup, const Constants& constants) {
  simulation::storage::Tier ssd{.name = "ssd",
                                .read_bandwidth = {550'000'000},
                                .write_bandwidth = {500'000'000},
                                .latency = 100us};
  const simulation::storage::Tier lustre{.name = "lustre",
                                         .read_bandwidth = 1_GBps,
                                         .latency = from_seconds(constants.pfs_latency),
                                         .metadata_latency = from_seconds(constants.pfs_latency)};
  if (setup == Setup::local) return {ssd};
  if (setup != Setup::monarch) return {lustre};
  ssd.quota = share_of(110_GiB, 1, kScale);
  return {ssd, lustre};
}

}  // namespace

Constants shipped_constants() {
  const Value file = parse_yaml(storage_constants().front().text, "frontera.yml");
  const auto seconds = [](const Value* value) { return to_seconds(parse_time(value->field())); };
  const auto bytes = [](const Value* value) {
    return static_cast<double>(parse_size(value->field()).count);
  };
  Constants constants{.pfs_latency = seconds(file.find("pfs_latency")),
                      .page_cache = bytes(file.find("page_cache")),
                      .fault_size = bytes(file.find("fault_size"))};
  for (const auto& framework : kFrameworks) {
    for (const auto& network : kNetworks) {
      constants.step_times[index_of(framework.value)][index_of(network.value)] =
          seconds(file.find("step_times")->find(framework.name)->find(network.name));
    }
  }
  return constants;
}

std::string constants_file(const Constants& constants) {
  std::string text = fmt::format(
      "# Fitted to the lustre and local runs by \"astra validate storage --refit\".\n"
      "pfs_latency: {:.2f} ms\npage_cache: {:.1f} GiB\nfault_size: {:.0f} KiB\nstep_times:\n",
      constants.pfs_latency * 1e3, constants.page_cache / 0x1p30, constants.fault_size / 0x1p10);
  for (const auto& framework : kFrameworks) {
    text += fmt::format("  {}:\n", framework.name);
    for (const auto& network : kNetworks) {
      text += fmt::format(
          "    {}: {:.1f} ms\n", network.name,
          constants.step_times[index_of(framework.value)][index_of(network.value)] * 1e3);
    }
  }
  return text;
}

simulation::storage::StorageResult simulate_run(const Run& run, const Constants& constants) {
  const double step = constants.step_times[index_of(run.framework)][index_of(run.network)];
  return simulation::storage::simulate(
      {.name = "frontera",
       .dataset = dataset_of(run.size),
       .reader = reader_of(run.framework, constants),
       .training = {.epochs = kEpochs, .batch = 256, .compute_per_batch = from_seconds(step)},
       .tiers = tiers_of(run.setup, constants),
       .page_cache = {.size = Bytes{std::llround(constants.page_cache / kScale)}}});
}

}  // namespace storage::frontera
}  // namespace astra::validation
