/* The student's `main` gets another name, and a `main` that returns 0 calls it. That one is weak,
   since every source of the program has this header. */
#ifdef __cplusplus
/* Whichever of these the student defines has the one symbol. */
void void_main() __asm__("void_main");
void void_main(int) __asm__("void_main");
void void_main(int, char **) __asm__("void_main");
void void_main(int, const char **) __asm__("void_main");
void void_main(int, char **, char **) __asm__("void_main");
void call_void_main(int, char **, char **) __asm__("void_main");
#elif defined __APPLE__
void call_void_main(int, char **, char **) __asm__("_void_main");
#else
void call_void_main(int, char **, char **) __asm__("void_main");
#endif
__attribute__((weak)) int main(int count, char **words, char **environment) {
    void (*volatile start)(int, char **, char **) = call_void_main;
    start(count, words, environment);
    return 0;
}
#define main void_main
