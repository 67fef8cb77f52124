#include "validation/collectives/refit.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/core.h>

#include "collectives/nccl/keys.hpp"
#include "validation/collectives/curve_fit.hpp"

// The fit has two passes. The quiet curves of nccl-tests first settle the constants that a GPU
// generation or all systems share. Each other system then gets its own, and changes nothing else.

namespace astra::validation::curves {
namespace {

using Owner = collectives::nccl::Constant::Owner;

/// A leave-one-out fit starts from the fit to all curves, and so needs few rounds.
constexpr int kRoundsWithoutOne = 5;
/// Where a GPU has no small sizes, its launch should not take up all the delay that there is.
constexpr double kLaunchPriorWeight = 0.15;
/// A curve is not fitted if its largest size is off the priors' prediction by this factor, since
/// something that the model lacks then decides its time.
constexpr double kMostExplained = 2.5;
/// The constants in which a machine without a network may differ from others with its GPUs.
constexpr auto kOneNodeConstants =
    std::to_array<std::string_view>({"nvlink_efficiency", "ramp_time", "copy_rate"});
/// The constants that a noisy system has beside the two of any system. Such a fabric is quick with
/// the smallest messages, and slow with those of middle size.
constexpr auto kNoisyConstants =
    std::to_array<std::string_view>({"network_ll_rate", "ll128_network_factor"});

/// Some curves, and the constants that are fitted to them.
class FitPass {
 public:
  /// `index` is its place among all the curves.
  void add_curve(std::size_t index, const SystemCurve& curve) {
    indices_.push_back(index);
    curves_.push_back(curve.curve);
  }

  /// Gives the last curve its owner's knob for this constant.
  void add_knob(const std::string& owner, std::size_t constant, double prior) {
    const auto [entry, is_new] = knob_of_.try_emplace({owner, constant}, knobs_.size());
    if (is_new) knobs_.push_back(nccl_knob(constant, prior));
    if (collectives::nccl::kConstants[constant].member ==
        &collectives::nccl::Constants::launch_delay) {
      knobs_[entry->second].parameter.prior_weight = kLaunchPriorWeight;
    }
    std::vector<bool>& users = knobs_[entry->second].curves;
    users.resize(curves_.size());
    users.back() = true;
  }

  /// Adds to `fitted` the values that left their priors, and stores the prediction of each curve
  /// from a fit to the others.
  void fit(SuiteRun& run, std::map<std::string, collectives::nccl::Tuning>& fitted,
           std::vector<SampleSet>& leave_one_out) {
    for (Knob& knob : knobs_) knob.curves.resize(curves_.size());
    const CurveFit fitter{curves_, knobs_, run.threads, run.progress};
    const std::vector<double> values =
        fitter.fit({.threads = run.threads, .progress = run.progress});
    for (const auto& [key, knob] : knob_of_) {
      if (values[knob] == knobs_[knob].parameter.prior) continue;
      // The value is rounded as it will be when it is read back from the file.
      const collectives::nccl::Constant& constant = collectives::nccl::kConstants[key.second];
      set_key(fitted[key.first], collectives::nccl::tuning_keys(), constant.name,
              {collectives::nccl::format_constant(constant, values[knob])});
    }
    parallel_for(
        curves_.size(), run.threads, run.progress, "leave-one-out fits", [&](std::size_t curve) {
          const std::vector<double> others =
              fitter.fit({.most_rounds = kRoundsWithoutOne, .start = values, .omitted = curve});
          leave_one_out[indices_[curve]] =
              predict(curves_[curve], fitter.settings_of(curve, others));
        });
  }

 private:
  std::vector<std::size_t> indices_;
  std::vector<Curve> curves_;
  std::vector<Knob> knobs_;
  std::map<std::pair<std::string, std::size_t>, std::size_t>
      knob_of_;  ///< Each knob's index, by owner and NCCL's index.
};

class Refitting {
 public:
  explicit Refitting(SuiteRun& run)
      : run_{run}, curves_{read_nccl_curves(run)}, nccl_curves_{curves_.size()} {
    if (curves_.empty()) {
      throw InputError{{}, "there are no curves to fit", "put collectives.csv in the folder"};
    }
    std::ranges::move(read_astra_sim_curves(run), std::back_inserter(curves_));
    leave_one_out_.resize(curves_.size());
  }

  Refit refit() {
    apply_fitted();
    fit_shared();
    apply_fitted();
    fit_other_systems();
    apply_fitted();
    return {.files = {{.path = "collectives/nccl/fitted.csv", .text = table()}},
            .scores = scores(),
            .remark = "Leave-one-out predicts each curve from a fit to the others."};
  }

 private:
  /// Sets every constant of every curve, so that no shipped value affects the fit.
  void apply_fitted() {
    for (SystemCurve& one : curves_) {
      auto& tuning = one.curve.settings.cluster.collectives.nccl;
      collectives::nccl::Tuning changed = *tuning;
      const collectives::nccl::Constants priors =
          collectives::nccl::prior_constants(one.generation);
      for (std::size_t index = 0; index < collectives::nccl::kConstants.size(); ++index) {
        changed.values[index] = priors.*collectives::nccl::kConstants[index].member;
        for (const Owner kind : {Owner::all, Owner::gpu, Owner::system}) {
          const auto owner = fitted_.find(owner_of(one, kind));
          if (owner != fitted_.end() && owner->second.values[index]) {
            changed.values[index] = owner->second.values[index];
          }
        }
      }
      tuning = std::make_shared<const collectives::nccl::Tuning>(changed);
    }
  }

  static std::string owner_of(const SystemCurve& one, Owner kind) {
    if (kind == Owner::system) return one.system;
    return std::string{kind == Owner::gpu ? name_of(one.generation, collectives::nccl::kGenerations)
                                          : collectives::nccl::kSharedOwner};
  }

  static double value_in(const SystemCurve& one, std::size_t constant) {
    return one.curve.settings.cluster.collectives.nccl->values[constant].value_or(0);
  }

  /// How many times the prediction for the largest size is off, either way.
  static double factor_off_at_largest(const Curve& curve) {
    const Sample largest =
        std::ranges::max(predict(curve, curve.settings).samples, {}, &Sample::size);
    return std::exp(std::abs(std::log(largest.predicted / largest.measured)));
  }

  void fit_shared() {
    FitPass pass;
    for (std::size_t index = 0; index < nccl_curves_; ++index) {
      const SystemCurve& one = curves_[index];
      if (one.noisy) continue;
      if (const double factor = factor_off_at_largest(one.curve); factor > kMostExplained) {
        run_.warnings.add(WarningCode::poor_fit,
                          fmt::format("{} is {:.1f} times off at its largest size, so it is scored "
                                      "but not fitted",
                                      one.curve.measured.name, factor));
        continue;
      }
      pass.add_curve(index, one);
      for (std::size_t constant = 0; constant < collectives::nccl::kConstants.size(); ++constant) {
        pass.add_knob(owner_of(one, collectives::nccl::kConstants[constant].owner), constant,
                      value_in(one, constant));
      }
    }
    pass.fit(run_, fitted_, leave_one_out_);
  }

  /// Fits the noisy systems, and ASTRA-sim's H100 machine. Its V100 machine is left as a
  /// prediction.
  void fit_other_systems() {
    std::map<std::string, FitPass> passes;
    for (std::size_t index = 0; index < curves_.size(); ++index) {
      const SystemCurve& one = curves_[index];
      const bool one_node = index >= nccl_curves_;
      if (one_node ? one.generation == collectives::nccl::Generation::volta : !one.noisy) continue;
      FitPass& pass = passes[one.system];
      pass.add_curve(index, one);
      for (std::size_t constant = 0; constant < collectives::nccl::kConstants.size(); ++constant) {
        const collectives::nccl::Constant& described = collectives::nccl::kConstants[constant];
        if (one_node ? std::ranges::count(kOneNodeConstants, described.name) > 0
                     : described.owner == Owner::system ||
                           std::ranges::count(kNoisyConstants, described.name) > 0) {
          pass.add_knob(one.system, constant, value_in(one, constant));
        }
      }
    }
    for (auto& [system, pass] : passes) pass.fit(run_, fitted_, leave_one_out_);
  }

  [[nodiscard]] std::string table() const {
    std::string text = "owner,constant,value\n";
    for (const auto& [owner, tuning] : fitted_) {
      for (std::size_t index = 0; index < collectives::nccl::kConstants.size(); ++index) {
        const collectives::nccl::Constant& constant = collectives::nccl::kConstants[index];
        if (const auto value = tuning.values[index]) {
          text += fmt::format("{},{},{}\n", csv_cell(owner), constant.name,
                              collectives::nccl::format_constant(constant, *value));
        }
      }
    }
    return text;
  }

  std::vector<Score> scores() {
    std::vector<SampleSet> fits;
    std::vector<Score> scores;
    for (std::size_t index = 0; index < curves_.size(); ++index) {
      const Curve& curve = curves_[index].curve;
      const SampleSet& fit = fits.emplace_back(predict(curve, curve.settings));
      if (leave_one_out_[index].samples.empty()) leave_one_out_[index] = fit;  // It was not fitted.
      scores.push_back(score_of(fit.name, fit.samples));
      scores.back().leave_one_out = score_of(fit.name, leave_one_out_[index].samples).mean;
    }
    const auto scored = std::span{curves_}.first(nccl_curves_);
    const std::vector<Score> totals = totals_of(scored, fits, run_.measurements);
    const std::vector<Score> without = totals_of(scored, leave_one_out_, run_.measurements);
    for (std::size_t index = 0; index < totals.size(); ++index) {
      scores.emplace_back(totals[index]).leave_one_out = without[index].mean;
    }
    return scores;
  }

  SuiteRun& run_;
  std::vector<SystemCurve> curves_;  ///< The curves of nccl-tests, and then ASTRA-sim's.
  std::size_t nccl_curves_;
  std::map<std::string, collectives::nccl::Tuning> fitted_;  ///< The fitted values of each owner.
  std::vector<SampleSet> leave_one_out_;
};

}  // namespace

Refit refit_constants(SuiteRun& run) { return Refitting{run}.refit(); }

}  // namespace astra::validation::curves
