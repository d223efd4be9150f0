#include "standin/hints.h"

#include "base/table.h"

enum { ATTRIBUTE_IDS = 32 };

typedef struct hint {
    uint64_t key[2]; // the owner and the attribute
    cudaLaunchAttributeValue value;
} hint;

static ts_table hints;

uint64_t new_id(void)
{
    static uint64_t latest;
    return ++latest;
}

cudaLaunchAttributeValue *hint_of(uint64_t owner, cudaLaunchAttributeID attribute)
{
    uint64_t key[] = {owner, attribute};
    return &((hint *)ts_table_entry(&hints, key, sizeof key, sizeof(hint)))->value;
}

void copy_hints(uint64_t to, uint64_t from)
{
    for (unsigned attribute = 0; attribute < ATTRIBUTE_IDS; attribute++) {
        uint64_t key[] = {from, attribute};
        const hint *given = ts_table_find(&hints, key, sizeof key);
        if (given)
            *hint_of(to, attribute) = given->value;
    }
}
