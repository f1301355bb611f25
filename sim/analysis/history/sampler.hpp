#pragma once

#include "sim/analysis/history/history.hpp"

namespace allocsim {

/// Builds a timeline. Of each stride of ticks it keeps the instant of the highest footprint, that of the most
/// requested bytes, and the last, so it never loses a peak.
class Sampler {
public:
    /// Up to `most_samples` ticks are all kept.
    Sampler(Tick end, std::size_t most_samples);

    /// In order of time.
    void offer(const Sample& sample);
    void add_incident(IncidentKind kind, Tick tick, std::uint64_t amount);
    Timeline finish();

private:
    struct Kept {
        Sample sample;
        /// Its place among the offers of the stride, from 1.
        std::size_t turn = 0;
    };

    void end_stride();

    Timeline timeline_;
    std::size_t stride_end_ = 0;
    Kept highest_;
    Kept fullest_;
    Kept last_;
};

} // namespace allocsim
