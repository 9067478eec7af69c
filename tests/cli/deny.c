// Runs a command as on a machine that lacks something: deny "landlock ptrace" COMMAND...
#define _GNU_SOURCE
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { FIRST_AFTER_4_14 = 424, CLONE3 = 435, LANDLOCK = 444, GET_SYSCALL_INFO = 0x420e, NUMBER = offsetof(struct seccomp_data, nr) };
#define ARGUMENT(index) (offsetof(struct seccomp_data, args) + 8 * (index))

static struct sock_filter code[200];
static unsigned short length;

// Call `number` gives `error` where the word at `offset` passes the test.
static void fail_where(int number, int offset, int test, unsigned value, int error) {
    struct sock_filter rule[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, NUMBER),
        BPF_JUMP(BPF_JMP | (number < 0 ? BPF_JGE : BPF_JEQ) | BPF_K, number < 0 ? 0 : number, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset),
        BPF_JUMP(BPF_JMP | test | BPF_K, value, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
    };
    memcpy(code + length, rule, sizeof rule);
    length += sizeof rule / sizeof *rule;
}

static void fail(int number, int error) { fail_where(number, NUMBER, BPF_JGE, 0, error); }

int main(int argc, char **argv) {
    const char *lacks = argv[1];
    if (strstr(lacks, "landlock")) fail(LANDLOCK, ENOSYS);
    // As RHEL 9 does, it refuses a ruleset of the length that has scopes.
    if (strstr(lacks, "scopes")) fail_where(LANDLOCK, ARGUMENT(1), BPF_JGT, 16, EINVAL);
    // Landlock claims to work, and does nothing.
    if (strstr(lacks, "honesty")) fail(LANDLOCK + 2, 0);
    if (strstr(lacks, "ptrace")) {
        fail(SYS_ptrace, EPERM);
        fail(SYS_process_vm_readv, EPERM);
        fail(SYS_process_vm_writev, EPERM);
    }
    // As under Yama, `/proc/PID/mem` is closed. No other file is read at such offsets.
    if (strstr(lacks, "memory")) {
        fail_where(SYS_pread64, ARGUMENT(3) + 4, BPF_JGT, 0, EACCES);
        fail_where(SYS_pwrite64, ARGUMENT(3) + 4, BPF_JGT, 0, EACCES);
    }
    if (strstr(lacks, "namespaces")) {
        fail(SYS_unshare, EPERM);
        fail(SYS_setns, EPERM);
        fail(CLONE3, ENOSYS);
        fail_where(SYS_clone, ARGUMENT(0), BPF_JSET, CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET, EPERM);
    }
    if (strstr(lacks, "seccomp")) fail(SYS_seccomp, ENOSYS);
    if (strstr(lacks, "since-4.14")) {
        fail_where(-1, NUMBER, BPF_JGE, FIRST_AFTER_4_14, ENOSYS);
        fail_where(SYS_ptrace, ARGUMENT(0), BPF_JEQ, GET_SYSCALL_INFO, EIO);
        fail_where(SYS_seccomp, ARGUMENT(1), BPF_JSET, ~3u, EINVAL);
    }
    code[length++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    struct sock_fprog program = {length, code};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program)) return 126;
    execvp(argv[2], argv + 2);
    return 127;
}
