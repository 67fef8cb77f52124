#include "astra_core/keys/codec.hpp"

#include <filesystem>

#include <fmt/core.h>

#include "astra_core/text.hpp"

namespace astra {
namespace {

/// Prints `count` / 10^`digits` exactly, with a unit.
Value exact_quantity(std::int64_t count, std::size_t digits, std::string_view unit) {
  std::string number = fmt::format("{:0{}}", count, digits + 1);
  number.insert(number.size() - digits, 1, '.');
  number.erase(number.find_last_not_of('0') + 1);
  if (number.ends_with('.')) number.pop_back();
  return scalar(fmt::format("{} {}", number, unit));
}

Value print_bandwidth(const Bandwidth& rate) {
  return exact_quantity(rate.bytes_per_second, 9, "GB/s");
}

}  // namespace

Value scalar(std::string_view text) {
  return {.kind = Value::Kind::scalar, .text = std::string{text}};
}

Value scalar_of(const Field& field) {
  return {.kind = Value::Kind::scalar,
          .key = std::string{field.name},
          .text = std::string{field.text},
          .file = std::make_shared<const std::string>(field.where.file),
          .line = field.where.line};
}

Value list_of(std::vector<Value> items) {
  return {.kind = Value::Kind::list, .children = std::move(items)};
}

bool is_word(const Value& value, std::string_view word) {
  return value.kind == Value::Kind::scalar && same_name(value.text, word);
}

std::vector<Value> split_items(const Value& value, std::string_view separators) {
  std::vector<Value> parts;
  for (const Value* item : value.items()) {
    const std::string_view text = item->field().text;
    for (std::size_t start = 0; start <= text.size();) {
      const std::size_t end = std::min(text.find_first_of(separators, start), text.size());
      parts.push_back({.kind = Value::Kind::scalar,
                       .key = item->key,
                       .text = std::string{trim_space(text.substr(start, end - start))},
                       .file = item->file,
                       .line = item->line});
      start = end + 1;
    }
  }
  return parts;
}

double parse_speed(const Value& value) {
  const double speed = parse_share(value.field());
  if (speed < 1e-6 || speed > 1) {
    value.field().refuse("is not a share of the nominal speed",
                         "give a share from 0.000001 to 1, such as 0.5 or 50%");
  }
  return speed;
}

namespace codec {

Value print_number(const double& number) { return scalar(fmt::format("{}", number)); }

const Codec<std::string> text{
    [](const Value& value) { return std::string{value.field().text}; },
    [](const std::string& name) { return name.empty() ? Value{} : scalar(name); }, ValueType::text};

const Codec<std::string> path{
    [](const Value& value) {
      const Field field = value.field();
      if (field.text.empty()) field.refuse("is empty", "give the path of a file");
      return (std::filesystem::path{field.where.file}.parent_path() / field.text).string();
    },
    [](const std::string& name) {
      std::error_code no_working_folder;
      return name.empty() ? Value{}
                          : scalar(std::filesystem::absolute(name, no_working_folder).string());
    },
    ValueType::path};

const Codec<bool> boolean{[](const Value& value) { return parse_flag(value.field()); },
                          [](const bool& on) { return scalar(on ? "true" : "false"); },
                          ValueType::boolean};

const Codec<double> factor{[](const Value& value) {
                             const double number = parse_number(value.field());
                             if (number <= 0) {
                               value.field().refuse("is not above zero",
                                                    "give a factor such as 0.5 or 2");
                             }
                             return number;
                           },
                           print_number, ValueType::number};

const Codec<double> share{[](const Value& value) {
                            const double number = parse_share(value.field());
                            if (number >= 1) {
                              value.field().refuse("is not below 100%",
                                                   "give a share such as 5% or 0.05");
                            }
                            return number;
                          },
                          print_number, ValueType::number};

const Codec<Time> time{[](const Value& value) { return parse_time(value.field()); },
                       [](const Time& span) { return exact_quantity(span.count(), 3, "ns"); },
                       ValueType::quantity};

const Codec<Time> long_time{[](const Value& value) { return parse_time(value.field()); },
                            [](const Time& span) {
                              return span >= 1s ? exact_quantity(span.count(), 12, "s")
                                                : exact_quantity(span.count(), 6, "us");
                            },
                            ValueType::quantity};

const Codec<Bytes> size{[](const Value& value) { return parse_size(value.field()); },
                        [](const Bytes& bytes) { return scalar(fmt::format("{} B", bytes.count)); },
                        ValueType::quantity};

const Codec<Bandwidth> bandwidth{[](const Value& value) { return parse_bandwidth(value.field()); },
                                 print_bandwidth, ValueType::quantity};

const Codec<Bandwidth> bandwidth_or_none{
    [](const Value& value) {
      return is_word(value, "none") ? Bandwidth{} : parse_bandwidth(value.field());
    },
    [](const Bandwidth& rate) {
      return rate == Bandwidth{} ? scalar("none") : print_bandwidth(rate);
    },
    ValueType::quantity};

const Codec<Bytes> size_or_none{
    [](const Value& value) { return is_word(value, "none") ? Bytes{} : parse_size(value.field()); },
    [](const Bytes& bytes) {
      return bytes == Bytes{} ? scalar("none") : exact_quantity(bytes.count, 9, "GB");
    },
    ValueType::quantity};

const Codec<double> flop_rate_or_none{
    [](const Value& value) { return is_word(value, "none") ? 0 : parse_flop_rate(value.field()); },
    [](const double& rate) {
      return scalar(rate == 0 ? "none" : fmt::format("{} TFLOP/s", rate / 1e12));
    },
    ValueType::quantity};

const Codec<double> power_or_none{
    [](const Value& value) { return is_word(value, "none") ? 0 : parse_power(value.field()); },
    [](const double& watts) { return scalar(watts == 0 ? "none" : fmt::format("{} W", watts)); },
    ValueType::quantity};

}  // namespace codec
}  // namespace astra
