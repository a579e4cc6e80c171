// The kernel language on CUDA. It needs no toolkit header.

typedef unsigned int uint;
typedef long long i64;
typedef unsigned long long u64;

#define FN __attribute__((device, always_inline))
#define SHARED static inline __attribute__((shared))
#define ARGUMENT(type) const type &

// The mask tells the compiler its range, without which it cannot fold offsets into addresses.
#define THREAD int(__nvvm_read_ptx_sreg_tid_x() & (GROUP_SIZE - 1))
#define GROUP_X int(__nvvm_read_ptx_sreg_ctaid_x())
#define GROUP_Y int(__nvvm_read_ptx_sreg_ctaid_y())

struct Builtins {
    static FN float sqrt(float x) { return __nvvm_sqrt_approx_ftz_f(x); }
    static FN double sqrt(double x) { return __builtin_sqrt(x); }
    static FN float log2(float x) { return __nvvm_lg2_approx_ftz_f(x); }
    static FN float exp2(float x) { return __nvvm_ex2_approx_ftz_f(x); }
    static FN float reciprocal(float x) { return __nvvm_div_approx_ftz_f(1.0f, x); }
    // Left to itself, the compiler often takes three multiplications for this.
    static FN i64 wide_product(int a, int b) {
        i64 product;
        asm("mul.wide.s32 %0, %1, %2;" : "=l"(product) : "r"(a), "r"(b));
        return product;
    }
    static FN unsigned char load_sample(const unsigned char *at) { return __nvvm_ldg_uc(at); }
    static FN unsigned short load_sample(const unsigned short *at) { return __nvvm_ldg_us(at); }
    static FN void barrier() { __syncthreads(); }
    static FN void atomicAdd(uint &word, uint value) { __nvvm_atom_add_gen_i((int *)&word, int(value)); }
    static FN void atomicMin(uint &word, uint value) { __nvvm_atom_min_gen_ui(&word, value); }
    static FN void atomicMax(uint &word, uint value) { __nvvm_atom_max_gen_ui(&word, value); }
    static FN void add_to_sum(i64 *sum, i64 value) { __nvvm_atom_add_gen_ll(sum, value); }
};

#include "cpp.h"

// Room for 512 threads on a multiprocessor bounds each to 128 registers.
extern "C" __attribute__((global, launch_bounds(GROUP_SIZE, 512 / GROUP_SIZE))) void SYMBOL(const Kernel::Params p, const Pictures pictures, uint *arena) {
    Kernel{{}, pictures, arena, p}.run();
}
