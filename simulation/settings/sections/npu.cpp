// The keys of an NPU.

#include "astra_core/limits.hpp"
#include "simulation/settings/presets.hpp"
#include "simulation/settings/read_presets.hpp"
#include "simulation/settings/sections/sections.hpp"
#include "workloads/transformer/roofline.hpp"

namespace astra::simulation {

using workloads::CalibrationRecord;
using workloads::CollectiveLibrary;
using workloads::Npu;

namespace {

double parse_link_share(const Field& field) {
  const double share = parse_share(field);
  if (share < 0.01 || share > 1) {
    field.refuse("is not a share of a link's rate", "give a value from 1% to 100%");
  }
  return share;
}

Section<CollectiveLibrary> make_library_section() {
  Section<CollectiveLibrary> section;
  section.add(
      {"efficiency",
       "The share of a link's rate that collectives and sends reach outside the NCCL model"},
      &CollectiveLibrary::efficiency, codec::kNumber<parse_link_share>);
  section.add(
      {"launch", "The time to start and end each collective or send outside the NCCL model"},
      &CollectiveLibrary::launch, codec::time);
  section.add(
      {"all_axes", "Whether collectives keep all the axes of a torus busy at once, as XLA's do"},
      &CollectiveLibrary::all_axes, codec::boolean);
  return section;
}

Section<CalibrationRecord> make_calibration_section() {
  Section<CalibrationRecord> section;
  section.add(
      {"runs", "The number of measured runs that astra calibrate fitted the NPU's efficiency to"},
      &CalibrationRecord::runs, codec::kInteger<std::uint32_t, 0, 1'000'000>);
  section.add({"npus", "The number of NPUs in the largest run of that calibration"},
              &CalibrationRecord::npus, codec::kInteger<std::uint32_t, 0, kMaxNpus>);
  section.add({"error", "The mean error that remained on the runs of that calibration"},
              &CalibrationRecord::error, codec::share);
  section.add(
      {"stack", "The training stack that the runs of that calibration used"},
      [](CalibrationRecord& record, const Value& value, Reading&) {
        record.stack = codec::text.parse(value);
      },
      [](const CalibrationRecord& record) {
        return record.stack.empty() ? Value{} : scalar(record.stack);
      });
  return section;
}

Section<Npu> make_npu_section() {
  Section<Npu> section;
  section.add({"base", "An NPU preset to start from"},
              [](Npu& npu, const Value& value, Reading& reading) {
                npu = read_npu_preset(value, reading);
              });
  section.add({"name", "The NPU's name in results"}, &Npu::name, codec::text);
  section.add(
      {"peak_flops", "The peak rate of dense bf16 and fp16 GEMMs, or a map of the keys below"},
      [](Npu& npu, const Value& value, Reading&) {
        npu.peak_bf16 = npu.peak_fp16 = codec::flop_rate_or_none.parse(value);
      });
  section.add(
      {"peak_flops.bf16",
       "The peak rate of dense bf16 GEMMs, which is also the ceiling of a trace's roofline"},
      &Npu::peak_bf16, codec::flop_rate_or_none);
  section.add({"peak_flops.fp16", "The peak rate of dense fp16 GEMMs"}, &Npu::peak_fp16,
              codec::flop_rate_or_none);
  section.add({"peak_flops.fp8", "The peak rate of dense fp8 GEMMs"}, &Npu::peak_fp8,
              codec::flop_rate_or_none);
  section.add({"memory", "The capacity of the NPU's memory"}, &Npu::memory, codec::size_or_none);
  section.add(
      {"memory_bandwidth", "The bandwidth of the NPU's memory, which is the slope of its roofline"},
      &Npu::memory_bandwidth, codec::bandwidth_or_none);
  section.add({"overlap_loss",
               "The share of its speed that compute loses while a collective runs beside it"},
              &Npu::overlap_loss, codec::share);
  section.add({"power", "The NPU's rated power at full load, such as 700 W"}, &Npu::power,
              codec::power_or_none);
  section.add({"idle_power", "The NPU's power when it is idle"}, &Npu::idle_power,
              codec::power_or_none);
  section.add(
      {"power_limit", "A cap on the NPU's power. A cap below the rated power lowers the clock"},
      &Npu::power_limit, codec::power_or_none);
  section.add({"host_bandwidth", "The one-way bandwidth of the NPU's link to its host"},
              &Npu::host_bandwidth, codec::bandwidth_or_none);
  section.add({"host_memory", "One NPU's share of its host's memory"}, &Npu::host_memory,
              codec::size_or_none);
  section.add({"host_memory_bandwidth", "One NPU's share of the bandwidth of its host's memory"},
              &Npu::host_memory_bandwidth, codec::bandwidth_or_none);
  section.nest("efficiency.", workloads::efficiency_keys(), &Npu::efficiency);
  section.nest("library.", make_library_section(), &Npu::library);
  section.nest("calibration.", make_calibration_section(), &Npu::calibration);
  return section;
}

}  // namespace

const Section<Npu>& npu_section() {
  static const Section<Npu> section = make_npu_section();
  return section;
}

Npu read_npu_preset(const Value& name, Reading& reading) {
  static const ReadPresets<Npu> presets{
      npu_presets(), [](const Value& map, std::string_view /*name*/, Reading& own) {
        Npu npu;
        npu_section().read(npu, map, own);
        return npu;
      }};
  return presets.of(choose_preset(name.field(), npu_presets()), reading.warnings);
}

}  // namespace astra::simulation
