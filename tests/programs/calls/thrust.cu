// Thrust's common algorithms.
#include <stdio.h>
#include <thrust/copy.h>
#include <thrust/count.h>
#include <thrust/device_vector.h>
#include <thrust/extrema.h>
#include <thrust/host_vector.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/unique.h>

struct scramble {
    __device__ int operator()(int value) const { return value * 37 % 101; }
};
struct is_odd {
    __device__ bool operator()(int value) const { return value % 2; }
};

int main()
{
    thrust::device_vector<int> values(300), other(300);
    thrust::sequence(values.begin(), values.end());
    thrust::transform(values.begin(), values.end(), values.begin(), scramble());
    printf("sum %d\n", thrust::reduce(values.begin(), values.end()));
    printf("largest %d\n", (int)*thrust::max_element(values.begin(), values.end()));
    printf("odd %d\n", (int)thrust::count_if(values.begin(), values.end(), is_odd()));
    thrust::inclusive_scan(values.begin(), values.end(), other.begin());
    printf("scan %d\n", (int)other[150]);
    auto end = thrust::copy_if(values.begin(), values.end(), other.begin(), is_odd());
    printf("kept %d\n", (int)(end - other.begin()));
    thrust::sort(values.begin(), values.end());
    thrust::host_vector<int> sorted = values;
    printf("sorted %d %d %d\n", sorted[0], sorted[150], sorted[299]);
    printf("distinct %d\n", (int)(thrust::unique(values.begin(), values.end()) - values.begin()));
}
