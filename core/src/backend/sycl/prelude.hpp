// The kernel language on SYCL. Each build of a kernel is only preprocessed with this, and kernels.cpp includes all the
// results. To compile SYCL's headers for each would take far longer.

#define FN __attribute__((always_inline))
// The whole `Kernel` lies in its group's local memory.
#define SHARED
#define ARGUMENT(type) type

#define THREAD int(work_item().get_local_id(1) & (GROUP_SIZE - 1))
#define GROUP_X int(work_item().get_group(1))
#define GROUP_Y int(work_item().get_group(0))

#define QUOTED(name) #name
#define NAME_OF(symbol) QUOTED(symbol)

namespace SYMBOL {

#include "cpp.h"

struct Entry {
    Kernel::Params p;
    Pictures pictures;
    uint *arena;

    static constexpr int THREADS = GROUP_SIZE;

    // The compiler refuses a kernel that uses more than is listed here, so doubles cannot slip into one.
#ifdef DOUBLES
    [[sycl::device_has(sycl::aspect::atomic64, sycl::aspect::fp64)]]
#else
    [[sycl::device_has(sycl::aspect::atomic64)]]
#endif
    [[sycl::reqd_work_group_size(1, THREADS)]] void operator()(sycl::nd_item<2> item) const {
        run_group<Kernel>(*this, item);
    }
};

const bool is_listed = launchers().emplace(NAME_OF(SYMBOL), launch<Entry>).second;

}
