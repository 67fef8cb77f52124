#include "tools/search_flags.hpp"

#include "astra_core/text.hpp"
#include "tools/command.hpp"

namespace astra::tools {

SettingKey memory_reserve_flag() {
  return flag("memory-reserve", "SHARE",
              "The share of an NPU's memory that a plan's tensors must leave free. Whatever it is, "
              "they must also fit beside the runtime's memory");
}

SettingKey work_limit_flag() {
  return flag("work-limit", "N", "Stops after about N CPU seconds of work, with the best so far");
}

SettingKey parts_flag() {
  return flag("parts", "N",
              "How many parts --slurm cuts the work into (default: 64, or as many as one job array "
              "may have)");
}

SettingKey sbatch_flag() {
  return flag("sbatch", "OPTION", "An option for sbatch, such as partition=short");
}

double parse_work_limit(const Field& field) {
  const double limit = parse_number(field);
  if (limit <= 0) field.refuse("allows no work", "give a number above 0, such as 60");
  return limit;
}

double parse_weight(const Field& field) {
  const double weight = parse_number(field);
  if (weight < 1e-9 || weight > 1e9) field.refuse("is out of range", "keep it from 1e-9 to 1e9");
  return weight;
}

search::sweep::Part parse_part(const Field& field) {
  const auto slash = field.text.find('/');
  if (slash == std::string_view::npos) {
    throw simulation::UsageError{fmt::format("--part {} is not I/N", excerpt(field.text)),
                                 "write 1/4 for the first of four parts"};
  }
  const std::int64_t count =
      parse_integer({field.text.substr(slash + 1), "--part's N"}, 1, search::sweep::kMaxPoints);
  const std::int64_t number = parse_integer({field.text.substr(0, slash), "--part's I"}, 1, count);
  return {static_cast<std::uint64_t>(number - 1), static_cast<std::uint64_t>(count)};
}

}  // namespace astra::tools
