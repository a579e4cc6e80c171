/* What both spies share: the trace, and the fault that a test has asked for.
 *
 * Both are files in the folder that VMAF_TEST_WATCH names, so that a test can read the one and
 * set the other at any time, from any process. src/watch/mod.rs is the other side. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))

static int open_in_folder(const char *name, int flags)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", getenv("VMAF_TEST_WATCH"), name);
    return open(path, flags | O_CLOEXEC);
}

/* The file name of the nearest caller that is not a spy, a layer or Vulkan's loader. */
static const char *caller(void)
{
    void *frames[32];
    int count = backtrace(frames, 32);
    Dl_info self, other;
    dladdr((void *)caller, &self);
    for (int i = 0; i < count; i++) {
        if (!dladdr(frames[i], &other) || other.dli_fbase == self.dli_fbase)
            continue;
        const char *name = basename(other.dli_fname);
        if (!strstr(name, "libvulkan.so") && !strstr(name, "VkLayer"))
            return name;
    }
    return "unknown";
}

/* One write for each line, so that the lines of several threads stay whole. */
static void trace(const char *kind, const char *call, uint64_t size)
{
    char line[512];
    int length = snprintf(line, sizeof line, "%s %s %llu %.255s\n", kind, call, (unsigned long long)size, caller());
    int file = open_in_folder("trace", O_WRONLY | O_APPEND);
    if (file >= 0 && write(file, line, length) != length)
        abort();
    close(file);
}

/* Whether the file "fault" holds this word: a fault of every call from now on. */
static bool has_fault(const char *word)
{
    char text[16] = "";
    int file = open_in_folder("fault", O_RDONLY);
    bool has = file >= 0 && read(file, text, sizeof text - 1) > 0 && !strcmp(text, word);
    close(file);
    return has;
}

/* Counts down the file "fault": KIND, CALLS LEFT and, if only its calls count, a LIBRARY.
 * An allocation fails once. A lost device stays lost, for every caller. */
static bool must_fail(const char *kind, const char *call)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    char text[512] = "", wanted[16] = "", library[256] = "";
    int left = 0;
    bool is_allocation = !strcmp(kind, "allocation"), fails = false;

    pthread_mutex_lock(&lock);
    int file = open_in_folder("fault", O_RDWR);
    if (file >= 0 && read(file, text, sizeof text - 1) > 0 && sscanf(text, "%15s %d %255s", wanted, &left, library) >= 2) {
        if (left == 0) {
            fails = !is_allocation && strcmp(wanted, "allocation");
        } else if (!strcmp(wanted, kind) && strstr(caller(), library)) {
            fails = --left == 0;
            int length = snprintf(text, sizeof text, "%s %d %s", wanted, left, library);
            if (pwrite(file, text, length, 0) != length || ftruncate(file, length))
                abort();
        }
    }
    close(file);
    pthread_mutex_unlock(&lock);
    if (fails)
        trace("fault", call, 0);
    return fails;
}
