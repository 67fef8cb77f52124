#pragma once

#include <span>

#include "workloads/transformer/step/chunks.hpp"
#include "workloads/transformer/step/host_costs.hpp"
#include "workloads/transformer/step/sharding.hpp"
#include "workloads/transformer/step/step_writer.hpp"

namespace astra::workloads {

/// Writes what moves a stage's weights and gradients among replicas and to and from the host, and
/// the optimiser's step.
class StateTraffic {
 public:
  /// Keeps references to all three.
  StateTraffic(const Plan& plan, const Npu& npu, StepWriter& out)
      : plan_{plan},
        npu_{npu},
        out_{out},
        roofline_{npu, plan},
        host_{plan, npu},
        sharding_{plan} {}

  [[nodiscard]] const Sharding& sharding() const { return sharding_; }

  /// Starts to gather a bucket's weights, and adds to `started` what must end before they are
  /// whole.
  void start_gather(const Bucket& bucket, StepWriter::Ops& started);
  /// Starts to reduce a bucket's gradients. With `is_last`, no more of them follow in this step, so
  /// the shard goes on to the other copies and to an offloaded optimiser.
  void start_reduction(const Bucket& bucket, bool is_last);
  /// Whether such a last reduction has several legs, which a loop could not leave running.
  [[nodiscard]] bool has_further_legs() const;
  void await_reductions() { out_.finish(reductions_); }

  /// Sums the reduced gradients of `trained` weights with another stage that holds them too.
  void sum_with_mirror(Weights trained);
  /// Runs the optimiser's step on a stage's trained weights.
  void update(Weights trained);
  /// Runs DiLoCo's outer step on one of so many equal `parts` of the trained weights.
  void exchange_with_sites(Weights trained, std::uint32_t parts);

 private:
  /// Charges compute for a collective's copies, if its group has several members.
  void prepare(const CommOp& collective);
  /// The group of all the replicas at a site.
  [[nodiscard]] Partner whole_site(bool experts) const;

  const Plan& plan_;
  const Npu& npu_;
  StepWriter& out_;
  Roofline roofline_;
  HostCosts host_;
  Sharding sharding_;
  StepWriter::Ops reductions_;
};

}  // namespace astra::workloads
