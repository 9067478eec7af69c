#include <stdio.h>

int main(void) {
    long a, b;
    scanf("%ld %ld", &a, &b);
    if (b < 0) return 3;
    printf("%ld\n", a + b);
}
