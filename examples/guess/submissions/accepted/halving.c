/* Halves the range with each guess. */
#include <stdio.h>

int main(void) {
    char reply[16] = "";
    int low = 1, high = 1000;
    while (reply[0] != 'c') {
        int guess = (low + high) / 2;
        printf("%d\n", guess);
        fflush(stdout);
        if (scanf("%15s", reply) != 1) return 1;
        if (reply[0] == 'h') low = guess + 1;
        if (reply[0] == 'l') high = guess - 1;
    }
    return 0;
}
