#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "astra_core/io/document.hpp"
#include "astra_core/preset.hpp"
#include "astra_core/warnings.hpp"

// The families of Hugging Face's config.json. Each is a file in families/, named for its
// `model_type`, with these entries:
//   keys      the keys that decide its shape, with their defaults
//   aliases   other names for those keys
//   derived   keys that its files have too, and that add nothing
//   reads     keys that mean another of our model's keys than they do in most families
//   switches  keys that are true or false, each with the keys of our model that it sets if true
//   model     keys of our model that hold for the whole family
//   same_as   in place of all those, another family

namespace astra::workloads {

[[nodiscard]] std::span<const Preset> model_families();

/// A config.json as its family reads it.
class FamilyConfig {
 public:
  /// Refuses an unknown family, and a key that looks architectural but is not understood. A key of
  /// other families is passed over with a warning. `document` must outlive this. Of a model that
  /// also sees or hears, this is the language model.
  FamilyConfig(const Value& document, Warnings& warnings);

  /// The file's value, or else the family's default. It is null if the family lacks the key, or if
  /// the value is JSON's null, which turns a part off or leaves it to be worked out.
  [[nodiscard]] const Value* find(std::string_view key) const;
  /// Whether the file gives a key of the family, under any of its names.
  [[nodiscard]] bool gives(std::string_view key) const { return given(key) != nullptr; }
  /// The keys of our model that hold for the whole family.
  [[nodiscard]] std::span<const Value> fixed_keys() const { return section("model"); }
  /// The family's true-or-false keys, each with the keys of our model that it sets.
  [[nodiscard]] std::span<const Value> switches() const { return section("switches"); }
  /// The key of our model that one of theirs sets, where most families set `usual`.
  [[nodiscard]] std::string_view our_key(std::string_view theirs, std::string_view usual) const;

 private:
  [[nodiscard]] std::span<const Value> section(std::string_view name) const;
  [[nodiscard]] const Value* given(std::string_view key) const;
  void check_other_keys(Warnings& warnings) const;

  const Value* document_;
  const Value* config_;  ///< The language model's part of the document.
  std::string_view type_;
  Value family_;
};

}  // namespace astra::workloads
