#include <algorithm>
#include <optional>

#include <fmt/core.h>
#include <pugixml.hpp>

#include "astra_core/text.hpp"
#include "collectives/msccl/algo.hpp"

namespace astra::collectives::msccl {
namespace {

// The most that any runtime takes.
constexpr std::int32_t kMaxBlocksRead = 1024;
constexpr std::int32_t kMaxChannelsRead = 128;

class AlgoReader {
 public:
  AlgoReader(std::string_view text, const std::string& file) : text_{text}, file_{file} {
    for (std::size_t at = text.find('\n'); at != std::string_view::npos;
         at = text.find('\n', at + 1)) {
      line_ends_.push_back(static_cast<std::ptrdiff_t>(at));
    }
  }

  Algo read() && {
    pugi::xml_document document;
    if (const auto parsed = document.load_buffer(text_.data(), text_.size(), pugi::parse_default,
                                                 pugi::encoding_utf8);
        !parsed) {
      throw InputError{{file_, line_at(parsed.offset)},
                       fmt::format("this is not valid XML: {}", fold_case(parsed.description())),
                       "check that the file is whole, and its tags and quotes are closed"};
    }
    const std::vector<pugi::xml_node> roots = children(document, "algo");
    if (roots.size() > 1) refuse(roots[1], "this is a second <algo>", "give each its own file");
    const pugi::xml_node root = roots.front();
    algo_ = {.file = file_,
             .name = root.attribute("name").value(),
             .kind = parse_choice(field(root, "coll"), kCollectives),
             .chunks = number(root, "nchunksperloop", 1, kMaxOffset + 1),
             .in_place = parse_flag(field(root, "inplace"))};
    gpus_ = number(root, "ngpus", 2, kMaxGpus);
    const bool is_spread = !has_root(algo_.kind) && algo_.kind != CollectiveKind::all_reduce;
    if (is_spread && algo_.chunks % gpus_ != 0) {
      field(root, "nchunksperloop")
          .refuse(fmt::format("cannot be spread over {} GPUs", gpus_),
                  "make it a multiple of ngpus");
    }
    if (!root.attribute("proto").empty()) {
      algo_.protocol = parse_choice(field(root, "proto"), nccl::kProtocols);
    }
    read_sizes(root);
    for (const pugi::xml_node gpu : numbered(root, "gpu", gpus_)) read_gpu(gpu);
    return std::move(algo_);
  }

 private:
  [[nodiscard]] std::int64_t line_at(std::ptrdiff_t offset) const {
    return 1 + (std::ranges::lower_bound(line_ends_, offset) - line_ends_.begin());
  }

  [[noreturn]] void refuse(pugi::xml_node node, std::string_view problem,
                           std::string_view hint) const {
    throw InputError{{file_, line_at(node.offset_debug())}, problem, hint};
  }

  [[nodiscard]] Field field(pugi::xml_node node, const char* name) const {
    const pugi::xml_attribute attribute = node.attribute(name);
    if (attribute.empty()) {
      refuse(node, fmt::format("<{}> has no {}", node.name(), name),
             "add that attribute; MSCCL needs it too");
    }
    return {attribute.value(), name, {file_, line_at(node.offset_debug())}};
  }

  [[nodiscard]] std::int32_t number(pugi::xml_node node, const char* name, std::int32_t least,
                                    std::int32_t most) const {
    const Field text = field(node, name);
    if (least < 0 && trim_space(text.text) == "-1") return -1;
    return static_cast<std::int32_t>(parse_integer(text, std::max(least, 0), most));
  }

  [[nodiscard]] std::vector<pugi::xml_node> children(pugi::xml_node parent,
                                                     std::string_view name) const {
    std::vector<pugi::xml_node> found;
    for (const pugi::xml_node child : parent.children()) {
      if (child.name() != name) {
        const char* what = child.type() == pugi::node_element ? child.name() : child.value();
        refuse(child, fmt::format("{} stands where <{}> belongs", excerpt(trim_space(what)), name),
               "an MSCCL file nests algo, gpu, tb and step");
      }
      found.push_back(child);
    }
    return found;
  }

  /// The children in order of their ids, which run from 0. There are `count`, if that is given.
  [[nodiscard]] std::vector<pugi::xml_node> numbered(pugi::xml_node parent, std::string_view name,
                                                     std::optional<std::int32_t> count) const {
    const std::vector<pugi::xml_node> listed = children(parent, name);
    if (count && std::ssize(listed) != *count) {
      refuse(parent, fmt::format("ngpus is {}, and there are {} <gpu>", *count, listed.size()),
             "give every rank its element");
    }
    std::vector<pugi::xml_node> sorted(listed.size());
    const auto last = std::min(static_cast<std::int32_t>(listed.size()), kMaxBlocksRead) - 1;
    for (const pugi::xml_node child : listed) {
      pugi::xml_node& place = sorted[static_cast<std::size_t>(number(child, "id", 0, last))];
      if (!place.empty()) field(child, "id").refuse("is there twice", "number them from 0 up");
      place = child;
    }
    return sorted;
  }

  /// RCCL and Azure's runtime, which need `outofplace`, serve `maxBytes` too. MSCCL stops short of
  /// it. Zero would serve no call there, so it has RCCL's meaning of no limit.
  void read_sizes(pugi::xml_node root) {
    const auto bytes = [&](const char* name, Bytes otherwise) {
      if (root.attribute(name).empty()) return otherwise;
      return Bytes{parse_integer(field(root, name), 0, INT64_MAX)};
    };
    algo_.smallest = bytes("minBytes", 0_B);
    const std::int64_t most = bytes("maxBytes", 128_MiB).count;
    algo_.largest = {most == 0 ? INT64_MAX : most - (root.attribute("outofplace").empty() ? 1 : 0)};
    if (algo_.largest < algo_.smallest) {
      refuse(root, "minBytes and maxBytes leave no size for this algorithm to serve",
             "raise maxBytes, which is 128 MiB if it is not given");
    }
  }

  void read_gpu(pugi::xml_node element) {
    const auto share_if = [&](CollectiveKind kind) {
      return algo_.kind == kind ? algo_.chunks / gpus_ : algo_.chunks;
    };
    Gpu gpu{{number(element, "i_chunks", 0, share_if(CollectiveKind::all_gather)),
             number(element, "o_chunks", 0, share_if(CollectiveKind::reduce_scatter)),
             number(element, "s_chunks", 0, kMaxOffset + 1)}};
    for (const pugi::xml_node child : numbered(element, "tb", std::nullopt)) {
      ThreadBlock block{.sends_to = peer(child, "send"),
                        .receives_from = peer(child, "recv"),
                        .channel = number(child, "chan", 0, kMaxChannelsRead - 1)};
      for (const pugi::xml_node step : children(child, "step")) {
        block.steps.push_back(read_step(step, gpu, block));
      }
      gpu.blocks.push_back(std::move(block));
    }
    for (const ThreadBlock& block : gpu.blocks) {
      for (const Step& step : block.steps) check_dependency(gpu, step);
    }
    algo_.gpus.push_back(std::move(gpu));
  }

  [[nodiscard]] std::int32_t peer(pugi::xml_node block, const char* name) const {
    const std::int32_t rank = number(block, name, -1, gpus_ - 1);
    if (rank == std::ssize(algo_.gpus)) {
      field(block, name).refuse("is the GPU's own rank", "name another rank, or -1 for none");
    }
    return rank;
  }

  [[nodiscard]] Step read_step(pugi::xml_node element, const Gpu& gpu,
                               const ThreadBlock& block) const {
    if (number(element, "s", 0, INT32_MAX) != std::ssize(block.steps)) {
      field(element, "s")
          .refuse(fmt::format("is on step {} of its thread block", block.steps.size()),
                  "number the steps from 0, without a gap");
    }
    Step step{parse_choice(field(element, "type"), kOperations)};
    const Operation operation = step.operation;
    if ((operation.sends && block.sends_to < 0) ||
        (operation.receives && block.receives_from < 0)) {
      field(element, "type")
          .refuse("needs a peer that its thread block lacks", "set the block's send or recv");
    }
    step.count = number(element, "cnt", operation == Operation{} ? 0 : 1, kMaxCount);
    if (operation.reads) step.source = address(element, "srcbuf", "srcoff", gpu, step.count);
    if (operation.writes) step.destination = address(element, "dstbuf", "dstoff", gpu, step.count);
    step.after = {number(element, "depid", -1, INT32_MAX), number(element, "deps", -1, INT32_MAX)};
    step.awaited = parse_flag(field(element, "hasdep"));
    step.line = line_at(element.offset_debug());
    return step;
  }

  [[nodiscard]] Address address(pugi::xml_node step, const char* buffer, const char* offset,
                                const Gpu& gpu, std::int32_t count) const {
    const Address found{parse_choice(field(step, buffer), kBuffers),
                        number(step, offset, 0, kMaxOffset)};
    if (const std::int32_t size = gpu.chunks[index_of(found.buffer)]; found.offset + count > size) {
      field(step, offset)
          .refuse(
              fmt::format("with cnt {} goes past the {} chunks of its buffer", count, size),
              fmt::format("correct it, or the GPU's {}_chunks", name_of(found.buffer, kBuffers)));
    }
    return found;
  }

  void check_dependency(const Gpu& gpu, const Step& step) const {
    const auto [block, index] = step.after;
    if (block < 0) return;
    const auto refuse_wait = [&](std::string_view problem, std::string_view hint) {
      throw InputError{
          {file_, step.line},
          fmt::format("this step waits for step {} of thread block {}, {}", index, block, problem),
          hint};
    };
    if (block >= std::ssize(gpu.blocks) || index < 0 ||
        index >= std::ssize(gpu.blocks[block].steps)) {
      refuse_wait("which is not there", "correct its depid and deps");
    }
    if (!gpu.blocks[block].steps[index].awaited) {
      refuse_wait("which never says that it is done", "give that step hasdep=\"1\"");
    }
  }

  std::string_view text_;
  const std::string& file_;
  std::vector<std::ptrdiff_t> line_ends_;
  Algo algo_;
  std::int32_t gpus_ = 0;
};

}  // namespace

Algo read_algo(std::string_view text, const std::string& file) {
  return AlgoReader{text, file}.read();
}

}  // namespace astra::collectives::msccl
