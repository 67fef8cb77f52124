#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "simulation/storage/dataset.hpp"
#include "simulation/storage/play/copier.hpp"
#include "simulation/storage/play/devices.hpp"
#include "simulation/storage/play/holdings.hpp"

namespace astra::simulation::storage {

/// The open files that a node's threads take turns at: no more than its share of the dataset.
[[nodiscard]] std::int64_t open_files_a_node(const Scenario& scenario);

/// Every node's input pipeline. A free thread takes the open file that has waited longest, and
/// reads until it has at least one more whole sample. A batch is the samples that come first.
class Readers {
 public:
  Readers(const Scenario& scenario, Devices& devices, Holdings& holdings, Copier& copier);

  /// `assignment` must stay as it is until the epoch ends.
  void begin_epoch(const FileAssignment& assignment);
  /// Asks for the batch of this step of the epoch, and lets the threads read ahead of it.
  void ask_for(std::int64_t step);
  /// Whether every node has that batch, or has run out of files.
  [[nodiscard]] bool all_have_batch() const { return nodes_short_ == 0; }

  /// Whether no thread is at work. Past the last batch, each only ends the sample that it has
  /// begun.
  [[nodiscard]] bool are_idle() const;
  /// Closes what `max_steps` has left open. The threads are idle.
  void end_epoch();

  /// Resumes a thread whose call has returned.
  void resume(std::uint32_t id);

 private:
  enum class Step : std::uint8_t { open, request, preprocess, receive, rest, retired };
  /// A slot for an open file.
  struct Cursor {
    std::uint32_t node = 0;
    std::uint32_t holding = kNone;
    std::int64_t offset = 0;    ///< The end of the bytes that have been requested.
    Bytes size;                 ///< The size of the present request.
    std::uint32_t samples = 0;  ///< The whole samples that have arrived.
    std::uint32_t claimed = 0;  ///< The further samples that its thread is counted on to bring.
    std::uint32_t coming = 0;   ///< The whole samples once the present request returns.
    Step next = Step::retired;
    std::uint8_t tier = 0;    ///< The tier of the present request.
    std::uint8_t opened = 0;  ///< A bit for each tier on which it is open.
    bool is_first_request = false;
  };
  struct Node {
    std::span<const std::uint32_t> files;  ///< The node's share of the dataset.
    std::size_t files_opened = 0;
    /// The holdings of the next few files, which are acquired together.
    std::array<std::uint32_t, 16> upcoming{};
    std::int64_t samples = 0;  ///< In this epoch.
    std::int64_t needed = 0;   ///< For the batch that is asked for.
    std::int64_t delivered = 0;
    std::int64_t claimed = 0;  ///< Delivered, or on their way.
    std::int64_t idle_threads = 0;
    FifoLists<std::uint32_t>::List waiting;  ///< Cursors without a thread.
  };

  [[nodiscard]] std::uint32_t take_file(std::uint32_t number);
  void dispatch(Node& node);
  /// Takes a cursor's thread as far as it can go now. Returns whether the thread is free again.
  bool work(std::uint32_t id);
  [[nodiscard]] Time open(Cursor& cursor);
  void plan_request(Cursor& cursor);
  /// Takes in the data of a request. Returns whether that completed a sample.
  bool receive(Cursor& cursor);
  /// Closes the file. Returns the time at which the last of its descriptors is closed.
  Time close(Cursor& cursor);

  const Scenario& scenario_;
  Devices& devices_;
  Holdings& holdings_;
  Copier& copier_;
  bool maps_;
  std::vector<Node> nodes_;
  std::vector<Cursor> cursors_;
  FifoLists<std::uint32_t> waiting_;
  std::int64_t allowed_ = 0;  ///< A node begins no sample once it has claimed this many.
  std::uint32_t nodes_short_ = 0;
};

}  // namespace astra::simulation::storage
