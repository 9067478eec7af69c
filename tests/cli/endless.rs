//! A loop is called endless only where it is. Each program here ends at the time limit at the latest.

use crate::support::*;

const HEADERS: &str = "#define _GNU_SOURCE\n#include <sched.h>\n#include <setjmp.h>\n#include <signal.h>\n#include <stdio.h>\n\
    #include <stdlib.h>\n#include <string.h>\n#include <pthread.h>\n#include <sys/mman.h>\n#include <sys/resource.h>\n\
    #include <sys/time.h>\n#include <sys/uio.h>\n#include <time.h>\n#include <unistd.h>\n#include <x86intrin.h>\n\
    volatile int flag; void wake(int _) { flag = 1; } void *later(void *_) { usleep(150000); flag = 1; return 0; }\n";

fn can_prove() -> bool {
    cfg!(target_arch = "x86_64") && !lacks("ptrace")
}

/// Unlike `c`, it sets no alarm, which would rule a proof out.
fn judge(lab: &Lab, body: &str, flags: &[&str]) -> Outcome {
    let source = format!("{HEADERS}int main() {{ int n = 0; {body}; puts(\"ok\"); }}");
    lab.binary("a.out", &source, flags)
        .run("run a.out --time-limit 20s")
}

#[test]
#[ignore = "slow"]
fn a_loop_that_comes_back_to_its_state_ends_at_once() {
    let lab = Lab::new();
    for body in [
        "for (;;)",
        "while (!flag)",
        "while (n != -1) scanf(\"%d\", &n)",
        "while (getchar() != 'x')",
        "for (volatile double x = 1; x < 9; x = 3 - x)",
        "char *big = malloc(20 << 20); memset(big, 1, 20 << 20); strcpy(big, \"abc\"); while (strlen(big + flag))",
    ] {
        for flags in [&["-O0"][..], &["-O2", "-static"]]
            .into_iter()
            .filter(|_| can_prove())
        {
            let outcome = judge(&lab, body, flags);
            outcome.gives("TLE").says("endless loop");
        }
    }
}

#[test]
#[ignore = "slow"]
fn a_program_that_waits_or_counts_is_never_taken_for_endless() {
    let lab = Lab::new();
    for body in [
        "time_t end = time(0) + 1; while (time(0) < end)",
        "struct timespec t; clock_gettime(CLOCK_MONOTONIC_COARSE, &t); for (long s = t.tv_sec; t.tv_sec == s;) clock_gettime(CLOCK_MONOTONIC_COARSE, &t)",
        "while (clock() < 150000)",
        "for (unsigned long long end = (__rdtsc() >> 28) + 2; __rdtsc() >> 28 < end;)",
        "signal(SIGALRM, wake); ualarm(150000, 0); while (!flag)",
        // Nothing shows of these two but the timer and the limit themselves.
        "signal(SIGINT, wake); timer_t t; timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_signo = SIGINT}, &t); \
            timer_settime(t, 0, &(struct itimerspec){{0, 0}, {0, 150000000}}, 0); while (!flag)",
        "signal(SIGXCPU, wake); setrlimit(RLIMIT_CPU, &(struct rlimit){1, 9}); while (!flag)",
        "pthread_t t; pthread_create(&t, 0, later, 0); while (!flag)",
        "volatile int *shared = mmap(0, 4, 3, MAP_SHARED | MAP_ANONYMOUS, -1, 0); \
            if (!fork()) { usleep(150000); *shared = 1; _exit(0); } while (!*shared)",
        "signal(SIGINT, wake); if (!fork()) { usleep(150000); kill(getppid(), SIGINT); _exit(0); } while (!flag)",
        // Only memory changes, only a vector register does, and only the input's position.
        "asm volatile(\"1: incl %0; cmpl $150000000, %0; setb %%al; test %%al, %%al; jnz 1b\" : \"+m\"(flag) :: \"rax\")",
        "asm volatile(\"vpxor %%xmm1, %%xmm1, %%xmm1; vpcmpeqd %%ymm2, %%ymm2, %%ymm2; vinsertf128 $1, %%xmm2, %%ymm1, %%ymm2; \
            vpslld $28, %%ymm2, %%ymm3; vmovdqa %%ymm2, %%ymm1; 1: vpaddd %%ymm2, %%ymm1, %%ymm1; vptest %%ymm3, %%ymm1; jc 1b\" ::: \"xmm1\", \"xmm2\", \"xmm3\")",
        "char c; while (read(0, &c, 1))",
    ] {
        lab.case("1", &"x".repeat(400_000), "ok\n");
        if can_prove() {
            judge(&lab, body, &["-O1"]).gives("AC");
        }
    }
}

#[test]
fn a_glance_cuts_no_write_short() {
    // Each is longer than the pipe, so a glance finds it waiting.
    let lab = Lab::new();
    lab.case("1", "", "ok\n");
    for write in [
        "write(2, text, sizeof text)",
        "syscall(318, text, sizeof text, 0)",
        "writev(2, (struct iovec[]){{text, 9}, {text, sizeof text - 9}}, 2)",
    ] {
        let body = format!(
            "static char text[1 << 20]; while (clock() < 300000 && n++ < 250) if ({write} != sizeof text) abort()"
        );
        if can_prove() {
            let source = format!("{HEADERS}int main() {{ int n = 0; {body}; puts(\"ok\"); }}");
            lab.binary("a.out", &source, &[])
                .run("run a.out --time-limit 20s --output-limit 300MB")
                .gives("AC");
        }
    }
}

#[test]
fn the_student_is_told_the_lines_and_sees_the_prompt() {
    if !can_prove() {
        return;
    }
    let lab = Lab::new();
    let source = "#include <stdio.h>\nint main() {\n  int n = 0;\n  puts(\"Number?\");\n  while (n != -1)\n    scanf(\"%d\", &n);\n}\n";
    let outcome = lab.judge_source("main.c", source);
    outcome
        .gives("TLE")
        .says("main.c:5: the program repeats lines 5 to 6 for ever")
        .says("Number?");
    assert_eq!(outcome.case()["detail"]["crash"]["line"], 5);
    lab.settings("[[group]]\nname = \"secret\"\ncases = \"*\"\nhidden = true");
    lab.run("run main.c").gives("TLE").never_says("repeats");
    assert!(!lab.text_below("reports").contains("repeats"));
}
