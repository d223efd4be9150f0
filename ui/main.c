// The tilestep executable.
#include "cli/commands.h"

int main(int count, char **words)
{
    return cli_main(count, words);
}
