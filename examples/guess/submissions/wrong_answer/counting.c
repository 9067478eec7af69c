/* Wrong: it counts up from 1. */
#include <stdio.h>

int main(void) {
    char reply[16] = "";
    int low = 1;
    while (reply[0] != 'c') {
        int guess = low;
        printf("%d\n", guess);
        fflush(stdout);
        if (scanf("%15s", reply) != 1) return 1;
        if (reply[0] == 'h') low = guess + 1;
    }
    return 0;
}
