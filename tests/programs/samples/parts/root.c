#include <math.h>

double root(double value)
{
    return sqrt(value);
}
