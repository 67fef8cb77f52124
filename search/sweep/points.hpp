#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "astra_core/io/shared_inputs.hpp"
#include "search/sweep/names.hpp"
#include "search/sweep/request.hpp"
#include "search/sweep/rows.hpp"

namespace astra::search::sweep {

/// Runs the points of a study in this process, on inputs that they share.
class PointRunner {
 public:
  /// Refuses a name that no point could take. `subject` must outlive the runner.
  PointRunner(const Subject& subject, unsigned threads, Warnings& warnings);

  /// The files that the study's points may read.
  [[nodiscard]] std::vector<std::string> inputs();
  /// The command's arguments for these values, which are in the order of `Study::givens_at`.
  [[nodiscard]] simulation::Arguments arguments_of(const std::vector<Given>& givens);
  /// Runs one point on `threads` threads of its own. Several points may run at once.
  [[nodiscard]] Results run(std::uint64_t point, unsigned threads, const std::stop_token& stop);

 private:
  void check_axes(Warnings& warnings) const;
  void warn_of_overrides(Warnings& warnings);
  void check_items(const simulation::NamedItems& items);
  void add_inputs(const std::vector<Given>& givens, std::set<std::string>& files);

  const Subject& subject_;
  const simulation::CommandForm& command_;
  const Study& study_;
  std::vector<std::string> columns_;
  std::map<std::string, Parameter, std::less<>> parameters_;
  SharedInputs shared_;
};

}  // namespace astra::search::sweep
