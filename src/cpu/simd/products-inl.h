// Sums of integer products, with the processor's own instruction for them if `kFused`. Highway 1.0
// has no target that tells those processors from the others, so the instructions are written out,
// and `has_fused_products` decides which version runs.

using Shorts = hn::Repartition<std::int16_t, Ints>;
constexpr Shorts dh;

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
#define HMAX_VNNI 1
#else
#define HMAX_VNNI 0
#endif
#if HWY_ARCH_ARM_A64 && HWY_TARGET != HWY_EMU128
#define HMAX_NEON 1
#else
#define HMAX_NEON 0
#endif

constexpr bool kCanFuse = HMAX_VNNI || HMAX_NEON;
constexpr const char* kFusedName = HMAX_VNNI ? "+VNNI" : "+DotProd";

bool has_fused_products() {
#if HMAX_VNNI
  std::array<unsigned, 4> r{};
  __get_cpuid_count(7, kLanes == 16 ? 0 : 1, &r[0], &r[1], &r[2], &r[3]);
  return (kLanes == 16 ? r[2] >> 11 : r[0] >> 4) % 2 == 1;  // AVX512-VNNI, or AVX-VNNI.
#elif HMAX_NEON
  return has_arm_dot_product();
#else
  return false;
#endif
}

#undef HMAX_VNNI_STEP
#if HWY_TARGET == HWY_AVX2
#define HMAX_VNNI_STEP(name) \
  asm("%{vex%} " name " %2, %1, %0" : "+x"(sums.raw) : "x"(a.raw), "x"(b.raw))
#else
#define HMAX_VNNI_STEP(name) asm(name " %2, %1, %0" : "+v"(sums.raw) : "v"(a.raw), "v"(b.raw))
#endif

/// The dot product of the two pairs of 16-bit numbers in each lane.
HWY_INLINE IntVec dot_pairs(IntVec a, IntVec b) {
  IntVec rest = hn::Zero(di);
  const IntVec some =
      hn::ReorderWidenMulAccumulate(di, hn::BitCast(dh, a), hn::BitCast(dh, b), hn::Zero(di), rest);
  return hn::RearrangeToOddPlusEven(some, rest);
}

template <bool kFused>
HWY_INLINE IntVec add_pairs(IntVec sums, IntVec a, IntVec b) {
#if HMAX_VNNI
  if constexpr (kFused) {
    HMAX_VNNI_STEP("vpdpwssd");
    return sums;
  }
#endif
  return hn::Add(sums, dot_pairs(a, b));
}

/// The byte that stands for 0 in `a` below. x86 takes those bytes as unsigned.
template <bool kFused>
constexpr int kByteZero = !kFused     ? 64
                          : HMAX_VNNI ? 128
                                      : 0;

/// Adds the dot product of the four bytes in each lane. Unless fused, those of `a` are from 0 to
/// 127, and a lane holds two 16-bit sums, which may wrap. `total_of` then joins them, and is right
/// if each ends up within 16 bits.
template <bool kFused>
HWY_INLINE IntVec add_quads(IntVec sums, IntVec a, IntVec b) {
#if HMAX_VNNI
  if constexpr (kFused) {
    HMAX_VNNI_STEP("vpdpbusd");
  } else {
    // Given intrinsics, GCC 12 keeps the sums in memory.
    IntVec pairs;
    asm("vpmaddubsw %3, %2, %1\nvpaddw %1, %0, %0"
        : "+v"(sums.raw), "=&v"(pairs.raw)
        : "v"(a.raw), "v"(b.raw));
  }
  return sums;
#elif HWY_ARCH_X86 && HWY_TARGET == HWY_SSE4
  asm("pmaddubsw %2, %1\npaddw %1, %0" : "+x"(sums.raw), "+&x"(a.raw) : "x"(b.raw));
  return sums;
#else
#if HMAX_NEON
  if constexpr (kFused) {
    asm(".arch armv8.2-a+dotprod\nsdot %0.4s, %1.16b, %2.16b"
        : "+w"(sums.raw)
        : "w"(a.raw), "w"(b.raw));
    return sums;
  }
#endif
  const auto low = [](IntVec v)
                       HWY_ATTR { return hn::ShiftRight<8>(hn::ShiftLeft<8>(hn::BitCast(dh, v))); };
  const auto high = [](IntVec v) HWY_ATTR { return hn::ShiftRight<8>(hn::BitCast(dh, v)); };
  const auto pairs = hn::Add(hn::Mul(low(a), low(b)), hn::Mul(high(a), high(b)));
  return hn::BitCast(di, hn::Add(hn::BitCast(dh, sums), pairs));
#endif
}

template <bool kFused>
HWY_INLINE IntVec total_of(IntVec sums) {
  return kFused ? sums : dot_pairs(sums, hn::Set(di, 0x10001));
}

template <class Mask>
HWY_INLINE std::uint64_t bits_of(Mask mask) {
  std::conditional_t<(kLanes > 8), std::uint16_t, std::uint8_t> bits[8];
  hn::StoreMaskBits(di, mask, reinterpret_cast<std::uint8_t*>(bits));
  return bits[0];
}

/// For each mask of up to eight lanes, the lanes that it has.
constexpr auto kLanesOfMask = [] {
  std::array<std::array<std::uint8_t, 8>, 256> table{};
  for (unsigned mask = 0; mask < table.size(); ++mask) {
    for (unsigned rest = mask, next = 0; rest != 0; rest &= rest - 1)
      table[mask][next++] = static_cast<std::uint8_t>(std::countr_zero(rest));
  }
  return table;
}();

/// Appends the `kept` lanes to a list, and may overwrite a vector's length. Returns its new end.
template <class Mask>
HWY_INLINE std::int32_t* append_kept(IntVec values, Mask kept, std::int32_t* end) {
  const std::uint64_t bits = bits_of(kept);
  if constexpr (kLanes > 8) {
    values = hn::Compress(values, kept);
  } else {
    // Highway 1.0 copies its own table to the stack at each call.
    const auto lanes = hn::LoadU(hn::Rebind<std::uint8_t, Ints>(), kLanesOfMask[bits].data());
    values = hn::TableLookupLanes(values, hn::IndicesFromVec(di, hn::PromoteTo(di, lanes)));
  }
  hn::StoreU(values, di, end);
  return end + std::popcount(bits);
}

#undef HMAX_VNNI
#undef HMAX_NEON
