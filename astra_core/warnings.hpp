#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace astra {

/// The kind of a warning, for programs to test. A warning's words can change between releases, and
/// its code does not.
enum class WarningCode : std::uint8_t {
  assumed,     ///< The input leaves something open, and a value or a reading was chosen.
  ignored,     ///< A part of the input has no effect.
  simplified,  ///< Something is simulated more simply than it happens.
  suspect,     ///< The input is taken as it is, and looks like a mistake.
  incomplete,  ///< A part of the answer is omitted.
  infeasible,  ///< What was simulated or written would not run, or not everywhere.
  poor_fit,    ///< A fit is far from its measurements.
  other,
};

[[nodiscard]] std::string_view to_string(WarningCode code);

/// What was dropped or assumed on the way to a result. A repeated warning is counted, not repeated.
class Warnings {
 public:
  void add(WarningCode code, std::string text, std::int64_t times = 1);
  void add(std::string text, std::int64_t times = 1);  ///< With the code `other`.
  void add(const Warnings& others);

  /// The texts, in order of first appearance. A repeated one ends in "(12 times)".
  [[nodiscard]] std::vector<std::string> list() const;
  /// The codes, in the order of `list`.
  [[nodiscard]] const std::vector<WarningCode>& codes() const { return codes_; }

 private:
  std::vector<std::string> order_;
  std::vector<WarningCode> codes_;
  std::map<std::string, std::int64_t> counts_;
};

}  // namespace astra
