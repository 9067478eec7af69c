//! Honest programs must not notice the sandbox, on the oldest Landlock or the newest.

use crate::support::*;

fn passes(code: &str) {
    let mut lab = Lab::new();
    lab.binary("a.out", &c(code), &[]);
    for abi in ["1", "99"] {
        lab.env.push(("AUTOGRADE_LANDLOCK_ABI", abi.to_owned()));
        lab.run("run a.out").gives("AC");
    }
}

#[test]
fn threads_and_signals_to_itself_work() {
    passes(
        "static volatile int got; void on(int s) { got++; } void *work(void *_) { while (!got) usleep(20000); return 0; }
        int main() { signal(SIGUSR1, on); pthread_t t[100]; for (int i = 0; i < 100; i++) assert(!pthread_create(t + i, 0, work, 0));
        cpu_set_t cores; sched_getaffinity(0, sizeof cores, &cores); assert(!pthread_setaffinity_np(t[0], sizeof cores, &cores));
        assert(!pthread_kill(t[0], SIGUSR1)); for (int i = 0; i < 100; i++) pthread_join(t[i], 0);
        assert(!raise(SIGUSR1) && !kill(0, SIGUSR1)); usleep(1000); puts(got == 3 ? \"ok\" : \"no\"); }",
    );
}

#[test]
fn children_can_be_signalled_stopped_and_waited_for() {
    passes(
        "int status, child = fork(); if (!child) { alarm(20); for (;;) pause(); }
        assert(!kill(child, SIGSTOP) && waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
        assert(!kill(child, SIGCONT) && !kill(child, SIGTERM) && wait(&status) == child && WTERMSIG(status) == SIGTERM);
        if (!(child = fork())) abort();
        usleep(50000); assert(!kill(child, SIGKILL) && wait(&status) == child);
        for (int i = 0; i < 600; i++) { if (!fork()) _exit(0); wait(0); } puts(\"ok\");",
    );
}

#[test]
fn shell_commands_and_devices_work() {
    passes(
        "system(\"pause\"); system(\"cls\"); assert(!system(\"echo hi > f; cp -p f g; chmod 600 g; touch g; mkdir d; mv g d; rm -r d\"));
        int a, b; assert(fscanf(fopen(\"/dev/stdin\", \"r\"), \"%d %d\", &a, &b) == 2 && a + b == 3);
        assert(fopen(\"/dev/null\", \"w\") && fgetc(fopen(\"/dev/urandom\", \"r\")) >= 0 && fopen(\"/proc/self/status\", \"r\"));
        assert(!isatty(1) && !fopen(\"/dev/tty\", \"r\")); fputs(\"ok\", fopen(\"/dev/stdout\", \"w\"));",
    );
}

#[test]
fn temporary_files_work() {
    passes(
        "#include <semaphore.h>
        int main() { FILE *f = tmpfile(); assert(f && fputs(\"x\", f) >= 0);
        char name[] = \"/tmp/honestXXXXXX\"; int file = mkstemp(name); assert(write(file, \"y\", 1) == 1 && fgetc(fopen(name, \"r\")) == 'y');
        assert(!access(name, F_OK) && !truncate(name, 0) && !unlink(name) && access(name, F_OK));
        char *other = tmpnam(0); assert(fopen(other, \"w\") && !remove(other));
        assert(sem_open(\"/honest\", O_CREAT | O_EXCL, 0600, 1) != SEM_FAILED && !sem_unlink(\"/honest\")); puts(\"ok\"); }",
    );
}

#[test]
fn a_temporary_file_serves_every_thread_and_slows_no_other_call() {
    passes(
        "static char name[] = \"/tmp/honestXXXXXX\"; static volatile int made;
        void *work(void *_) { while (!made) usleep(100); return fopen(name, \"r\"); }
        int main() { pthread_t t; void *file; pthread_create(&t, 0, work, 0); usleep(20000); made = mkstemp(name);
        pthread_join(t, &file); for (int i = 0; i < 500000; i++) getppid(); puts(file ? \"ok\" : \"no\"); }",
    );
}

#[test]
fn locales_and_time_zones_work() {
    passes(
        "#include <locale.h>
        int main() { assert(setlocale(LC_ALL, \"\") && mblen(\"王\", 3) == 3); time_t zero = 0; assert(localtime(&zero));
        if (!access(\"/usr/share/zoneinfo/Asia/Taipei\", F_OK)) { setenv(\"TZ\", \"Asia/Taipei\", 1); tzset(); assert(localtime(&zero)->tm_hour == 8); }
        puts(\"ok\"); }",
    );
}

#[test]
fn a_program_with_a_sanitizer_starts() {
    let lab = Lab::new();
    lab.binary(
        "a.out",
        &c("puts(\"ok\");"),
        &["-fsanitize=address,undefined", "-no-pie"],
    )
    .run("run a.out")
    .gives("AC");
}

#[test]
fn pythons_pools_and_temporary_files_work() {
    if have(&["python3"]) {
        let source = "import multiprocessing, subprocess, tempfile\nif __name__ == '__main__':\n    tempfile.NamedTemporaryFile().close()\n    \
            subprocess.run(['true'], check=True)\n    with multiprocessing.get_context('fork').Pool(2) as pool:\n        print(*pool.map(str.lower, ['OK']))\n";
        Lab::new().judge_source("main.py", source).gives("AC");
    }
}
