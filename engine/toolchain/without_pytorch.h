// The kernels of a PyTorch extension's source, on a machine with no PyTorch.
#ifndef TILESTEP_TOOLCHAIN_WITHOUT_PYTORCH_H
#define TILESTEP_TOOLCHAIN_WITHOUT_PYTORCH_H

#include <stdbool.h>

bool ts_remove_pytorch(char *text); // false if it includes none of PyTorch's headers
const char *ts_pytorchs_includes(void);

#endif
