#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "astra_core/error.hpp"
#include "astra_core/units.hpp"

namespace astra::backends {

enum class TransportKind : std::uint8_t {
  nscc,  ///< Ultra Ethernet: small buffers, trimming and a window.
  roce,  ///< Lossless by PFC, with DCQCN or without congestion control.
};

/// How a sprayed packet gets the entropy that switches hash.
enum class Entropy : std::uint8_t {
  oblivious,  ///< Every value in turn.
  reps,       ///< A value that has just come back unmarked, or else a random one.
  bitmap,     ///< Every value in turn, but for those that met congestion.
  mixed,      ///< A value that has come back unmarked, or else as `bitmap`.
};

struct NsccSettings {
  Entropy entropy = Entropy::mixed;
  bool trimming = true;
  Bytes queue_size;  ///< The buffer of a switch's port. Zero for one bandwidth-delay product.
};

/// A value for ports of one rate. Rates between two listed ones get a value between theirs.
struct RatePoint {
  Bandwidth rate;
  double value = 0;
  friend bool operator==(const RatePoint&, const RatePoint&) = default;
};
using RateMap = std::vector<RatePoint>;  ///< By ascending rate; never empty.

constexpr std::uint32_t kDcqcnMode = 1;

/// RoCE's settings. They have the names of ns-3's keys, and the values of ASTRA-sim's file but for
/// `cc_mode`.
struct RoceSettings {
  static constexpr Bandwidth gbps(std::int64_t count) { return {count * 125'000'000}; }

  std::uint32_t cc_mode = kDcqcnMode;  ///< Any other mode leaves the rate alone.
  Bytes buffer_size;                   ///< A switch's memory. Zero for 32 MiB, or more if needed.
  bool enable_qcn = true;
  RateMap kmin_map{
      {gbps(25), 100}, {gbps(40), 200}, {gbps(100), 400}, {gbps(200), 600}, {gbps(400), 800}};
  RateMap kmax_map{
      {gbps(25), 400}, {gbps(40), 800}, {gbps(100), 1600}, {gbps(200), 2400}, {gbps(400), 3200}};
  RateMap pmax_map{{gbps(400), 0.2}};
  bool has_win = true;
  bool var_win = true;
  bool global_t = false;
  bool rate_bound = true;
  bool ack_high_prio = false;
  Time alpha_resume_interval = 1us;
  Time rate_decrease_interval = 4us;
  Time rp_timer = 900us;
  double ewma_gain = 1.0 / 256;
  bool clamp_target_rate = false;
  std::uint32_t fast_recovery_times = 1;
  Bandwidth rate_ai{6'250'000};
  Bandwidth rate_hai{12'500'000};
  Bandwidth min_rate{12'500'000};
  bool whole_nanoseconds = true;  ///< A packet's time on a port is rounded, as ns-3's clock does.

  Location cc_mode_where;
  std::optional<InputError> unmodelled;  ///< Set if a file asks for what is not modelled.
};

/// The sizes of a full packet's payload, of its header and of an ACK, in bytes.
struct PacketSizes {
  std::uint32_t payload = 0;
  std::uint32_t header = 0;
  std::uint32_t ack = 0;

  [[nodiscard]] std::uint32_t full() const { return payload + header; }
  /// A message of no bytes still has one packet.
  [[nodiscard]] std::int64_t packets_for(Bytes size) const {
    return size.count == 0 ? 1 : ((size.count - 1) / payload) + 1;
  }
};

/// All the settings of the packet backend.
struct TransportSettings {
  TransportKind kind = TransportKind::nscc;
  std::uint32_t payload = 0;                      ///< Zero for the transport's usual size.
  std::uint32_t header = 0;                       ///< Zero for the transport's usual size.
  std::optional<std::vector<std::string>> fluid;  ///< Fluid dimensions; by default a node's own.
  NsccSettings nscc;
  RoceSettings roce;
  std::string fct_output_file;

  [[nodiscard]] PacketSizes sizes() const {
    const bool is_roce = kind == TransportKind::roce;
    PacketSizes sizes = is_roce ? PacketSizes{.payload = 1000, .header = 36, .ack = 48}
                                : PacketSizes{.payload = 4086, .header = 64, .ack = 64};
    if (payload != 0) sizes.payload = payload;
    if (header != 0) {
      sizes.ack += header - sizes.header;
      sizes.header = header;
    }
    return sizes;
  }
};

}  // namespace astra::backends
