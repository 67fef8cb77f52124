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

  /// Adds to `started` what must end before the bucket's weights are whole.
  void start_gather(const Bucket& bucket, StepWriter::Ops& started);
  /// With `is_last`, no more of the bucket's gradients follow in this step, so the shard goes on to
  /// the other copies and to an offloaded optimiser.
  void start_reduction(const Bucket& bucket, bool is_last);
  /// Whether such a last reduction has several legs, which a loop could not leave running.
  [[nodiscard]] bool has_further_legs() const;
  void await_reductions() { out_.finish(reductions_); }

  /// Sums the reduced gradients of `trained` weights with another stage that holds them too.
  void sum_with_mirror(Weights trained);
  /// Of a stage's trained weights.
  void update(Weights trained);
  /// DiLoCo's outer step, for one fragment of them.
  void exchange_with_sites(Weights trained);

 private:
  /// The host's and the device's part in a collective, if the group has several members.
  void prepare(const CommOp& collective);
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
