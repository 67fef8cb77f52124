#include "workloads/chakra/record.hpp"

#include <algorithm>
#include <bitset>
#include <cmath>
#include <functional>
#include <numeric>
#include <vector>

#include <fmt/core.h>

#include "astra_core/limits.hpp"
#include "workloads/chakra/trace.pb.h"
#include "workloads/chakra/vocabulary.hpp"

namespace astra::workloads {
namespace {

constexpr std::string_view kMendProducer = "correct the program that wrote the trace";
constexpr std::size_t kRememberedTails = 512;
constexpr int kMaxInvolvedDimensions = 32;

void parse_record(google::protobuf::MessageLite& message, std::string_view bytes) {
  if (!message.ParsePartialFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    throw RecordFault{"this record is not a valid Chakra message",
                      "the file is damaged; copy or write it again"};
  }
}

/// Producers disagree on the types of integers and flags, so any of them will do.
std::optional<__int128_t> any_integer(const chakra::Attribute& attribute) {
  if (attribute.has_int64_val()) return attribute.int64_val();
  if (attribute.has_bool_val()) return attribute.bool_val() ? 1 : 0;
  if (attribute.has_int32_val()) return attribute.int32_val();
  if (attribute.has_uint64_val()) return attribute.uint64_val();
  if (attribute.has_uint32_val()) return attribute.uint32_val();
  if (attribute.has_sint32_val()) return attribute.sint32_val();
  if (attribute.has_sint64_val()) return attribute.sint64_val();
  if (attribute.has_fixed32_val()) return attribute.fixed32_val();
  if (attribute.has_fixed64_val()) return attribute.fixed64_val();
  if (attribute.has_sfixed32_val()) return attribute.sfixed32_val();
  if (attribute.has_sfixed64_val()) return attribute.sfixed64_val();
  return std::nullopt;
}

bool has_a_value(const chakra::Attribute& attribute) {
  return any_integer(attribute) || attribute.has_string_val() || attribute.has_bool_list() ||
         attribute.has_double_val() || attribute.has_float_val() || attribute.has_int64_list();
}

std::int64_t in_range(__int128_t value, std::string_view name, std::int64_t least,
                      std::int64_t most) {
  if (value < least || value > most) {
    throw RecordFault{fmt::format("{} is {}, outside {} to {}", name, value, least, most),
                      kMendProducer};
  }
  return static_cast<std::int64_t>(value);
}

std::int64_t integer_in(const chakra::Attribute& attribute, std::int64_t least = 0,
                        std::int64_t most = INT64_MAX) {
  const auto value = any_integer(attribute);
  if (!value) throw RecordFault{attribute.name() + " is not an integer", kMendProducer};
  return in_range(*value, attribute.name(), least, most);
}

Rank rank_in(const chakra::Attribute& attribute) {
  return static_cast<Rank>(integer_in(attribute, 0, kMaxNpus - 1));
}

double count_in(const chakra::Attribute& attribute) {
  const auto whole = any_integer(attribute);
  const double count = whole                        ? static_cast<double>(*whole)
                       : attribute.has_double_val() ? attribute.double_val()
                       : attribute.has_float_val()  ? attribute.float_val()
                                                    : -1;
  if (!std::isfinite(count) || count < 0) {
    throw RecordFault{attribute.name() + " is not a number of 0 or more", kMendProducer};
  }
  return count;
}

void set_involved(Address& address, const google::protobuf::RepeatedField<bool>& list) {
  address.listed = static_cast<std::uint8_t>(
      in_range(list.size(), "the length of involved_dim", 0, kMaxInvolvedDimensions));
  for (std::uint8_t side = 0; side < address.listed; ++side) {
    if (list[side]) address.involved |= 1U << side;
  }
}

/// `seen` has the attributes that came before, since some of them override others.
void take_attribute(Attributes& into, TraceAttribute which, const chakra::Attribute& attribute,
                    std::bitset<kTraceAttributes.size()> seen) {
  WorkAttributes& work = into.work;
  Address& address = into.address;
  switch (which) {
    case TraceAttribute::on_cpu:
      work.on_cpu = integer_in(attribute) != 0;
      break;
    case TraceAttribute::operations:
      if (seen[index_of(TraceAttribute::exact_operations)]) break;
      [[fallthrough]];
    case TraceAttribute::exact_operations:
      work.flops = count_in(attribute);
      break;
    case TraceAttribute::tensor_size:
      work.tensor_size = Bytes{integer_in(attribute)};
      break;
    case TraceAttribute::collective:
      work.collective = kTraceCollectives[static_cast<std::size_t>(
          integer_in(attribute, 0, std::ssize(kTraceCollectives) - 1))];
      break;
    case TraceAttribute::size:
      work.size = Bytes{integer_in(attribute)};
      break;
    case TraceAttribute::group_number:
      if (seen[index_of(TraceAttribute::group)]) break;
      [[fallthrough]];
    case TraceAttribute::group:
      address.group = attribute.has_string_val() ? attribute.string_val()
                                                 : std::to_string(integer_in(attribute, INT64_MIN));
      break;
    case TraceAttribute::dimensions:
      if (!attribute.has_bool_list()) {
        throw RecordFault{"involved_dim is not a list of flags", kMendProducer};
      }
      set_involved(address, attribute.bool_list().values());
      break;
    case TraceAttribute::source:
      address.source = rank_in(attribute);
      break;
    case TraceAttribute::destination:
      address.destination = rank_in(attribute);
      break;
    case TraceAttribute::tag:
      address.tag = integer_in(attribute, INT64_MIN);
      break;
    case TraceAttribute::exact_duration:
      work.exact_duration = Time{integer_in(attribute)};
      break;
    case TraceAttribute::wait:
      work.is_wait = integer_in(attribute) != 0;
      break;
    case TraceAttribute::axis:
      for (const auto& [name, axis] : kTraceAxes) {
        if (name == attribute.string_val()) work.axis = axis;
      }
      break;
    case TraceAttribute::root:
      work.root = rank_in(attribute);
      break;
    case TraceAttribute::follows_dimensions:
      address.follows_dimensions = integer_in(attribute) != 0;
      break;
    case TraceAttribute::stream:
      if (any_integer(attribute)) work.stream = integer_in(attribute, INT64_MIN);
      break;
    case TraceAttribute::copy:
      for (const auto& [name, path] : kTraceCopies) {
        if (name == attribute.string_val()) work.copy = path;
      }
      if (!work.copy) throw RecordFault{"astra_copy names no path", "give one such as to-host"};
      break;
    case TraceAttribute::transfer:
      work.is_transfer = integer_in(attribute) != 0;
      break;
    case TraceAttribute::concurrent:
      work.concurrent = integer_in(attribute) != 0;
      break;
    case TraceAttribute::replay:
      for (const auto& [name, replay] : kTraceReplays) {
        if (name == attribute.string_val()) work.replay = replay;
      }
      break;
    case TraceAttribute::sent_bytes:
      for (const std::int64_t size : attribute.int64_list().values()) {
        work.sent.push_back({in_range(size, attribute.name(), 0, INT64_MAX)});
      }
      break;
  }
}

Time duration_of(std::uint64_t count, Time unit) {
  return unit * in_range(count, "the duration", 0, Time::max() / unit);
}

Bytes required_size(std::optional<Bytes> size, std::string_view name) {
  if (!size) throw RecordFault{fmt::format("the node has no {}", name), kMendProducer};
  return *size;
}

/// Fills in `record.op` from a type, a duration and the record's attributes.
void interpret(TraceNode& record, TraceNodeType type, Time duration) {
  const WorkAttributes& work = record.attributes->work;
  Operation& op = record.op;
  op.duration = work.exact_duration.value_or(duration);
  record.has_field_duration = !work.exact_duration;
  op.axis = work.axis;
  switch (type) {
    case TraceNodeType::invalid:
    case TraceNodeType::metadata:
      record.is_invalid = type == TraceNodeType::invalid;
      record.has_field_duration = false;
      op = {.kind = OpKind::wait};
      return;
    case TraceNodeType::load:
    case TraceNodeType::store:
      op.kind = type == TraceNodeType::load ? OpKind::load : OpKind::store;
      if (work.copy) {
        op.kind = OpKind::copy;
        op.path = *work.copy;
      }
      op.size = required_size(work.tensor_size, "tensor_size");
      return;
    case TraceNodeType::compute:
      op.kind = work.is_wait ? OpKind::wait : work.on_cpu ? OpKind::host : OpKind::compute;
      record.is_lost_collective =
          op.kind == OpKind::compute && !work.is_transfer &&
          (record.name.starts_with("ncclKernel") || record.name.starts_with("ncclDevKernel"));
      if (work.is_transfer || record.is_lost_collective) op.kind = OpKind::transfer;
      op.concurrent = work.concurrent;
      op.flops = work.flops;
      op.size = work.tensor_size.value_or(Bytes{});
      return;
    case TraceNodeType::send:
    case TraceNodeType::receive:
    case TraceNodeType::collective:
      break;
  }
  const bool is_collective = type == TraceNodeType::collective;
  const bool is_barrier = is_collective && work.collective == CollectiveKind::barrier;
  const bool is_described = is_barrier || (work.size && (work.collective || !is_collective));
  if (work.on_cpu && !is_described) {
    record.is_launch = true;
    op.kind = OpKind::host;
    return;
  }
  if (is_collective) {
    if (!work.collective) throw RecordFault{"the collective has no comm_type", kMendProducer};
    op.kind = OpKind::collective;
    op.collective = *work.collective;
    op.root = has_root(op.collective) ? work.root : 0;
    op.replay = work.replay;
  } else {
    op.kind = type == TraceNodeType::send ? OpKind::send : OpKind::receive;
  }
  if (!is_barrier) op.size = required_size(work.size, "comm_size");
  if (work.sent.empty()) return;
  // Each part may have been rounded up.
  const Bytes sum = std::accumulate(work.sent.begin(), work.sent.end(), Bytes{});
  if (work.collective != CollectiveKind::all_to_all || sum < op.size ||
      sum.count - op.size.count >= std::ssize(work.sent)) {
    throw RecordFault{"astra_sent_bytes is not the comm_size of an all-to-all, in parts",
                      kMendProducer};
  }
}

Attributes attributes_of(const chakra::FirstNode& message) {
  constexpr std::array kKinds{CollectiveKind::all_reduce, CollectiveKind::all_to_all,
                              CollectiveKind::all_gather, CollectiveKind::reduce_scatter};
  Attributes attributes;
  WorkAttributes& work = attributes.work;
  work.flops = static_cast<double>(message.num_ops());
  work.tensor_size = Bytes{in_range(message.tensor_size(), "tensor_size", 0, INT64_MAX)};
  work.size = Bytes{in_range(message.comm_size(), "comm_size", 0, INT64_MAX)};
  if (message.comm_type() >= 1 && message.comm_type() <= kKinds.size()) {
    work.collective = kKinds[message.comm_type() - 1];
  }
  Address& address = attributes.address;
  if (message.has_comm_src()) address.source = message.comm_src();
  if (message.has_comm_dst()) address.destination = message.comm_dst();
  address.tag = message.comm_tag();
  set_involved(address, message.involved_dim());
  return attributes;
}

std::span<const std::uint64_t> ids_in(const google::protobuf::RepeatedField<std::uint64_t>& list) {
  return {list.data(), static_cast<std::size_t>(list.size())};
}

}  // namespace

struct RecordDecoder::State {
  struct Remembered {
    std::string tail;
    Attributes attributes;
  };

  chakra::Node node;
  chakra::NodeTail tail;
  chakra::FirstNode first_node;
  Attributes first_attributes;
  /// A tail has one place, by its hash. Each starts as the empty tail, which has no attributes.
  std::vector<Remembered> remembered{kRememberedTails};
};

RecordDecoder::RecordDecoder() : state_{std::make_unique<State>()} {}
RecordDecoder::~RecordDecoder() = default;

bool RecordDecoder::is_converted_text(std::string_view header) {
  chakra::Header message;
  parse_record(message, header);
  return std::ranges::any_of(message.attr(), [](const chakra::Attribute& attribute) {
    return attribute.name() == "input_file" && !attribute.string_val().starts_with('<');
  });
}

const Attributes& RecordDecoder::attributes(std::string_view tail) {
  auto& place = state_->remembered[std::hash<std::string_view>{}(tail) % kRememberedTails];
  if (place.tail == tail) return place.attributes;

  parse_record(state_->tail, tail);
  Attributes attributes{.stand_alone = state_->tail.unknown_fields().empty()};
  std::bitset<kTraceAttributes.size()> seen;
  for (const chakra::Attribute& attribute : state_->tail.attr()) {
    const auto* const known = std::ranges::find(
        kTraceAttributes, std::string_view{attribute.name()}, &Named<TraceAttribute>::name);
    if (known == kTraceAttributes.end() || seen[index_of(known->value)]) continue;
    if (!has_a_value(attribute)) continue;
    take_attribute(attributes, known->value, attribute, seen);
    seen.set(index_of(known->value));
  }
  place.tail = tail;
  place.attributes = std::move(attributes);
  return place.attributes;
}

TraceNode RecordDecoder::node(std::string_view bytes, TraceLayout layout) {
  TraceNode record;
  const auto with_name = [&](const auto& action) {
    try {
      action();
    } catch (const RecordFault& fault) {
      throw RecordFault{fmt::format("node {} \"{}\": {}", record.id, record.name, fault.problem),
                        fault.hint};
    }
  };
  constexpr auto kLastType = index_of(TraceNodeType::collective);
  if (layout == TraceLayout::first) {
    chakra::FirstNode& message = state_->first_node;
    parse_record(message, bytes);
    record = {
        .id = message.id(), .name = message.name(), .data_parents = ids_in(message.parents())};
    with_name([&] {
      // Metadata nodes were later put in at number 1.
      const std::int64_t type = in_range(message.type(), "the type", 0, kLastType - 1);
      state_->first_attributes = attributes_of(message);
      record.attributes = &state_->first_attributes;
      interpret(record, static_cast<TraceNodeType>(type == 0 ? 0 : type + 1),
                duration_of(message.run_time_nanos(), 1ns));
    });
    return record;
  }

  chakra::Node& message = state_->node;
  const std::size_t head_size = start_of_attributes(bytes);
  parse_record(message, bytes.substr(0, head_size));
  record = {.id = message.id(), .name = message.name()};
  with_name([&] {
    record.attributes = &attributes(bytes.substr(head_size));
    if (record.attributes->stand_alone) {
      record.head_size = static_cast<std::uint32_t>(head_size);
    } else {
      parse_record(message, bytes);
      record.id = message.id();
      record.name = message.name();
    }
    interpret(record,
              static_cast<TraceNodeType>(in_range(message.type(), "the type", 0, kLastType)),
              duration_of(message.duration_micros(), 1us));
  });
  record.data_parents = ids_in(message.data_deps());
  record.control_parents = ids_in(message.ctrl_deps());
  record.start_micros = message.start_time_micros();
  record.inputs = message.inputs().values();
  return record;
}

}  // namespace astra::workloads
