// The kernel language on CUDA. It needs no toolkit header.
//
// A kernel's source becomes the body of a struct, so that its functions reach the arguments by
// name, as they do in GLSL.

typedef unsigned int uint;
typedef long long i64;
typedef unsigned long long u64;

#define FN __attribute__((device, always_inline))
#define CONSTANT static constexpr
#define SHARED static inline __attribute__((shared))
#define INOUT(type) type &
#define UNROLL _Pragma("unroll")
#define UNROLL_PRECISE UNROLL
#define NO_UNROLL _Pragma("nounroll")
#define precise
#define PARAMS const Params &p;

// The mask tells the compiler its range, without which it cannot fold offsets into addresses.
#define THREAD int(__nvvm_read_ptx_sreg_tid_x() & (GROUP_SIZE - 1))
#define GROUP_X int(__nvvm_read_ptx_sreg_ctaid_x())
#define GROUP_Y int(__nvvm_read_ptx_sreg_ctaid_y())
#define AGE pictures.age

// `Picture` in queue.rs.
struct Picture {
    const unsigned char *components[3];
    uint pitches[3];
    uint chroma_step;
    uint shift;
    uint max;
};

struct alignas(16) Words {
    uint at[4];
};

// `Inputs` in queue.rs.
struct Pictures {
    Picture all[5];
    Words *state;
    uint age;
};

struct Kernel {
    const Pictures &pictures;
    uint *__restrict__ arena;

    template <class T> static FN T min(T a, T b) { return b < a ? b : a; }
    template <class T> static FN T max(T a, T b) { return a < b ? b : a; }
    template <class T> static FN T clamp(T x, T low, T high) { return min(max(x, low), high); }
    static FN int abs(int x) { return x < 0 ? -x : x; }
    static FN float abs(float x) { return __builtin_fabsf(x); }
    static FN float sqrt(float x) { return __nvvm_sqrt_approx_ftz_f(x); }
    static FN double sqrt(double x) { return __builtin_sqrt(x); }
    static FN float fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
    static FN double fma(double a, double b, double c) { return __builtin_fma(a, b, c); }
    static FN float floor(float x) { return __builtin_floorf(x); }
    static FN float log2(float x) { return __nvvm_lg2_approx_ftz_f(x); }
    static FN float exp2(float x) { return __nvvm_ex2_approx_ftz_f(x); }
    static FN float reciprocal(float x) { return __nvvm_div_approx_ftz_f(1.0f, x); }
    static FN int findMSB(uint x) { return 31 - __builtin_clz(x); }
    static FN uint floatBitsToUint(float x) { return __builtin_bit_cast(uint, x); }
    static FN float uintBitsToFloat(uint x) { return __builtin_bit_cast(float, x); }
    // Left to itself, the compiler often takes three multiplications for this.
    static FN i64 wide_product(int a, int b) {
        i64 product;
        asm("mul.wide.s32 %0, %1, %2;" : "=l"(product) : "r"(a), "r"(b));
        return product;
    }
    static FN void barrier() { __syncthreads(); }
    static FN void atomicAdd(uint &word, uint value) { __nvvm_atom_add_gen_i((int *)&word, int(value)); }
    static FN void atomicMin(uint &word, uint value) { __nvvm_atom_min_gen_ui(&word, value); }
    static FN void atomicMax(uint &word, uint value) { __nvvm_atom_max_gen_ui(&word, value); }

    FN uint pixel(int picture, int component, int x, int y) {
        const Picture &from = pictures.all[picture];
        uint column = component == 0 ? uint(x) : uint(x) * from.chroma_step;
        const unsigned char *at = from.components[component] + (uint(y) * from.pitches[component] + (column << WIDE));
#if WIDE
        return min(uint(__nvvm_ldg_us((const unsigned short *)at)) >> from.shift, from.max);
#else
        return __nvvm_ldg_uc(at);
#endif
    }

    struct alignas(16) Four {
        float at[4];
    };
    FN Four load_four(uint word) { return *(const Four *)(arena + word); }
    FN void store_four(uint word, Four values) { *(Four *)(arena + word) = values; }

    FN Words load_state(uint entry) { return pictures.state[entry]; }
    FN void store_state(uint entry, Words words) { pictures.state[entry] = words; }

    FN void add_to_arena(uint word, i64 value) { __nvvm_atom_add_gen_ll((i64 *)(arena + word), value); }

#include "common.h"
#include "constants.h"
#include "kernel.cuh"
};

// Room for 512 threads on a multiprocessor bounds each to 128 registers.
extern "C" __attribute__((global, launch_bounds(GROUP_SIZE, 512 / GROUP_SIZE))) void SYMBOL(const Kernel::Params p, const Pictures pictures, uint *arena) {
    Kernel{pictures, arena, p}.run();
}
