#include "search/sweep/inputs.hpp"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>

#include <fmt/core.h>

#include "astra_core/hash.hpp"
#include "astra_core/parallel.hpp"
#include "workloads/recorded_files.hpp"

namespace astra::search::sweep {
namespace {

namespace fs = std::filesystem;

// The lengths of a fingerprint's two parts.
constexpr std::size_t kStudyLetters = 17;
constexpr std::size_t kBuildLetters = 9;

bool is_plain_file(const std::string& path) {
  std::error_code absent;
  return fs::is_regular_file(path, absent);
}

std::uint64_t mix_bytes(std::uint64_t seed, std::string_view bytes) {
  seed = mix(seed, bytes.size());
  for (std::uint64_t word = 0; !bytes.empty(); word = 0) {
    const std::size_t count = std::min(bytes.size(), sizeof word);
    std::memcpy(&word, bytes.data(), count);
    bytes.remove_prefix(count);
    seed = mix(seed, word);
  }
  return seed;
}

std::uint64_t mix_file(const std::string& path) {
  std::ifstream file{path, std::ios::binary};
  std::string block(std::size_t{1} << 16U, '\0');
  std::uint64_t hash = 0;
  while (file.read(block.data(), std::ssize(block)).gcount() > 0) {
    hash = mix_bytes(hash, {block.data(), static_cast<std::size_t>(file.gcount())});
  }
  return hash;
}

/// Hashes flags and keys. Their order is ignored, unless a name is repeated and so may belong with
/// its neighbour, as --weight does with --workload.
std::uint64_t mix_givens(std::uint64_t seed, std::vector<Given> givens) {
  std::vector<Given> sorted = givens;
  std::ranges::stable_sort(sorted, {}, &Given::name);
  if (std::ranges::adjacent_find(sorted, {}, &Given::name) == sorted.end()) givens = sorted;
  for (const Given& given : givens) seed = mix_bytes(mix_bytes(seed, given.name), given.text);
  return mix(seed, givens.size());
}

}  // namespace

bool names_files(const std::string& path) {
  return is_plain_file(path) || !workloads::recorded_files(path).empty();
}

std::string fingerprint(const Study& study, std::span<const std::string> inputs,
                        std::string_view build, unsigned threads) {
  std::uint64_t hash = 0;
  for (const std::string& word : study.command) hash = mix_bytes(hash, word);
  hash = mix_givens(hash, study.fixed);
  for (const Axis& axis : study.axes) {
    hash = mix(mix(hash, axis.variables.size()), axis.size());
    for (const Variable& variable : axis.variables) {
      hash = mix_bytes(hash, variable.name);
      for (std::uint64_t step = 0; step < axis.size(); ++step) {
        hash = mix_bytes(hash, variable.values[step]);
      }
    }
    for (const std::vector<Given>& one : axis.cases) hash = mix_givens(hash, one);
  }
  std::vector<std::uint64_t> contents(inputs.size());
  parallel_for(inputs.size(), threads,
               [&](std::size_t at) { contents[at] = mix_file(inputs[at]); });
  for (const std::uint64_t content : contents) hash = mix(hash, content);
  return fmt::format("m{:016x}-{:08x}", hash, mix_bytes(0, build) >> 32U);
}

bool is_whole_fingerprint(std::string_view cell) {
  return cell.size() == kStudyLetters + (cell.starts_with('s') ? 0 : kBuildLetters);
}

std::string_view build_of(std::string_view fingerprint) {
  return fingerprint.substr(std::min(kStudyLetters, fingerprint.size()));
}

}  // namespace astra::search::sweep
