#include "schedule/grading.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bounds.h"
#include "run/target_kind.h"
#include "run/worker.h"
#include "toolchain/untrusted.h"

#define REASONS "reasons"

enum {
    MAX_ANSWER_BYTES = 256 << 10,
    MAX_FILE_MIB = 256,
    SPARE_MEMORY_MIB = 2048,
    MOST_COMPILER_ERRORS = 5,
    LONGEST_REASON = 600,
    LOOK_MILLISECONDS = 50,
};

typedef struct desk {
    const ts_grading *grading;
    ts_grade *grade; // NULL while it is free
    char *folder;    // for all that the answer's compiler writes
    ts_worker *worker;
    ts_recording *output;
    double deadline;
} desk;

// The limit on memory is above what is in use, which under a sanitizer is a great deal.
static void confine_process(const char *folder)
{
    ts_buffer status = {0};
    ts_error unread = {0};
    ts_read_file("/proc/self/statm", TS_MIB, &status, &unread);
    rlim_t memory = strtoull(ts_buffer_text(&status), NULL, 10) * (rlim_t)getpagesize() +
                    SPARE_MEMORY_MIB * TS_MIB;
    setrlimit(RLIMIT_AS, &(struct rlimit){memory, memory});
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){MAX_FILE_MIB * TS_MIB, MAX_FILE_MIB * TS_MIB});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    setenv("TMPDIR", folder, true);
    setenv("XDG_CACHE_HOME", folder, true);
    unsetenv("CPATH");
    unsetenv("CPLUS_INCLUDE_PATH");
    ts_error_clear(&unread);
    free(status.data);
}

// An archive of answers may hold a link to the solution.
static bool read_answer(const char *path, ts_buffer *text, ts_error *error)
{
    struct stat status;
    if (!lstat(path, &status) && !S_ISREG(status.st_mode))
        return ts_fail(error, "it is a link or a device, and not a plain file");
    return ts_read_file(path, MAX_ANSWER_BYTES, text, error);
}

static bool write_confined(const char *answer, const char *code_path, const char *headers_path,
                           ts_error *error)
{
    ts_buffer text = {0}, code = {0}, headers = {0};
    bool written = read_answer(answer, &text, error) &&
                   ts_confine_source(&text, &code, &headers, error) &&
                   ts_write_file(code_path, ts_buffer_text(&code), code.size, error) &&
                   ts_write_file(headers_path, ts_buffer_text(&headers), headers.size, error);
    free(text.data);
    free(code.data);
    free(headers.data);
    return written;
}

// nvcc writes "PATH(12): error: ...", and its preprocessor "PATH:12:3: error: ...".
static void add_compiler_errors(const char *messages, const char *path, ts_buffer *reasons)
{
    int count = 0;
    for (const char *at = messages; count < MOST_COMPILER_ERRORS && (at = strstr(at, path));) {
        at += strlen(path);
        char *line = ts_copy(at, strcspn(at, "\n"));
        const char *words = strstr(line, "error: ");
        if (words) {
            ts_buffer_printf(reasons, "line %ld: it does not compile: %s\n",
                             strtol(line + 1, NULL, 10), words + strlen("error: "));
            count++;
        }
        free(line);
    }
    if (!count)
        ts_buffer_printf(reasons, "it does not compile: %.*s\n", (int)strcspn(messages, "\n"),
                         messages);
}

// Inline PTX can name a file as its source, which a module would then carry.
static bool compiles(const char *path, ts_texts flags, ts_buffer *reasons)
{
    ts_error error = {0};
    ts_compile_options options =
        ts_compile_options_of((ts_target_options){TS_ON_SIM, .compiler_flags = flags});
    ts_module *module = ts_compile(path, &options, &error);
    if (!module)
        add_compiler_errors(error.message, path, reasons);
    else if (module->source_count > 1)
        ts_buffer_printf(reasons, "it names another source file, which an answer may not\n");
    if (module)
        ts_module_free(module);
    ts_error_clear(&error);
    return !reasons->size;
}

static bool mark(void *context, int descriptor, const volatile sig_atomic_t *cancel, ts_run *run,
                 ts_error *error)
{
    (void)cancel, (void)run;
    const desk *self = context;
    confine_process(self->folder);
    char *code = ts_format("%s/answer.cu", self->folder);
    char *headers = ts_format("%s/headers.h", self->folder);
    ts_texts flags = {(const char *[]){"-include", headers}, 2};
    ts_buffer reasons = {0};
    if (!write_confined(self->grade->path, code, headers, error))
        ts_buffer_printf(&reasons, "%s\n", error->message);
    else if (compiles(code, flags, &reasons))
        ts_mark_answer(self->grading->key, code, flags, &reasons);
    ts_writer *output = ts_writer_open(descriptor);
    ts_writer_attach(output, REASONS, ts_buffer_text(&reasons), reasons.size + 1);
    free(reasons.data);
    free(code);
    free(headers);
    return ts_writer_close(output, error);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

static void clear_desk(desk *self)
{
    enum { OPEN_FOLDERS = 4 };
    ts_worker_close(self->worker);
    ts_recording_close(self->output);
    if (self->folder)
        nftw(self->folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    free(self->folder);
    *self = (desk){self->grading};
}

static bool begin(desk *self, ts_grade *grade, ts_error *error)
{
    self->grade = grade;
    self->folder = ts_format("%s/tilestep-answer-XXXXXX", ts_temporary_folder());
    if (!mkdtemp(self->folder))
        return ts_fail(error, "cannot make a folder in %s: %s", ts_temporary_folder(),
                       strerror(errno));
    self->deadline = ts_seconds() + self->grading->seconds;
    self->worker = ts_worker_start_task(mark, self, &self->output, error);
    return self->worker;
}

static void keep_reasons(ts_grade *grade, const char *lines)
{
    for (size_t length; *lines; lines += length + (lines[length] != '\0')) {
        length = strcspn(lines, "\n");
        ts_buffer_printf(&grade->reasons, "%.*s%s\n", (int)TS_MIN(length, (size_t)LONGEST_REASON),
                         lines, length > LONGEST_REASON ? "..." : "");
    }
}

// An answer passes only on the word of a worker that ended well.
static void look_at(desk *self)
{
    ts_worker_status status = ts_worker_poll(self->worker);
    if (!status.ended && ts_seconds() < self->deadline)
        return;
    ts_grade *grade = self->grade;
    ts_buffer reasons = {0};
    ts_recording_refresh(self->output);
    if (!status.ended) {
        ts_buffer_printf(&grade->reasons, "it was not compiled and run within %g seconds\n",
                         self->grading->seconds);
    } else if (status.error || !ts_recording_attachment(self->output, REASONS, &reasons)) {
        ts_buffer_printf(&grade->reasons, "the simulator could not run it to its end. It may use "
                                          "too much memory, or print too much.\n");
    } else {
        keep_reasons(grade, reasons.data);
        grade->passed = !grade->reasons.size;
    }
    free(reasons.data);
    clear_desk(self);
}

bool ts_grade_answers(const ts_grading *grading, ts_grade *grades, size_t count, ts_error *error)
{
    desk *desks = ts_alloc(grading->jobs, sizeof *desks);
    struct pollfd *waits = ts_alloc(grading->jobs, sizeof *waits);
    bool is_sound = true;
    for (size_t next = 0, busy = 1; is_sound && busy;) {
        busy = 0;
        for (desk *each = desks; is_sound && each < desks + grading->jobs; each++) {
            each->grading = grading;
            if (each->grade)
                look_at(each);
            if (!each->grade && next < count)
                is_sound = begin(each, &grades[next++], error);
            if (each->worker)
                waits[busy++] = (struct pollfd){ts_worker_descriptor(each->worker), POLLIN};
        }
        poll(waits, busy, busy ? LOOK_MILLISECONDS : 0);
        is_sound = is_sound && (!*grading->cancel || ts_fail(error, "grading was interrupted"));
    }
    for (uint32_t i = 0; i < grading->jobs; i++)
        clear_desk(&desks[i]);
    free(desks);
    free(waits);
    return is_sound;
}
