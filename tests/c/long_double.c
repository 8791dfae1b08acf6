/* Reads two complex long doubles at a time, and writes what this compiler makes of them: their sum, their
   product, and the product, the lesser and the greater of their real parts. */
#include <stdio.h>

int main(void)
{
    long double _Complex in[2];
    while (fread(in, sizeof in, 1, stdin) == 1) {
        long double source = __real__ in[0], target = __real__ in[1];
        long double _Complex sum = in[0] + in[1], product = in[0] * in[1];
        long double reals[] = {source * target, target < source ? target : source,
                               target > source ? target : source};
        fwrite(&sum, sizeof sum, 1, stdout);
        fwrite(&product, sizeof product, 1, stdout);
        fwrite(reals, sizeof reals, 1, stdout);
    }
    return 0;
}
