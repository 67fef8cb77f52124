#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "workloads/transformer/roofline.hpp"
#include "workloads/transformer/step/partner.hpp"
#include "workloads/workload.hpp"

namespace astra::workloads {

/// A communication op: a collective, a send or a receive.
struct CommOp {
  std::string_view name;
  Partner partner{};
  double bytes = 0;
  CollectiveKind collective{};  ///< Used only if the partner is a group.
  bool with_next = false;       ///< One kernel pipelines it with the next, so they run together.
  /// The sizes of an all-to-all whose members send unlike amounts. `bytes` is then the largest.
  std::shared_ptr<const Splits> splits;
};

/// The bytes that a rank sends or receives, which a stack's `exchange_traffic` multiplies. Its own
/// share of a collective stays where it is. An all-reduce is a scatter and a gather, and so counts
/// twice.
[[nodiscard]] double staged_bytes(const CommOp& comm_op, const Plan& plan);

/// Rounds up to whole bytes, and refuses too many.
[[nodiscard]] Bytes whole_bytes(double bytes);

/// What a rank does, in the order in which a framework's code would issue it.
class OpSequence {
 public:
  struct Action {
    enum class Kind : std::uint8_t {
      compute,
      start,   ///< Begins a communication op, and goes on without waiting.
      finish,  ///< Waits for all the communication ops that were started.
    };
    Kind kind = Kind::compute;
    std::string_view name;
    Work work;
    CommOp comm_op;
  };
  using CommOps = std::initializer_list<CommOp>;

  /// Keeps a reference to the plan, to omit communication ops that have no partner.
  explicit OpSequence(const Plan& plan) : plan_{&plan} {}

  void compute(std::string_view name, Work work);
  /// Runs the communication ops one after another, with nothing beside them.
  void communicate(CommOps comm_ops);
  /// Runs work beside communication ops that it is independent of. Without `overlap`, the work
  /// follows them.
  void beside(CommOps comm_ops, std::string_view name, Work work, bool overlap);
  /// Runs work that needs the communication ops' results. The work is cut into `pieces`, all but
  /// one of which run beside them.
  void fed_by(CommOps comm_ops, std::string_view name, Work work, std::uint32_t pieces);
  /// As `fed_by`, for work whose results the communication ops need.
  void feeding(CommOps comm_ops, std::string_view name, Work work, std::uint32_t pieces);
  void append(const OpSequence& other);

  [[nodiscard]] std::span<const Action> actions() const { return actions_; }
  /// The sum of all its compute.
  [[nodiscard]] Work work() const;
  /// The seconds of that compute, with the device's and the host's times multiplied by these
  /// factors.
  [[nodiscard]] double scaled_seconds(double device, double host) const;

 private:
  /// Starts the communication op if it has a partner, and returns whether it does.
  bool start(const CommOp& comm_op);

  const Plan* plan_;
  std::vector<Action> actions_;
};

}  // namespace astra::workloads
