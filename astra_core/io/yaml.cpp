#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include "astra_core/io/document_builder.hpp"
#include "astra_core/limits.hpp"

namespace astra {
namespace {

std::size_t memory_of(const Value& value) {
  std::size_t bytes = sizeof(Value) + value.key.size() + value.text.size();
  for (const Value& child : value.children) bytes += memory_of(child);
  return bytes;
}

/// Replaces a map's "<<" entry with those entries of the maps under it that the map lacks.
void apply_merge_key(Value& map) {
  const auto entry = std::ranges::find(map.children, std::string_view{"<<"}, &Value::key);
  if (entry == map.children.end()) return;
  const Value sources = std::move(*entry);
  map.children.erase(entry);
  std::set<std::string> keys;
  for (const Value& own : map.children) keys.insert(own.key);
  for (const Value* source : sources.items()) {
    for (const Value& inherited : source->entries()) {
      if (keys.insert(inherited.key).second) map.children.push_back(inherited);
    }
  }
}

/// Takes the parser's events, and not its tree, so that a limit stops the work at once.
class YamlReader : public YAML::EventHandler {
 public:
  YamlReader(std::string_view text, const std::string& file)
      : text_{text}, builder_{file, text.size(), kMaxYamlBytes} {}

  Value read() {
    std::istringstream stream{std::string{text_}};
    try {
      YAML::Parser parser{stream};
      parser.HandleNextDocument(*this);
      Value document = builder_.finish();
      // A closing "---" opens an empty document, which is harmless.
      if (parser.HandleNextDocument(*this)) {
        if (const Value second = builder_.finish(); second.kind != Value::Kind::null || parser) {
          builder_.refuse(second.line, "has more text after the end of its YAML document",
                          "remove it, or the \"---\" or stray bracket before it");
        }
      }
      return document;
    } catch (const YAML::Exception& error) {
      builder_.refuse(line_of(error.mark), "is not valid YAML: " + error.msg,
                      "check the indentation (spaces, not tabs), colons, quotes and brackets here");
    }
  }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    remember(anchor, builder_.add(Value::Kind::null, {}, line_of(mark)));
  }

  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& text) override {
    if (builder_.expects_key()) {
      builder_.key(text, line_of(mark));
      remember(anchor, {.kind = Value::Kind::scalar, .text = text});
    } else {
      remember(anchor, builder_.add(Value::Kind::scalar, text, line_of(mark)));
    }
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto original = anchored_.find(anchor);
    if (original == anchored_.end()) {
      builder_.refuse(line_of(mark), "an alias stands inside the value that it names",
                      "write the value out");
    }
    charge_copy(original->second, line_of(mark));
    builder_.add_copy(original->second, line_of(mark));
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Value::Kind::list, mark, anchor);
  }
  void OnSequenceEnd() override { close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Value::Kind::map, mark, anchor);
  }
  void OnMapEnd() override { close(); }

 private:
  static std::int64_t line_of(const YAML::Mark& mark) { return std::int64_t{mark.line} + 1; }

  void open(Value::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    builder_.open(kind, line_of(mark));
    open_anchors_.push_back(anchor);
  }

  void close() {
    Value& value = builder_.close();
    if (value.kind == Value::Kind::map) apply_merge_key(value);
    remember(open_anchors_.back(), value);
    open_anchors_.pop_back();
  }

  void remember(YAML::anchor_t anchor, const Value& value) {
    if (anchor == YAML::NullAnchor) return;
    charge_copy(value, value.line);
    anchored_[anchor] = value;
  }

  void charge_copy(const Value& value, std::int64_t line) {
    copied_bytes_ += memory_of(value);
    if (copied_bytes_ > kMaxAliasBytes) {
      builder_.refuse(line,
                      fmt::format("aliases expand past the limit of {} MiB", kMaxAliasBytes >> 20U),
                      "use fewer aliases inside anchored values");
    }
  }

  std::string_view text_;
  DocumentBuilder builder_;
  std::vector<YAML::anchor_t> open_anchors_;
  std::map<YAML::anchor_t, Value> anchored_;
  std::size_t copied_bytes_ = 0;
};

}  // namespace

Value parse_yaml(std::string_view text, const std::string& file) {
  return YamlReader{text, file}.read();
}

}  // namespace astra
