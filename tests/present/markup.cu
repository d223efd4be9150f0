// </script><script>document.title = "broken"</script> <!-- <b>&amp;</b>
#include <cstdio>

__global__ void markup(int *out)
{
    out[threadIdx.x] = 1;
    printf("</script><img src=x onerror=alert(1)>\n");
}
