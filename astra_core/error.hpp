#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace astra {

/// Where in the user's input something is. Every part is optional.
struct Location {
  std::string file;       ///< A path, or a flag such as "--set".
  std::int64_t line = 0;  ///< From 1; 0 if there is none.
  std::string place;      ///< In a file without lines: "byte 812", "node 17".
};

/// "cluster.yml:7", "w.1.et, byte 812", or nothing.
[[nodiscard]] std::string to_string(const Location& where);

/// Bad input, or a run that cannot finish. Any other exception is a bug of ours.
class InputError : public std::runtime_error {
 public:
  /// `what()` reads "cluster.yml:7: bandwidth "400" has no unit\n  hint: write ...".
  InputError(const Location& where, std::string_view problem, std::string_view hint);

  [[nodiscard]] const Location& where() const { return where_; }
  [[nodiscard]] const std::string& problem() const { return problem_; }
  [[nodiscard]] const std::string& hint() const { return hint_; }

 private:
  Location where_;
  std::string problem_;
  std::string hint_;
};

/// Unwinds a run that its caller no longer wants. This is no std::exception, so that code which
/// records a failure and goes on, as a sweep does, lets it pass.
struct Cancelled {};

}  // namespace astra
