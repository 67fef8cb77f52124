#include "workloads/chakra/program_pool.hpp"

#include <bit>

#include "astra_core/hash.hpp"

namespace astra::workloads {

std::shared_ptr<Program> ProgramPool::intern(Program program) {
  std::uint64_t hash = 0;
  for (const Operation& op : program.ops) {
    // Only the last step waits for the operation before, so the processor overlaps the rest.
    const std::uint64_t identity = (std::uint64_t{op.name} << 32U) + op.partner;
    const std::uint64_t amount =
        std::bit_cast<std::uint64_t>(op.size) + std::bit_cast<std::uint64_t>(op.flops);
    hash = std::rotl(hash, 5) + mix(identity + std::bit_cast<std::uint64_t>(op.duration), amount);
  }
  const std::scoped_lock lock{mutex_};
  for (auto [known, end] = by_hash_.equal_range(hash); known != end; ++known) {
    if (*known->second == program) return known->second;
  }
  return by_hash_.emplace(hash, std::make_shared<Program>(std::move(program)))->second;
}

}  // namespace astra::workloads
