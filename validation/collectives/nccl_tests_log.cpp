#include "validation/collectives/nccl_tests_log.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "astra_core/limits.hpp"
#include "astra_core/text.hpp"

namespace astra::validation::curves {
namespace {

using Words = std::span<const std::string_view>;

/// nccl-tests prints its rates with two decimals, so they are this uncertain.
constexpr double kRateRounding = 0.005;

constexpr auto kDataTypes = std::to_array<std::string_view>(
    {"int8", "uint8", "int32", "uint32", "int64", "uint64", "half", "float", "double", "bfloat16",
     "f8e4m3", "f8e5m2", "char", "int"});

std::optional<double> number_in(std::string_view word) {
  double number = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), number);
  if (error != std::errc{} || end != word.end() || !std::isfinite(number)) return std::nullopt;
  return number;
}

/// A colon parts words too, since a launcher's prefix may end in one with no space after it. The
/// words stop short of NCCL's debug output, which begins "host:12:34 [0] NCCL INFO".
std::vector<std::string_view> words_of(std::string_view line) {
  for (const std::string_view mark : {"] NCCL INFO", "] NCCL WARN"}) {
    if (const auto at = line.find(mark); at != std::string_view::npos) {
      line = trim_space(line.substr(0, line.rfind('[', at)));
      line = line.substr(0, line.rfind(' ') + 1);
    }
  }
  constexpr std::string_view kSeparators = " \t:";
  std::vector<std::string_view> words;
  for (auto from = line.find_first_not_of(kSeparators); from != std::string_view::npos;) {
    const auto end = line.find_first_of(kSeparators, from);
    words.push_back(line.substr(from, end - from));
    from = line.find_first_not_of(kSeparators, end);
  }
  return words;
}

/// The words that follow `word`; none if it is not there.
Words words_after(Words words, std::string_view word) {
  const auto found =
      std::ranges::find_if(words, [&](std::string_view one) { return same_name(one, word); });
  return found == words.end() ? Words{} : Words{found + 1, words.end()};
}

class LogReader {
 public:
  LogReader(const std::string& path, Warnings& warnings) : where_{path}, warnings_{warnings} {}

  void read_line(std::string_view line) {
    ++where_.line;
    const std::vector<std::string_view> words = words_of(line);
    if (line.find('#') != std::string_view::npos) {
      read_comment(words, line);
      return;
    }
    // Older logs do not name their test, but a job's output often has the command above it.
    if (line.find("alltoallv_perf") != std::string_view::npos) {
      if (has_rows_) end_test();
      name_ = "alltoallv";
    }
    const auto type = std::ranges::find_if(words, [](std::string_view word) {
      return std::ranges::count(kDataTypes, fold_case(word)) > 0;
    });
    const bool begins =
        type != words.end() && type - words.begin() >= 2 && begin_row({type - 2, words.end()});
    if (size_) end_row(begins ? Words{type, words.end()} : Words{words});
  }

  std::vector<LoggedTest> finish() {
    end_test();
    if (tests_.empty() && !unmodelled_.empty()) refuse_unmodelled();
    return std::move(tests_);
  }

 private:
  void warn(std::string_view problem) {
    warnings_.add(WarningCode::suspect, fmt::format("{}: {}", where_.file, problem));
  }

  [[noreturn]] void refuse_unmodelled() const {
    if (same_name(unmodelled_, "alltoallv")) {
      throw InputError{{where_.file},
                       "this is a log of nccl-tests' alltoallv, whose rows do not say what each "
                       "pair of ranks sends",
                       "run alltoall_perf, which measures the same links, and give its log"};
    }
    throw InputError{
        {where_.file},
        fmt::format("this is a log of nccl-tests' {}, which is not modelled", excerpt(unmodelled_)),
        "give the log of all_reduce_perf, all_gather_perf or alltoall_perf"};
  }

  void read_comment(Words words, std::string_view line) {
    const Words name = words_after(words, "starting");
    const Words host = words_after(words, "on");
    const bool is_rank = !words_after(words, "Pid").empty() && host.size() >= 3;
    const bool is_header = !words_after(words, "algbw").empty();
    const bool opens =
        !name.empty() || is_rank || is_header || !words_after(words, "nThread").empty();
    if (opens && has_rows_) end_test();
    if (!name.empty()) {
      ranks_.clear();
      name_ = name[0].substr(0, name[0].find("_perf"));
    }
    if (is_rank) read_rank(words, host, line);
  }

  /// Reads "Rank 0 Group 0 Pid 171 on node00 device 0 [0000:41:00] NVIDIA H100 80GB HBM3"
  void read_rank(Words words, Words host, std::string_view line) {
    const Words rank = words_after(words, "Rank");
    if (rank.empty()) return;
    if (const Words group = words_after(words, "Group"); !group.empty() && group[0] != "0") {
      warn("several communicators ran at once, and the first is simulated alone");
      return;
    }
    const auto integer = [&](std::string_view word, std::string_view name) {
      return static_cast<std::uint32_t>(parse_integer({word, name, where_}, 0, kMaxNpus));
    };
    ranks_[integer(rank[0], "rank")] = {std::string{host[0]}, integer(host[2], "device")};
    test_.gpu = trim_space(line.substr(line.rfind(']') + 1));
  }

  /// Reads the size, the count and the type with which a row begins. The reduction and the root
  /// follow in newer logs.
  bool begin_row(Words words) {
    const std::optional<double> size = number_in(words[0]);
    if (!size || !number_in(words[1]) || *size < 0 || *size >= 0x1p62) return false;
    drop_unfinished_row();
    if (!std::exchange(has_rows_, true)) test_.where = where_;
    if (*size > 0) size_ = size;
    if (words.size() > 3 && !number_in(words[3])) {
      reduces_ = !same_name(words[3], "none");
      has_root_ = words.size() > 4 && words[4].size() < 4 &&
                  words[4].find_first_not_of("0123456789") == std::string_view::npos;
    }
    return true;
  }

  /// The time is the first number whose neighbour is the size over it. That holds whichever columns
  /// come before, and on whichever line the row goes on.
  void end_row(Words words) {
    for (; words.size() >= 3; words = words.subspan(1)) {
      const auto time = number_in(words[0]);
      const auto rate = number_in(words[1]);
      const auto bus_rate = number_in(words[2]);
      if (!time || !rate || !bus_rate || *time <= 0 ||
          words[1].find('.') == std::string_view::npos ||
          std::abs((*size_ / *time / 1e3) - *rate) > (2 * kRateRounding) + (0.02 * *rate)) {
        continue;
      }
      const Bytes size{std::llround(*size_)};
      size_.reset();
      // Older logs have the largest deviation here, which is far below 1.
      if (words.size() > 3 && number_in(words[3]).value_or(0) >= 1) {
        warn("a row whose data came out wrong is omitted");
        return;
      }
      test_.samples.push_back({.size = size, .measured = *time * 1e-6});
      if (*rate > std::max(fastest_, 1.0)) {
        fastest_ = *rate;
        test_.bus_factor = *bus_rate / *rate;
        test_.bus_factor_error = kRateRounding * (1 + test_.bus_factor) / *rate;
      }
      return;
    }
  }

  void drop_unfinished_row() {
    if (size_) warn("a row without a time that fits its rate is omitted");
    size_.reset();
  }

  [[nodiscard]] std::optional<Test> test_by_columns() const {
    using enum CollectiveKind;
    if (test_.bus_factor == 0) return std::nullopt;
    if (test_.bus_factor > 1.1) return Test{all_reduce};
    if (test_.bus_factor < 1 - (2 * test_.bus_factor_error)) {
      return reduces_ ? std::optional{Test{reduce_scatter}} : std::nullopt;
    }
    return has_root_ ? std::optional{Test{reduces_ ? reduce : broadcast}} : std::nullopt;
  }

  void end_test() {
    drop_unfinished_row();
    const bool known = same_name(name_, name_of_test({})) ||
                       std::ranges::any_of(kCollectiveKinds, [&](const auto& kind) {
                         return same_name(kind.name, name_);
                       });
    if (!name_.empty() && !known) {
      warn(fmt::format("the test {} is not modelled, and is omitted", excerpt(name_)));
      unmodelled_ = name_;
    } else if (!test_.samples.empty()) {
      test_.test = known ? std::optional{parse_test({name_})} : test_by_columns();
      for (auto& [number, rank] : ranks_) test_.ranks.push_back(std::move(rank));
      tests_.push_back(std::move(test_));
    }
    test_ = {};
    ranks_.clear();
    name_.clear();
    has_rows_ = reduces_ = has_root_ = false;
    fastest_ = 0;
  }

  Location where_;
  Warnings& warnings_;
  std::vector<LoggedTest> tests_;
  std::string unmodelled_;  ///< The last test that is not modelled.

  // The test that is being read.
  LoggedTest test_;
  std::string name_;
  std::map<std::uint32_t, LoggedTest::Rank> ranks_;
  bool has_rows_ = false;
  bool reduces_ = false;
  bool has_root_ = false;
  double fastest_ = 0;
  std::optional<double> size_;  ///< The size of a row whose time is still to come.
};

}  // namespace

std::optional<std::uint32_t> LoggedTest::ranks_by_bus_factor(Test ran) const {
  const std::optional<CollectiveKind> kind = ran.collective;
  if (!kind || bus_factor == 0 || astra::bus_factor(*kind, 2) == astra::bus_factor(*kind, 3)) {
    return std::nullopt;
  }
  const double laps = kind == CollectiveKind::all_reduce ? 2 : 1;
  const auto ranks_at = [&](double factor) { return laps / std::max(laps - factor, 1e-9); };
  const double least = std::ceil(ranks_at(bus_factor - bus_factor_error));
  const double most = std::floor(ranks_at(bus_factor + bus_factor_error));
  if (least != most || least < 2 || least > kMaxNpus) return std::nullopt;
  return static_cast<std::uint32_t>(least);
}

std::vector<LoggedTest> read_nccl_tests_log(std::string_view text, const std::string& path,
                                            Warnings& warnings) {
  LogReader reader{path, warnings};
  for (std::size_t from = 0; from < text.size();) {
    const std::size_t end = std::min(text.find('\n', from), text.size());
    reader.read_line(text.substr(from, end - from));
    from = end + 1;
  }
  return reader.finish();
}

}  // namespace astra::validation::curves
