/* Hands the C library each format with `ll` for Windows's `I64`. */
#ifdef __cplusplus
#include <cstdio>
#include <string>
#endif
#include <stdio.h>
static const char *without_i64(const char *format) {
    static char copy[4096];
    char *to = copy;
    int is_conversion = 0;
    if (!__builtin_strstr(format, "I64") || __builtin_strlen(format) >= sizeof copy) return format;
    for (; *format; format++) {
        if (is_conversion && !__builtin_strncmp(format, "I64", 3)) {
            *to++ = 'l';
            *to++ = 'l';
            format += 2;
            continue;
        }
        *to++ = *format;
        is_conversion = *format == '%' ? !is_conversion : is_conversion && __builtin_strchr("-+ #*.0123456789", *format);
    }
    *to = 0;
    return copy;
}
#undef sprintf
#undef snprintf
#define printf(format, ...) printf(without_i64(format), ##__VA_ARGS__)
#define scanf(format, ...) scanf(without_i64(format), ##__VA_ARGS__)
#define fprintf(file, format, ...) fprintf(file, without_i64(format), ##__VA_ARGS__)
#define fscanf(file, format, ...) fscanf(file, without_i64(format), ##__VA_ARGS__)
#define sprintf(text, format, ...) sprintf(text, without_i64(format), ##__VA_ARGS__)
#define sscanf(text, format, ...) sscanf(text, without_i64(format), ##__VA_ARGS__)
#define snprintf(text, size, format, ...) snprintf(text, size, without_i64(format), ##__VA_ARGS__)
#define compat_scan(file, text, format, ...) compat_scan(file, text, without_i64(format), ##__VA_ARGS__)
