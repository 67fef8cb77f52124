#include "workloads/chakra/program_pool.hpp"

#include <bit>

#include "astra_core/hash.hpp"

namespace astra::workloads {

std::shared_ptr<Program> ProgramPool::intern(Program program) {
  std::uint64_t hash = 0;
  for (const Operation& op : program.ops) {
    hash = mix(hash, (std::uint64_t{op.name} << 32U) + op.partner);
    hash = mix(hash + std::bit_cast<std::uint64_t>(op.duration),
               std::bit_cast<std::uint64_t>(op.size) + std::bit_cast<std::uint64_t>(op.flops));
  }
  const std::scoped_lock lock{mutex_};
  for (auto [known, end] = by_hash_.equal_range(hash); known != end; ++known) {
    if (*known->second == program) return known->second;
  }
  return by_hash_.emplace(hash, std::make_shared<Program>(std::move(program)))->second;
}

}  // namespace astra::workloads
