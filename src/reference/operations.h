// Each kind of step on bands of doubles. Written for reading, and never optimised.
#pragma once

#include <span>
#include <vector>

#include "plan/plan.h"

namespace hmax::reference {

using Plane = HostView<double>;
using Bands = std::vector<Plane>;

void resample(const ResampleStep& step, double* arena);
void copy(const CopyStep& step, double* arena);
void activate(const Activation& how, const Bands& bands);
void read_out(const ReadoutStep& step, const Layer& input_layer, const Bands& input,
              const Bands& output);
void energy(const EnergyStep& step, const Bands& input, const Bands& output);
void filter(const Filter& settings, const FilterStep& step, const Bands& input,
            const Bands& output);
void local_pool(const LocalPoolStep& step, const Bands& input, const Bands& output);
void filter_plane(const ContrastStep& step, Plane input, const Bands& output);
void filter_plane(const FourierStep& step, Plane input, const Bands& output);
void filter_plane(const WaveletStep& step, Plane input, const Bands& output);
/// `winners` is empty, or laid out like the output.
void global_pool(const GlobalPoolStep& step, const Layer& input_layer, const Bands& input,
                 const Bands& output, std::span<std::int32_t> winners);

}  // namespace hmax::reference
