#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "workloads/chakra/graph.hpp"
#include "workloads/chakra/group_lists.hpp"
#include "workloads/chakra/program_pool.hpp"
#include "workloads/chakra/record.hpp"

namespace astra::workloads {

/// What was dropped, assumed or noticed in one file, as counts.
struct TraceRemarks {
  std::int64_t dropped_control_edges = 0;
  std::int64_t launches = 0;
  std::int64_t invalid_nodes = 0;
  std::int64_t unawaited_collectives = 0;
  std::int64_t lost_collectives = 0;
  std::int64_t sized_in_elements = 0;
  std::int64_t converted_files = 0;
  std::int64_t files_without_nodes = 0;
};

/// One file, on its own. Its meaning still depends on the groups and on the number of ranks.
struct RankTrace {
  /// A node's `partner` is in `addresses`, and a gather's size is one shard.
  std::shared_ptr<Program> draft;
  std::vector<Address> addresses;  ///< Each serves one kind of node. Two may be equal.
  std::shared_ptr<const GroupLists> recorded_groups;  ///< May be null.
  bool has_cut_groups = false;  ///< PyTorch recorded only the start of its list of groups.
  TraceRemarks remarks;
};

/// Reads files one after another into reused buffers.
///
/// The files of a job mostly differ only in whom their nodes talk to. So each file is first
/// compared with the one before, record by record, and is decoded only if its work differs too.
class RankTraceReader {
 public:
  explicit RankTraceReader(ProgramPool& drafts) : drafts_{&drafts} {}

  /// With `is_last`, nothing is kept to compare the next file with.
  [[nodiscard]] RankTrace read(const std::string& path, bool is_last);

 private:
  struct File {
    std::string bytes;
    std::vector<std::string_view> records;
    bool was_json = false;
  };
  /// What a record has in common with its counterpart in each file of the same work.
  struct Outline {
    std::uint32_t head_size = kNone;  ///< As in TraceNode.
    std::uint32_t address = kNone;
    std::uint32_t work = kNone;  ///< In `works_`, for a node with an address.
  };

  /// Whether the current file has the previous one's work. If so, takes its addresses.
  [[nodiscard]] bool follow_previous();
  [[nodiscard]] TraceGraph decode(const std::string& path, bool is_outlined);
  void link(TraceGraph graph, const std::string& path);

  ProgramPool* drafts_;
  RecordDecoder decoder_;
  // On the heap, since `records` may point into a short string's own storage.
  std::unique_ptr<File> current_ = std::make_unique<File>();
  std::unique_ptr<File> previous_ = std::make_unique<File>();
  RankTrace trace_;  ///< Of the previous file, as are the next two.
  std::vector<Outline> outlines_;
  std::vector<WorkAttributes> works_;
};

}  // namespace astra::workloads
