// Links PTX as text. Each unit's private names and file numbers are made its own, declarations give
// way to definitions, and everything is put before its first use.
#include <stdlib.h>
#include <string.h>

#include "ptx/lexer.h"
#include "toolchain/fat_binary.h"

// In the order in which they are written.
typedef enum item_kind { HEADER, PROTOTYPE, VARIABLE, FUNCTION, FILE_NAME, SECTION } item_kind;

typedef struct item {
    item_kind kind;
    uint32_t unit;
    ts_token first, name;
    const char *end;
} item;

typedef struct unit {
    ts_names renamed;
    uint32_t files_before;
    double newness; // of its header
} unit;

typedef struct linker {
    TS_VECTOR(item) items;
    unit *units;
    ts_names defined, declared; // to the first such item
    unsigned long last_suffix;  // of the names that the units have already, as in $str$1
    ts_buffer text;
} linker;

static uint32_t look_up(const ts_names *names, const ts_token *name)
{
    return name->length ? ts_names_get(names, name->text, name->length) : TS_NONE;
}

static bool starts_with(const ts_token *token, const char *start)
{
    return token->length >= strlen(start) && !strncmp(token->text, start, strlen(start));
}

static item read_item(ts_lexer *lexer, ts_token first)
{
    item found = {VARIABLE, .first = first};
    bool is_file = ts_token_is(&first, ".file"), is_section = ts_token_is(&first, ".section");
    if (is_file || ts_token_is(&first, ".version") || ts_token_is(&first, ".target") ||
        ts_token_is(&first, ".address_size")) {
        lexer->next += strcspn(lexer->next, "\n");
        return (item){is_file ? FILE_NAME : HEADER, .first = first, .end = lexer->next};
    }
    if (is_section)
        found.name = ts_next_token(lexer);
    int depth = 0;
    for (ts_token token = first; token.kind != TS_TOKEN_END; token = ts_next_token(lexer)) {
        char mark = token.kind == TS_TOKEN_MARK ? *token.text : '\0';
        depth += (mark == '(' || mark == '{') - (mark == ')' || mark == '}');
        if (!depth && (ts_token_is(&token, ".func") || ts_token_is(&token, ".entry")))
            found.kind = PROTOTYPE;
        if (!depth && token.kind == TS_TOKEN_WORD && !found.name.length)
            found.name = token;
        if (!depth && mark == '}' && (is_section || found.kind == PROTOTYPE))
            found.kind = is_section ? SECTION : FUNCTION;
        if (!depth && (mark == ';' || found.kind >= FUNCTION))
            break;
    }
    found.end = lexer->next;
    return found;
}

// Returns its highest file number.
static uint32_t read_unit(linker *link, const char *text, uint32_t index)
{
    ts_lexer lexer = {text, 1};
    uint32_t files = 0;
    for (const char *at = text; (at = strchr(at, '$'));)
        link->last_suffix = TS_MAX(link->last_suffix, strtoul(++at, NULL, 10));
    for (ts_token first; (first = ts_next_token(&lexer)).kind != TS_TOKEN_END;) {
        item found = read_item(&lexer, first);
        const char *rest = first.text + first.length;
        found.unit = index;
        if (ts_token_is(&first, ".file"))
            files = TS_MAX(files, (uint32_t)strtoul(rest, NULL, 10));
        else if (found.kind == HEADER) // the architecture outweighs the version
            link->units[index].newness += strtod(rest + strcspn(rest, "0123456789"), NULL);
        // Among equals, the one with `, debug`: else the whole module would pass for optimised.
        if (ts_token_is(&first, ".target") && memchr(rest, ',', (size_t)(found.end - rest)))
            link->units[index].newness += 0.01;
        TS_PUSH(link->items, found);
    }
    return files;
}

static bool is_definition(const item *each)
{
    return each->kind == FUNCTION ||
           (each->kind == VARIABLE && !ts_token_is(&each->first, ".extern"));
}

static bool is_private(const item *each)
{
    return !ts_token_is(&each->first, ".visible") && !ts_token_is(&each->first, ".weak") &&
           !ts_token_is(&each->first, ".common");
}

// A second copy of an inline function stays, under a name of its own, since its unit's debug
// information describes it. So do the shared variables inside it.
static void rename_item(linker *link, const item *each)
{
    ts_names *renamed = &link->units[each->unit].renamed;
    ts_names_set(renamed, each->name.text, each->name.length, 0);
    ts_lexer lexer = {each->first.text, 1};
    for (bool is_shared = false; each->kind == FUNCTION && lexer.next < each->end;) {
        ts_token token = ts_next_token(&lexer);
        if (token.kind == TS_TOKEN_WORD && is_shared)
            ts_names_set(renamed, token.text, token.length, 0);
        is_shared = token.kind != TS_TOKEN_WORD && (is_shared || ts_token_is(&token, ".shared"));
    }
}

static void resolve_names(linker *link)
{
    for (uint32_t i = 0; i < link->items.count; i++) {
        const item *each = &link->items.items[i];
        if (!is_definition(each) || !each->name.length)
            continue;
        if (look_up(&link->defined, &each->name) == TS_NONE)
            ts_names_set(&link->defined, each->name.text, each->name.length, i);
        else if (each->kind == FUNCTION || is_private(each))
            rename_item(link, each);
    }
}

static bool is_renamed(const unit *owner, ts_token name)
{
    if (starts_with(&name, "$L__") || starts_with(&name, "__local_depot") ||
        look_up(&owner->renamed, &name) != TS_NONE)
        return true;
    while (name.length && strchr("0123456789", name.text[name.length - 1]))
        name.length--;
    size_t suffix = strlen("_param_");
    if (name.length <= suffix || strncmp(name.text + name.length - suffix, "_param_", suffix) != 0)
        return false;
    name.length -= suffix;
    return look_up(&owner->renamed, &name) != TS_NONE;
}

// A unit's debug information gives offsets from the start of a section, which is now further on.
static bool is_joined_section(const ts_token *token)
{
    return ts_token_is(token, ".debug_abbrev") || ts_token_is(token, ".debug_info") ||
           ts_token_is(token, ".debug_loc") || ts_token_is(token, ".debug_str");
}

static void write_item(linker *link, const item *each, const char *from)
{
    const unit *owner = &link->units[each->unit];
    ts_buffer *text = &link->text;
    ts_lexer lexer = {from, 1};
    ts_token before = {0};
    while (each->unit && lexer.next < each->end) {
        ts_token token = ts_next_token(&lexer);
        if (token.text >= each->end)
            break;
        ts_buffer_add(text, from, (size_t)(token.text - from));
        from = lexer.next;
        if (before.length && (ts_token_is(&before, ".file") || ts_token_is(&before, ".loc") ||
                              ts_token_is(&before, "inlined_at")))
            ts_buffer_printf(text, "%lu", strtoul(token.text, NULL, 10) + owner->files_before);
        else if (is_joined_section(&token))
            ts_buffer_printf(text, "$L__%.*s$%lu", (int)token.length - 1, token.text + 1,
                             link->last_suffix + each->unit);
        else
            ts_buffer_add(text, token.text, token.length);
        if (token.kind == TS_TOKEN_WORD && is_renamed(owner, token))
            ts_buffer_printf(text, "$%lu", link->last_suffix + each->unit);
        if (ts_token_is(&token, ".debug_line")) // for DW_AT_decl_file
            ts_buffer_printf(text, "+%u", owner->files_before);
        before = token;
    }
    ts_buffer_printf(text, "%.*s\n", (int)(each->end - from), from);
}

static void write_declaration(linker *link, const item *each)
{
    uint32_t index = look_up(&link->defined, &each->name);
    const item *definition = index == TS_NONE ? NULL : &link->items.items[index];
    if (!each->name.length || look_up(&link->units[each->unit].renamed, &each->name) != TS_NONE) {
        write_item(link, each, each->first.text);
        return;
    }
    if (look_up(&link->declared, &each->name) != TS_NONE ||
        (each->kind == VARIABLE && definition && definition != each))
        return;
    ts_names_set(&link->declared, each->name.text, each->name.length, 0);
    bool takes_linkage = definition && !is_private(definition) &&
                         (!is_private(each) || ts_token_is(&each->first, ".extern"));
    if (takes_linkage)
        ts_buffer_add(&link->text, definition->first.text, definition->first.length);
    write_item(link, each, each->first.text + (takes_linkage ? each->first.length : 0));
}

// ptxas takes each section once.
static void write_section(linker *link, const item *first)
{
    const ts_token *name = &first->name;
    ts_buffer_printf(&link->text, ".section %.*s\n{\n", (int)name->length, name->text);
    for (const item *each = first; each < link->items.items + link->items.count; each++) {
        if (each->kind != SECTION || each->name.length != name->length ||
            memcmp(each->name.text, name->text, name->length) != 0)
            continue;
        if (each->unit && is_joined_section(name))
            ts_buffer_printf(&link->text, "$L__%.*s$%lu:", (int)name->length - 1, name->text + 1,
                             link->last_suffix + each->unit);
        item body = *each;
        body.end--;
        write_item(link, &body, each->name.text + strcspn(each->name.text, "{") + 1);
    }
    ts_buffer_printf(&link->text, "}\n");
    ts_names_set(&link->declared, name->text, name->length, 0);
}

char *ts_link_ptx(const char *const *units, size_t count)
{
    linker link = {.units = ts_alloc(count, sizeof *link.units)};
    uint32_t newest = 0;
    for (uint32_t i = 0, files = 0; i < count; i++) {
        link.units[i].files_before = files;
        files += read_unit(&link, units[i], i);
        newest = link.units[i].newness > link.units[newest].newness ? i : newest;
    }
    resolve_names(&link);
    for (item_kind kind = 0; kind < SECTION; kind++) {
        for (const item *each = link.items.items; each < link.items.items + link.items.count;
             each++) {
            if (each->kind == kind && (kind == PROTOTYPE || kind == VARIABLE))
                write_declaration(&link, each);
            else if (each->kind == kind && (kind != HEADER || each->unit == newest))
                write_item(&link, each, each->first.text);
        }
    }
    for (const item *each = link.items.items; each < link.items.items + link.items.count; each++)
        if (each->kind == SECTION && look_up(&link.declared, &each->name) == TS_NONE)
            write_section(&link, each);
    for (size_t i = 0; i < count; i++)
        ts_names_free(&link.units[i].renamed);
    ts_names_free(&link.defined);
    ts_names_free(&link.declared);
    free(link.items.items);
    free(link.units);
    return link.text.data;
}
