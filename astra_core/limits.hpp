#pragma once

#include <cstddef>
#include <cstdint>

// Limits on input, set well above real use. Past one, a refusal is quick and needs little memory.

namespace astra {

constexpr std::uint32_t kMaxNpus = 1U << 22U;  ///< NPUs of a cluster, and ranks of a job.
constexpr std::uint32_t kMaxOps = 1U << 26U;   ///< Operations of one rank's program.
constexpr std::uint32_t kMaxChunks = 4096;     ///< Chunks of one collective.

constexpr std::size_t kMaxFileBytes = std::size_t{2} << 30U;    ///< Any file, once decompressed.
constexpr std::size_t kMaxGzipRatio = 200;                      ///< Traces compress 5 to 30 times.
constexpr std::size_t kGzipAllowance = std::size_t{64} << 20U;  ///< Up to this, any ratio passes.

constexpr std::size_t kMaxLineWords = std::size_t{1} << 22U;  ///< A line may list every switch.
constexpr std::size_t kMaxYamlBytes = std::size_t{1} << 20U;  ///< Parsing can take 250 times that.
constexpr std::size_t kMaxJsonBytes = std::size_t{64} << 20U;
constexpr std::size_t kMaxDocumentValues = std::size_t{1} << 23U;
constexpr std::size_t kMaxNesting = 64;    ///< Lists and maps inside one another.
constexpr std::size_t kMaxKeyBytes = 256;  ///< Every element of a list carries the list's key.
constexpr std::size_t kMaxAliasBytes = std::size_t{32} << 20U;  ///< Copied for YAML anchors.

}  // namespace astra
