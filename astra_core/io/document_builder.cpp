#include "astra_core/io/document_builder.hpp"

#include <unordered_map>

#include <fmt/core.h>

#include "astra_core/limits.hpp"
#include "astra_core/text.hpp"

namespace astra {

DocumentBuilder::DocumentBuilder(const std::string& file, std::size_t size, std::size_t size_limit)
    : file_{std::make_shared<const std::string>(file)} {
  root_.file = file_;
  if (size > size_limit) {
    refuse(0, fmt::format("is larger than the limit of {} MiB for its format", size_limit >> 20U),
           "check that this is the right file");
  }
}

bool DocumentBuilder::expects_key() const {
  return !open_.empty() && open_.back()->kind == Value::Kind::map && !key_;
}

void DocumentBuilder::refuse_value_count(std::int64_t line) const {
  refuse(line,
         fmt::format("holds more than the limit of {} values", format_count(kMaxDocumentValues)),
         "check that this is the right file");
}

void DocumentBuilder::key(std::string name, std::int64_t line) {
  if (name.size() > kMaxKeyBytes) {
    refuse(line,
           fmt::format("key {} is longer than the limit of {} bytes", excerpt(name), kMaxKeyBytes),
           "shorten it");
  }
  key_ = {std::move(name), line};
}

Value& DocumentBuilder::add(Value::Kind kind, std::string text, std::int64_t line) {
  if (expects_key())
    refuse(line, "a key is not plain text",
           "write each entry as \"name: value\", and close every bracket");
  if (++value_count_ > kMaxDocumentValues) refuse_value_count(line);
  Value& value = open_.empty() ? root_ : open_.back()->children.emplace_back();
  value.kind = kind;
  value.text = std::move(text);
  value.file = file_;
  value.line = key_ ? key_->line : line;
  if (key_) {
    value.key = std::move(key_->name);
    key_.reset();
  } else if (!open_.empty()) {
    value.key = open_.back()->key;
  }
  return value;
}

void DocumentBuilder::open(Value::Kind kind, std::int64_t line) {
  if (open_.size() == kMaxNesting) {
    refuse(line, fmt::format("is nested deeper than the limit of {} levels", kMaxNesting),
           "check the brackets and the indentation");
  }
  open_.push_back(&add(kind, {}, line));
}

Value& DocumentBuilder::close() {
  Value& value = *open_.back();
  open_.pop_back();
  if (value.kind == Value::Kind::map) {
    std::unordered_map<std::string_view, std::int64_t> lines;
    for (const Value& entry : value.children) {
      if (const auto [first, is_new] = lines.emplace(entry.key, entry.line); !is_new) {
        refuse(entry.line, fmt::format("key {} is repeated", excerpt(entry.key)),
               fmt::format("keep either this one or the one on line {}", first->second));
      }
    }
  }
  return value;
}

void DocumentBuilder::add_copy(const Value& original, std::int64_t line) {
  if (original.children.empty()) {
    add(original.kind, original.text, line);
    return;
  }
  open(original.kind, line);
  for (const Value& child : original.children) {
    if (expects_key()) key(child.key, child.line);
    add_copy(child, child.line);
  }
  close();
}

void DocumentBuilder::refuse(std::int64_t line, std::string_view problem,
                             std::string_view hint) const {
  throw InputError{{*file_, line}, problem, hint};
}

}  // namespace astra
