#pragma once

#include <filesystem>
#include <iomanip>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "astra_core/io/document.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/source_tree.hpp"
#include "tools/command_line.hpp"

namespace astra::testing {

using namespace tools;

struct Finished {
  int status = 0;
  std::string out;
  std::string err;
};

/// Runs the program in this process.
inline Finished astra_with(const std::vector<std::string>& words) {
  std::ostringstream out;
  std::ostringstream err;
  const int status = run_command_line(words, out, err);
  return {.status = status, .out = out.str(), .err = err.str()};
}

/// The same for a line, whose words are parted by spaces, except within double quotes.
inline Finished astra(const std::string& line) {
  std::vector<std::string> words;
  std::istringstream stream{line};
  for (std::string word; stream >> std::quoted(word);) words.push_back(word);
  return astra_with(words);
}

inline Value json_of(const Finished& run) {
  EXPECT_EQ(run.status, 0) << run.err;
  return parse_json(run.out, "output");
}

inline Value json_of(const std::string& line) {
  SCOPED_TRACE(line);
  return json_of(astra(line + " --json"));
}

inline double number(const Value& map, std::string_view key) {
  const Value* value = map.find(key);
  if (value == nullptr) throw std::out_of_range{std::string{key}};
  return std::stod(value->text);
}

/// Of the first size of "astra collective" with these words.
inline double first_time_ns(const std::string& words) {
  return number(json_of("collective " + words).find("rows")->children[0], "time_ns");
}

inline std::string error_of(const std::string& line) {
  const Finished run = astra(line);
  EXPECT_NE(run.status, 0) << line;
  return run.err;
}

/// Works in a temporary folder that has a copy of the examples.
class BesideExamples : public ::testing::Test {
 protected:
  BesideExamples() {
    std::filesystem::copy(source_path("examples"), scratch_.path("examples"),
                          std::filesystem::copy_options::recursive);
    std::filesystem::current_path(scratch_.folder());
  }
  ~BesideExamples() override {
    std::error_code ignored;
    std::filesystem::current_path(before_, ignored);
  }

  std::filesystem::path before_ = std::filesystem::current_path();
  Scratch scratch_;
};

}  // namespace astra::testing
