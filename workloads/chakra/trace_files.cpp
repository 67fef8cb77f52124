#include "workloads/chakra/trace_files.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>
#include <map>
#include <memory>

#include <dirent.h>
#include <fmt/core.h>

#include "astra_core/error.hpp"
#include "astra_core/io/file_stream.hpp"
#include "astra_core/limits.hpp"
#include "workloads/chakra/json_graph.hpp"

namespace astra::workloads {
namespace {

/// Where a rank has several files, the earlier ending wins.
constexpr auto kTraceEndings =
    std::to_array<std::string_view>({".et", ".et.gz", ".eg", ".eg.gz", ".json", ".json.gz"});
constexpr std::uint32_t kBinaryEndings = 4;

struct RankFile {
  Rank rank = 0;
  std::uint32_t ending = 0;
  friend auto operator<=>(const RankFile&, const RankFile&) = default;
  [[nodiscard]] bool is_json() const { return ending >= kBinaryEndings; }
};

struct TraceName {
  std::string_view stem;
  RankFile file;
};

std::optional<TraceName> parse_trace_name(std::string_view name) {
  for (std::uint32_t ending = 0; ending < kTraceEndings.size(); ++ending) {
    if (!name.ends_with(kTraceEndings[ending])) continue;
    name.remove_suffix(kTraceEndings[ending].size());
    const std::size_t dot = name.rfind('.');
    if (dot == std::string_view::npos) break;
    const std::string_view digits = name.substr(dot + 1);
    const char* const last = digits.data() + digits.size();
    Rank rank = 0;
    const auto [end, error] = std::from_chars(digits.data(), last, rank);
    if (error != std::errc{} || end != last || (digits.size() > 1 && digits[0] == '0')) break;
    return TraceName{name.substr(0, dot), {rank, ending}};
  }
  return std::nullopt;
}

using TracesByStem = std::map<std::string, std::vector<RankFile>, std::less<>>;

/// Groups, profiles and models are JSON too, so a name alone does not make a trace of that form.
void drop_other_json(const std::string& folder, TracesByStem& traces) {
  for (auto& [stem, files] : traces) {
    bool is_graph = std::ranges::all_of(files, &RankFile::is_json);
    if (is_graph) {
      const RankFile first = std::ranges::min(files);
      std::string head(std::size_t{64} << 10U, '\0');
      const std::string path =
          fmt::format("{}{}.{}{}", folder, stem, first.rank, kTraceEndings[first.ending]);
      try {
        head.resize(FileStream{path}.read(head));
        is_graph = looks_like_json_graph(head);
      } catch (const InputError&) {
        is_graph = false;  // It may have nothing to do with the trace that is looked for.
      }
    }
    if (!is_graph) std::erase_if(files, [](const RankFile& file) { return file.is_json(); });
  }
  std::erase_if(traces, [](const auto& trace) { return trace.second.empty(); });
}

/// Lists a folder; empty if it cannot be read. std::filesystem would build a path for each of the
/// entries.
TracesByStem traces_in(const std::string& folder) {
  TracesByStem traces;
  const auto close = [](DIR* stream) { closedir(stream); };
  const std::unique_ptr<DIR, decltype(close)> stream{
      opendir(folder.empty() ? "." : folder.c_str())};
  if (!stream) return traces;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this stream.
  while (const dirent* entry = readdir(stream.get())) {
    const auto name = parse_trace_name(entry->d_name);
    // Hidden files include the "._w.0.et" that macOS puts into archives.
    if (!name || name->stem.starts_with("._")) continue;
    auto known = traces.find(name->stem);
    if (known == traces.end()) known = traces.try_emplace(std::string{name->stem}).first;
    known->second.push_back(name->file);
  }
  drop_other_json(folder, traces);
  return traces;
}

TraceFiles list_ranks(std::string prefix, std::vector<RankFile> found) {
  std::ranges::sort(found);
  const auto repeats = std::ranges::unique(found, {}, &RankFile::rank);
  found.erase(repeats.begin(), repeats.end());
  TraceFiles files{std::move(prefix), {}};
  if (found.size() > kMaxNpus) {
    throw InputError{{files.prefix},
                     fmt::format("the trace passes the limit of {} ranks", kMaxNpus),
                     "simulate a part of the job"};
  }
  files.paths.reserve(found.size());
  for (const RankFile& file : found) {
    const Rank rank = size32(files.paths);
    files.paths.push_back(fmt::format("{}.{}{}", files.prefix, rank, kTraceEndings[file.ending]));
    if (file.rank != rank) {
      throw InputError{{files.paths.back()},
                       fmt::format("the file of rank {} is missing, though rank {} has one", rank,
                                   found.back().rank),
                       "a trace needs a file for each rank from 0; to run one rank's work on all "
                       "of them, give that file with --replicate"};
    }
  }
  return files;
}

std::string some_prefixes(const std::string& folder, const TracesByStem& traces) {
  std::string text;
  std::size_t shown = 0;
  for (const auto& [stem, files] : traces) {
    if (++shown > 4) return text + ", ...";
    text += fmt::format("{}{}{}", text.empty() ? "" : ", ", folder, stem);
  }
  return text;
}

}  // namespace

std::optional<std::string> trace_prefix_of(std::string_view path) {
  const auto name = parse_trace_name(path);
  return name && !name->file.is_json() ? std::optional{std::string{name->stem}} : std::nullopt;
}

std::optional<std::string> graph_prefix_of(std::string_view path) {
  const auto name = parse_trace_name(path);
  return name && name->file.is_json() ? std::optional{std::string{name->stem}} : std::nullopt;
}

bool names_trace(const std::string& path) {
  const std::string parent = path.substr(0, path.rfind('/') + 1);
  return traces_in(parent).contains(path.substr(parent.size())) || !traces_in(path + '/').empty();
}

TraceFiles find_trace_files(const std::string& path) {
  const std::string parent = path.substr(0, path.rfind('/') + 1);
  TracesByStem beside = traces_in(parent);
  std::string_view stem = std::string_view{path}.substr(parent.size());
  // Completion in a shell stops after the dot.
  if (!beside.contains(stem) && stem.ends_with('.')) stem.remove_suffix(1);
  if (const auto found = beside.find(stem); found != beside.end()) {
    return list_ranks(parent + found->first, std::move(found->second));
  }

  std::error_code ignored;
  if (!std::filesystem::is_directory(path, ignored)) {
    throw InputError{{path},
                     fmt::format("there is no such file or folder, and no trace {}.0.et", path),
                     beside.empty() ? "give a trace's prefix, folder or file, a text workload, or "
                                      "a model from \"astra inspect --presets\""
                                    : "the traces beside it are " + some_prefixes(parent, beside)};
  }
  const std::string folder = path.ends_with('/') ? path : path + '/';
  TracesByStem inside = traces_in(folder);
  if (inside.empty()) {
    throw InputError{{path},
                     "the folder holds no Chakra trace or PyTorch profile that can be read",
                     "a trace is the files PREFIX.0.et, PREFIX.1.et and so on, and profiles end in "
                     ".json or .json.gz; folders inside this one are not searched"};
  }
  if (inside.size() > 1) {
    throw InputError{{path},
                     fmt::format("the folder holds {} traces", inside.size()),
                     "give the prefix of one: " + some_prefixes(folder, inside)};
  }
  return list_ranks(folder + inside.begin()->first, std::move(inside.begin()->second));
}

}  // namespace astra::workloads
