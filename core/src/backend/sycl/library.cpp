// The functions of library.rs. Each returns null, or why it failed. That text lasts until the thread's next call.

#include <algorithm>
#include <string>
#include <vector>

#include <unistd.h>

#include "launchers.hpp"

// `Description` in library.rs.
struct Description {
    const char *name;
    const char *driver;
    size_t largest_buffer;
    bool is_software;
    bool has_doubles;
};

struct Device {
    sycl::device device;
    sycl::context context;
};

// Its work runs in order. A mark has passed once all the work before it is done.
struct Stream {
    sycl::queue queue;
    std::map<size_t, sycl::event> marks;
};

// Exceptions must not reach Rust.
template <class Work> static const char *attempt(Work work) {
    static thread_local std::string cause;
    try {
        work();
        return nullptr;
    } catch (const std::exception &error) {
        return (cause = error.what()).c_str();
    }
}

// libav brings the system's OpenCL loader into the process, which knows only the system's drivers unless a variable
// names others. The environment is swapped as a whole, since setenv could free it under another thread.
static std::vector<sycl::device> find_devices() {
    static char drivers[] = "OCL_ICD_VENDORS=" OPENCL_DRIVERS;
    auto &variables = *new std::vector<char *>;
    char **own = environ;
    for (char **variable = own; variable && *variable; variable++) variables.push_back(*variable);
    variables.insert(variables.end(), {drivers, nullptr});
    struct Restore {
        char **own, **ours;
        ~Restore() {
            if (environ == ours) environ = own;
        }
    } restore{own, environ = variables.data()};
    return sycl::device::get_devices();
}

// Cards come first. The list is never destroyed, since other threads may still use it while the process exits.
static const std::vector<sycl::device> &usable_devices() {
    static const auto &usable = *[] {
        auto all = new std::vector(find_devices());
        std::erase_if(*all, [](const sycl::device &device) {
            using enum sycl::aspect;
            return !device.has(atomic64) || !device.has(usm_device_allocations) || !device.has(usm_host_allocations);
        });
        std::ranges::stable_partition(*all, &sycl::device::is_gpu);
        return all;
    }();
    return usable;
}

#pragma GCC visibility push(default)
extern "C" {

const char *vmaf_sycl_version() { return VERSION; }

const char *vmaf_sycl_list(void (*add)(void *list, const Description *), void *list) {
    return attempt([&] {
        for (const auto &device : usable_devices()) {
            using namespace sycl::info::device;
            auto text = device.get_info<name>(), driver = device.get_info<driver_version>();
            Description description{text.c_str(), driver.c_str(), device.get_info<max_mem_alloc_size>(), !device.is_gpu(), device.has(sycl::aspect::fp64)};
            add(list, &description);
        }
    });
}

const char *vmaf_sycl_open(size_t index, Device **device) {
    return attempt([&] { *device = new Device{usable_devices().at(index), sycl::context(usable_devices().at(index))}; });
}

const char *vmaf_sycl_close(Device *device) {
    return attempt([&] { delete device; });
}

// Gives null if there is no room.
const char *vmaf_sycl_allocate(Device *on, size_t bytes, bool is_on_host, void **memory) {
    constexpr size_t CACHE_LINE = 128;
    auto kind = is_on_host ? sycl::usm::alloc::host : sycl::usm::alloc::device;
    return attempt([&] { *memory = sycl::aligned_alloc(CACHE_LINE, bytes, on->device, on->context, kind); });
}

const char *vmaf_sycl_free(Device *on, void *memory) {
    return attempt([&] { sycl::free(memory, on->context); });
}

const char *vmaf_sycl_open_stream(Device *on, Stream **stream) {
    auto rethrow = [](sycl::exception_list errors) {
        for (auto &error : errors) std::rethrow_exception(error);
    };
    return attempt([&] { *stream = new Stream{{on->context, on->device, rethrow, sycl::property::queue::in_order()}, {}}; });
}

const char *vmaf_sycl_close_stream(Stream *stream) {
    return attempt([&] { delete stream; });
}

const char *vmaf_sycl_clear(Stream *stream, void *memory, size_t bytes) {
    return attempt([&] { stream->queue.memset(memory, 0, bytes); });
}

const char *vmaf_sycl_copy(Stream *stream, void *to, const void *from, size_t bytes) {
    return attempt([&] { stream->queue.memcpy(to, from, bytes); });
}

const char *vmaf_sycl_launch(Stream *stream, const char *symbol, const Arguments *arguments) {
    return attempt([&] { launchers().at(symbol)(stream->queue, *arguments); });
}

const char *vmaf_sycl_mark(Stream *stream, size_t mark) {
    return attempt([&] {
        stream->marks[mark] = stream->queue.ext_oneapi_submit_barrier();
        // A card's driver may hold work back until it is flushed. On the processor, this would wait for the work.
        if (stream->queue.get_device().is_gpu()) stream->queue.ext_oneapi_prod();
    });
}

const char *vmaf_sycl_has_passed(Stream *stream, size_t mark, bool *has_passed) {
    return attempt([&] {
        auto status = stream->marks.at(mark).get_info<sycl::info::event::command_execution_status>();
        *has_passed = status == sycl::info::event_command_status::complete;
        // It is over, so this only throws what went wrong.
        if (*has_passed) stream->marks.at(mark).wait_and_throw();
    });
}
}
#pragma GCC visibility pop
