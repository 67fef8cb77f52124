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
  section.add({"efficiency", "The share of a link's rate that collectives other than nccl's reach"},
              &CollectiveLibrary::efficiency, codec::kNumber<parse_link_share>);
  section.add({"launch", "To start and end each of them"}, &CollectiveLibrary::launch, codec::time);
  section.add({"all_axes", "Whether they keep all the axes of a torus busy at once, as XLA's do"},
              &CollectiveLibrary::all_axes, codec::boolean);
  return section;
}

Section<CalibrationRecord> make_calibration_section() {
  Section<CalibrationRecord> section;
  section.add({"runs", "The measured runs that astra calibrate fitted its efficiency to"},
              &CalibrationRecord::runs, codec::kInteger<std::uint32_t, 0, 1'000'000>);
  section.add({"npus", "The NPUs of the largest of them"}, &CalibrationRecord::npus,
              codec::kInteger<std::uint32_t, 0, kMaxNpus>);
  section.add({"error", "The mean error that was left on them"}, &CalibrationRecord::error,
              codec::share);
  section.add(
      {"stack", "The software that they ran"},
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
  section.add({"peak_flops", "One rate for bf16 and fp16, or a map of the keys below"},
              [](Npu& npu, const Value& value, Reading&) {
                npu.peak_bf16 = npu.peak_fp16 = codec::flop_rate_or_none.parse(value);
              });
  section.add({"peak_flops.bf16", "Dense; the ceiling of a trace's roofline"}, &Npu::peak_bf16,
              codec::flop_rate_or_none);
  section.add({"peak_flops.fp16", "Dense"}, &Npu::peak_fp16, codec::flop_rate_or_none);
  section.add({"peak_flops.fp8", "Dense"}, &Npu::peak_fp8, codec::flop_rate_or_none);
  section.add({"memory", "Its capacity"}, &Npu::memory, codec::size_or_none);
  section.add({"memory_bandwidth", "The slope of the roofline"}, &Npu::memory_bandwidth,
              codec::bandwidth_or_none);
  section.add({"overlap_loss", "The share of its speed that compute loses beside a collective"},
              &Npu::overlap_loss, codec::share);
  section.add({"power", "What it is rated to draw at full load, such as 700 W"}, &Npu::power,
              codec::power_or_none);
  section.add({"idle_power", "What it draws at rest"}, &Npu::idle_power, codec::power_or_none);
  section.add({"power_limit", "What it is held to; below its rated power, its clock falls"},
              &Npu::power_limit, codec::power_or_none);
  section.add({"host_bandwidth", "Of its link to the host, one way"}, &Npu::host_bandwidth,
              codec::bandwidth_or_none);
  section.add({"host_memory", "Its share of its host's memory"}, &Npu::host_memory,
              codec::size_or_none);
  section.add({"host_memory_bandwidth", "Its share of that memory's bandwidth"},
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
