#pragma once

#include <cstdint>

// Limits on input, set well above real use. Past one, a refusal is quick and needs little memory.

namespace astra {

constexpr std::uint32_t kMaxNpus = 1U << 22U;   ///< NPUs of a cluster, and ranks of a job.
constexpr std::uint32_t kMaxNodes = 1U << 26U;  ///< Nodes of one rank's program.
constexpr std::uint32_t kMaxChunks = 4096;      ///< Chunks of one collective.

}  // namespace astra
