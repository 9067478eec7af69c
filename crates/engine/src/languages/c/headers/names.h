/* Each section is added to a build that misses one of the names in its heading. Before the names
   stands whom it is for: "gcc" for C++ that some release of gcc took as it is, "c++" and "c" for
   what other libraries' headers include, "stdlib" for C with that header, "not c" for what C has
   anyway, "gnu" for what only gcc's <algorithm> has, "template" for what MSVC lets a template use before it is included, and "any". */

//: gcc: int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t intptr_t uintptr_t intmax_t uintmax_t int_fast32_t int_fast64_t uint_fast32_t uint_fast64_t INT32_MAX INT32_MIN INT64_MAX INT64_MIN UINT8_MAX UINT16_MAX UINT32_MAX UINT64_MAX SIZE_MAX
#include <cstdint>
//: gcc: sort stable_sort reverse find find_if count count_if remove_if transform unique max_element min_element for_each all_of any_of none_of replace binary_search next_permutation rotate copy_if make_heap push_heap pop_heap clamp
#include <algorithm>
//: gcc: numeric_limits
#include <limits>
//: gcc: unique_ptr shared_ptr make_unique make_shared weak_ptr
#include <memory>
//: gcc: tuple make_tuple tie
#include <tuple>
//: gcc: array
#include <array>
//: gcc: exchange as_const
#include <utility>
//: gcc: function
#include <functional>
//: gcc: istream_iterator ostream_iterator back_inserter
#include <iterator>
//: gcc: runtime_error out_of_range invalid_argument logic_error overflow_error underflow_error length_error
#include <stdexcept>
//: gcc: time clock clock_t time_t CLOCKS_PER_SEC
#include <ctime>
//: gcc: printf scanf getchar putchar puts sprintf EOF
#include <cstdio>
//: gcc: malloc free exit rand srand atoi system
#include <cstdlib>
//: c++: sqrt pow fabs floor ceil round log log2 log10 exp sin cos tan atan atan2 acos asin fmod hypot trunc M_PI INFINITY
#include <math.h>
//: c++: strlen strcpy strncpy strcat strcmp strncmp strchr strstr strtok memset memcpy memcmp memmove
#include <cstring>
//: c++: INT_MAX INT_MIN UINT_MAX LONG_MAX LONG_MIN LLONG_MAX LLONG_MIN ULLONG_MAX CHAR_MAX CHAR_BIT SHRT_MAX
#include <climits>
//: c++: DBL_MAX DBL_MIN DBL_EPSILON FLT_MAX FLT_MIN FLT_EPSILON
#include <cfloat>
//: c++: vector
#include <vector>
//: c++: queue priority_queue
#include <queue>
//: c++: stack
#include <stack>
//: c++: deque
#include <deque>
//: c++: unordered_map
#include <unordered_map>
//: c++: bitset
#include <bitset>
//: c++: optional variant
#include <optional>
#include <variant>
//: c++: mutex lock_guard atomic
#include <atomic>
#include <mutex>
//: c++: isdigit isalpha isalnum isspace isupper islower ispunct toupper tolower
#include <cctype>
//: c++: va_list va_start
#include <cstdarg>
//: gnu: __gcd __lg
#include <algorithm>
#include <numeric>
namespace std {
template <class T> T compat_gcd(T a, T b) { while (b != 0) { T rest = a % b; a = b; b = rest; } return a; }
template <class T> T __lg(T n) { return 63 - __builtin_clzll(n); }
}
#define __gcd compat_gcd
//: c: INT_MAX INT_MIN UINT_MAX LONG_MAX LONG_MIN LLONG_MAX LLONG_MIN
#include <limits.h>
//: c: uint8_t uint16_t uint32_t uint64_t INT32_MAX INT32_MIN INT64_MAX SIZE_MAX
#include <stdint.h>
//: template: NULL cout cin cerr endl string size_t
#include <iostream>
using namespace std;
//: stdlib: max min
#define max(a, b) ((a) > (b) ? (a) : (b))
#define min(a, b) ((a) < (b) ? (a) : (b))
//: any: scanf_s fscanf_s sscanf_s
#include <stdarg.h>
#include <stdio.h>
/* Passes over the size that follows each pointer for %s, %c and %[. */
static int compat_scan(FILE *file, const char *text, const char *format, ...) {
    void *to[16] = {0};
    int count = 0;
    const char *at = format;
    va_list rest;
    va_start(rest, format);
    while (count < 16 && (at = __builtin_strchr(at, '%'))) {
        int is_stored = at[1] != '*' && at[1] != '%';
        at += 1 + __builtin_strspn(at + 1, "*0123456789hlLjzt");
        if (!*at) break;
        if (is_stored) to[count++] = va_arg(rest, void *);
        if (is_stored && __builtin_strchr("sc[", *at)) (void)va_arg(rest, unsigned);
        at++;
    }
    va_end(rest);
#define COMPAT_ALL to[0], to[1], to[2], to[3], to[4], to[5], to[6], to[7], to[8], to[9], to[10], to[11], to[12], to[13], to[14], to[15]
    return file ? fscanf(file, format, COMPAT_ALL) : sscanf(text, format, COMPAT_ALL);
}
#define scanf_s(...) compat_scan(stdin, 0, __VA_ARGS__)
#define fscanf_s(file, ...) compat_scan(file, 0, __VA_ARGS__)
#define sscanf_s(text, ...) compat_scan(0, text, __VA_ARGS__)
//: any: printf_s fprintf_s sprintf_s _snprintf fopen_s freopen_s errno_t
#include <stdio.h>
typedef int errno_t;
#define printf_s printf
#define fprintf_s fprintf
#define _snprintf snprintf
#define fopen_s(file, name, mode) ((*(file) = fopen(name, mode)) ? 0 : 2)
#define freopen_s(file, name, mode, old) ((*(file) = freopen(name, mode, old)) ? 0 : 2)
#ifdef __cplusplus
template <size_t N, class... A> int sprintf_s(char (&to)[N], const char *format, A... a) { return snprintf(to, N, format, a...); }
template <class... A> int sprintf_s(char *to, size_t size, const char *format, A... a) { return snprintf(to, size, format, a...); }
#else
#define sprintf_s snprintf
#endif
//: any: strcpy_s strcat_s strncpy_s strtok_s strnlen_s memcpy_s
#include <string.h>
static int strcpy_s(char *to, size_t size, const char *from) { return strlen(from) < size ? !strcpy(to, from) : 34; }
static int strcat_s(char *to, size_t size, const char *from) { return strlen(to) + strlen(from) < size ? !strcat(to, from) : 34; }
static int strncpy_s(char *to, size_t size, const char *from, size_t most) { *to = 0; return !strncat(to, from, most < size ? most : size - 1); }
static int memcpy_s(void *to, size_t size, const void *from, size_t count) { return count <= size ? !memcpy(to, from, count) : 34; }
#define strtok_s strtok_r
#define strnlen_s strnlen
#ifdef __cplusplus
template <size_t N> int strcpy_s(char (&to)[N], const char *from) { return strcpy_s(to, N, from); }
template <size_t N> int strcat_s(char (&to)[N], const char *from) { return strcat_s(to, N, from); }
template <size_t N> int strncpy_s(char (&to)[N], const char *from, size_t most) { return strncpy_s(to, N, from, most); }
#endif
//: any: gets_s
#include <stdio.h>
static char *gets_s(char *to, size_t size) {
    if (!fgets(to, (int)size, stdin)) return 0;
    to[__builtin_strcspn(to, "\n")] = 0;
    return to;
}
#ifdef __cplusplus
template <size_t N> char *gets_s(char (&to)[N]) { return gets_s(to, N); }
#endif
//: not c: gets
extern "C" char *gets(char *);
//: any: getch _getch getche _getche
#include <stdio.h>
/* A `getch();` that only waits for a key must take nothing from the input. The compiler drops a call
   to a pure function whose result is not used, and the volatile argument keeps the others apart. */
static volatile int compat_turn;
__attribute__((weak, pure)) int compat_key(int turn) { int key = getchar(); return key == '\n' || key == EOF ? '\r' : key; }
#define getch() compat_key(compat_turn)
#define _getch() getch()
#define getche() getch()
#define _getche() getch()
//: any: kbhit _kbhit
#define kbhit() 1
#define _kbhit() 1
//: any: clrscr
#define clrscr() ((void)0)
//: any: gotoxy
#define gotoxy(x, y) ((void)0)
//: any: Sleep _sleep
#define Sleep(milliseconds) ((void)0)
#define _sleep(milliseconds) ((void)0)
//: any: SetConsoleOutputCP SetConsoleCP SetConsoleTextAttribute SetConsoleTitle GetStdHandle HANDLE
typedef void *HANDLE;
#define GetStdHandle(which) ((HANDLE)0)
#define SetConsoleOutputCP(page) ((void)0)
#define SetConsoleCP(page) ((void)0)
#define SetConsoleTitle(title) ((void)0)
#define SetConsoleTextAttribute(handle, colour) ((void)0)
//: any: LARGE_INTEGER QueryPerformanceCounter QueryPerformanceFrequency GetTickCount GetTickCount64 DWORD LONGLONG
#include <time.h>
typedef unsigned DWORD;
typedef long long LONGLONG;
typedef struct { long long QuadPart; } LARGE_INTEGER;
static int QueryPerformanceCounter(LARGE_INTEGER *ticks) { ticks->QuadPart = clock(); return 1; }
static int QueryPerformanceFrequency(LARGE_INTEGER *ticks) { ticks->QuadPart = CLOCKS_PER_SEC; return 1; }
#define GetTickCount64() (clock() / (CLOCKS_PER_SEC / 1000))
#define GetTickCount() ((DWORD)GetTickCount64())
//: any: __int64 _int64 __int32 __int16 __int8
#define __int64 long long
#define _int64 long long
#define __int32 int
#define __int16 short
#define __int8 char
//: any: _TCHAR TCHAR
typedef char _TCHAR, TCHAR;
//: any: _countof __max __min
#define _countof(array) (sizeof(array) / sizeof *(array))
#define __max(a, b) ((a) > (b) ? (a) : (b))
#define __min(a, b) ((a) < (b) ? (a) : (b))
//: any: strrev _strrev
static char *compat_reverse(char *text) {
    char *first = text, *end = text + __builtin_strlen(text);
    for (; first + 1 < end; first++) { char kept = *first; *first = *--end; *end = kept; }
    return text;
}
#define strrev compat_reverse
#define _strrev compat_reverse
//: any: strupr _strupr strlwr _strlwr
static char *compat_case(char *text, char from, char to) {
    char *at;
    for (at = text; *at; at++) if (*at >= from && *at < from + 26) *at += to - from;
    return text;
}
#define strupr(text) compat_case(text, 'a', 'A')
#define strlwr(text) compat_case(text, 'A', 'a')
#define _strupr strupr
#define _strlwr strlwr
//: any: stricmp _stricmp strcmpi _strcmpi strnicmp _strnicmp _strdup
#define stricmp __builtin_strcasecmp
#define _stricmp __builtin_strcasecmp
#define strcmpi __builtin_strcasecmp
#define _strcmpi __builtin_strcasecmp
#define strnicmp __builtin_strncasecmp
#define _strnicmp __builtin_strncasecmp
#define _strdup __builtin_strdup
//: any: itoa _itoa ltoa _ltoa
static char *compat_digits(int value, char *to, int base) {
    int is_negative = base == 10 && value < 0;
    unsigned rest = is_negative ? 0u - value : value, more;
    char *end = to + is_negative + 1;
    for (more = rest; more /= base;) end++;
    *to = '-';
    *end = 0;
    do *--end = "0123456789abcdefghijklmnopqrstuvwxyz"[rest % base]; while (rest /= base);
    return to;
}
#define itoa compat_digits
#define _itoa compat_digits
#define ltoa compat_digits
#define _ltoa compat_digits
//: any: strlcpy strlcat
#define strlcpy(to, from, size) ((unsigned long)__builtin_snprintf(to, size, "%s", from))
#define strlcat(to, from, size) (__builtin_strlen(__builtin_strncat(to, from, (size) - __builtin_strlen(to) - 1)))
//: any: strnstr
static inline char *strnstr(const char *text, const char *part, unsigned long most) {
    unsigned long length = __builtin_strlen(part), at;
    for (at = 0; at + length <= most; at++) {
        if (!__builtin_strncmp(text + at, part, length)) return (char *)text + at;
        if (!text[at]) break;
    }
    return 0;
}
//: any: reallocf
#define reallocf __builtin_realloc
//: any: getprogname
#define getprogname() "program"
//: any: isnumber ishexnumber
#define isnumber __builtin_isdigit
#define ishexnumber __builtin_isxdigit
//: any: flushall fpurge
#define flushall() ((void)0)
#define fpurge(file) ((void)0)
