#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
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

/// One rank's file, decoded. Its meaning still depends on the groups and on the number of ranks.
struct RankTrace {
  /// The program so far: an operation's `partner` is an index in `addresses`, and a gather's size
  /// is one shard.
  std::shared_ptr<Program> draft;
  std::vector<Address> addresses;  ///< Each serves one kind of operation. Two may be equal.
  std::shared_ptr<const GroupLists> recorded_groups;  ///< May be null.
  bool has_cut_groups = false;  ///< PyTorch recorded only the start of its list of groups.
  TraceRemarks remarks;
};

/// Reads files one after another into reused buffers.
///
/// The files of a job mostly differ only in their peers, their groups and their recorded times. So
/// each file is first compared with the one before, record by record, and is decoded only if it
/// differs in anything else.
class RankTraceReader {
 public:
  explicit RankTraceReader(ProgramPool& drafts) : drafts_{&drafts} {}

  /// Reads a rank's file. With `is_last`, nothing is kept to compare the next file with.
  [[nodiscard]] RankTrace read(const std::string& path, bool is_last);

 private:
  struct File {
    std::string bytes;
    std::vector<std::string_view> records;
    bool was_json = false;
  };
  /// Where a record may differ from its counterpart in another file of the same work.
  struct Outline {
    std::uint32_t times_at = kNone;   ///< An offset; `kNone` if the record must not differ at all.
    std::uint32_t gap = 0;            ///< The bytes between the times and the attributes.
    std::uint32_t address = kNone;    ///< In `RankTrace::addresses`.
    std::uint32_t work = kNone;       ///< In `works_`, for a record with an address.
    bool has_field_duration = false;  ///< As in `TraceNode`.
  };

  /// Whether the current file has the previous one's work. If so, takes its addresses and times.
  [[nodiscard]] bool follow_previous();
  /// Compares one record with its counterpart, from which it differs, and notes a new duration.
  /// Returns its attributes' bytes if only they and the times differ: empty if those are the same.
  [[nodiscard]] std::optional<std::string_view> changed_attributes(std::uint32_t index);
  [[nodiscard]] static Outline outline_of(const TraceNode& record, std::string_view bytes);
  [[nodiscard]] TraceGraph decode(const std::string& path, bool is_outlined);
  void link(TraceGraph graph, const std::string& path);

  ProgramPool* drafts_;
  RecordDecoder decoder_;
  // The files are on the heap, since `records` may point into a short string's own storage.
  std::unique_ptr<File> current_ = std::make_unique<File>();
  std::unique_ptr<File> previous_ = std::make_unique<File>();
  RankTrace trace_;  ///< Of the previous file, as are the next three.
  std::vector<Outline> outlines_;
  std::vector<WorkAttributes> works_;
  /// The graph does not depend on the recorded times, and has its operations in the file's order.
  bool can_retime_ = false;
  std::vector<std::pair<std::uint32_t, Time>> new_durations_;  ///< Of the current file, by record.
};

}  // namespace astra::workloads
