// How library.cpp finds the kernels of kernels.cpp.

#include <map>
#include <string_view>

#include <sycl/sycl.hpp>

// `Arguments` in library.rs.
struct Arguments {
    unsigned groups[2];
    const void *params;
    const void *pictures;
    unsigned *arena;
};

using Launcher = void (*)(sycl::queue &, const Arguments &);

// By the symbol of each build.
inline std::map<std::string_view, Launcher> &launchers() {
    static std::map<std::string_view, Launcher> all;
    return all;
}
