#include "tools/report/report.hpp"
#include "tools/validate/output.hpp"

namespace astra::validate {
namespace {

Json score_json(const Score& score) {
  Json json{{"name", score.name},
            {"count", score.count},
            {"mean_error", score.mean},
            {"worst_error", score.worst}};
  if (score.peer) json["peer_mean_error"] = *score.peer;
  if (score.left_out) json["left_out_error"] = *score.left_out;
  if (score.limit) {
    json["limit"] = *score.limit;
    json["holds"] = score.holds();
  }
  return json;
}

Json samples_json(const Comparison& comparison) {
  using enum Comparison::Quantity;
  const std::string unit = comparison.quantity == seconds ? "_ns"
                           : comparison.quantity == bytes ? "_bytes"
                                                          : "";
  const double scale = comparison.quantity == seconds ? 1e9 : 1;
  Json list = Json::array();
  for (const SampleSet& set : comparison.sets) {
    for (const Sample& sample : set.samples) {
      Json json = comparison.curves ? Json{{"dataset", set.name}, {"size_bytes", sample.size.count}}
                                    : Json{{"run", sample.name}, {"family", set.name}};
      json["measured" + unit] = scale * sample.measured;
      json["predicted" + unit] = scale * sample.predicted;
      if (sample.peer) json["peer" + unit] = scale * *sample.peer;
      list.push_back(std::move(json));
    }
  }
  return list;
}

}  // namespace

Json json(std::span<const Comparison> comparisons) {
  Json body{{"holds", true}, {"scores", Json::object()}};
  for (const Comparison& comparison : comparisons) {
    Json scores{{"sets", json_list(comparison.sets,
                                   [](const SampleSet& set) {
                                     return score_json(score_of(set.name, set.samples));
                                   })},
                {"totals", json_list(comparison.totals, score_json)}};
    if (!comparison.peer.empty()) scores["peer"] = comparison.peer;
    body["scores"][comparison.key] = std::move(scores);
    body[comparison.key] = samples_json(comparison);
    for (const Score& total : comparison.totals) {
      if (!total.holds()) body["holds"] = false;
    }
  }
  return body;
}

Json json(const Refit& refit) {
  Json files = Json::object();
  for (const auto& [path, text] : refit.files) files[path] = text;
  return {{"fits", json_list(refit.scores, score_json)}, {"files", files}};
}

}  // namespace astra::validate
