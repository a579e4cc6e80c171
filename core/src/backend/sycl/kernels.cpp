// Every build of every kernel, and what prelude.hpp calls.

#include <cstring>

#include "launchers.hpp"

typedef unsigned int uint;
typedef long long i64;
typedef unsigned long long u64;

static sycl::nd_item<2> work_item() { return sycl::ext::oneapi::this_work_item::get_nd_item<2>(); }

struct Builtins {
    using SharedWord = sycl::atomic_ref<uint, sycl::memory_order::relaxed, sycl::memory_scope::work_group, sycl::access::address_space::local_space>;
    using Sum = sycl::atomic_ref<i64, sycl::memory_order::relaxed, sycl::memory_scope::device, sycl::access::address_space::global_space>;

    static float sqrt(float x) { return sycl::sqrt(x); }
    static double sqrt(double x) { return sycl::sqrt(x); }
    static float log2(float x) { return sycl::log2(x); }
    static float exp2(float x) { return sycl::exp2(x); }
    static float reciprocal(float x) { return 1.0f / x; }
    static i64 wide_product(int a, int b) { return i64(a) * i64(b); }
    template <class T> static T load_sample(const T *at) { return *at; }
    static void barrier() { sycl::group_barrier(work_item().get_group()); }
    static void atomicAdd(uint &word, uint value) { SharedWord(word).fetch_add(value); }
    static void atomicMin(uint &word, uint value) { SharedWord(word).fetch_min(value); }
    static void atomicMax(uint &word, uint value) { SharedWord(word).fetch_max(value); }
    static void add_to_sum(i64 *sum, i64 value) { Sum(*sum).fetch_add(value); }
};

template <class Kernel, class Entry> __attribute__((always_inline)) inline void run_group(const Entry &entry, sycl::nd_item<2> item) {
    Kernel &kernel = *sycl::ext::oneapi::group_local_memory_for_overwrite<Kernel>(item.get_group());
    if (item.get_group().leader()) {
        kernel.p = entry.p;
        kernel.pictures = entry.pictures;
        kernel.arena = entry.arena;
    }
    Builtins::barrier();
    kernel.run();
}

template <class Entry> void launch(sycl::queue &queue, const Arguments &arguments) {
    Entry entry;
    std::memcpy(&entry.p, arguments.params, sizeof entry.p);
    std::memcpy(&entry.pictures, arguments.pictures, sizeof entry.pictures);
    entry.arena = arguments.arena;
    sycl::range<2> group(1, Entry::THREADS), groups(arguments.groups[1], arguments.groups[0]);
    queue.parallel_for(sycl::nd_range<2>(groups * group, group), entry);
}

#include "builds.hpp"
