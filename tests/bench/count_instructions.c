// A plugin for qemu 7 and 8 that prints how many instructions a program has run. Debian has no header for these.

#include <stdint.h>
#include <stdio.h>

struct qemu_plugin_tb;
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t plugin, void (*)(uint64_t, struct qemu_plugin_tb *));
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb *, void (*)(unsigned, void *), int flags, void *data);
void qemu_plugin_register_atexit_cb(uint64_t plugin, void (*)(uint64_t, void *), void *data);
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *);

const int qemu_plugin_version = 1;
static _Atomic size_t total;

static void count(unsigned core, void *instructions) { total += (size_t)instructions; }

static void watch(uint64_t plugin, struct qemu_plugin_tb *block) {
    qemu_plugin_register_vcpu_tb_exec_cb(block, count, 0, (void *)qemu_plugin_tb_n_insns(block));
}

static void print(uint64_t plugin, void *unused) { fprintf(stderr, "\ninstructions %zu\n", total); }

int qemu_plugin_install(uint64_t plugin, const void *info, int argument_count, char **arguments) {
    qemu_plugin_register_vcpu_tb_trans_cb(plugin, watch);
    qemu_plugin_register_atexit_cb(plugin, print, NULL);
    return 0;
}
