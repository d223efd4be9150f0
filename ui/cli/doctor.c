// `tilestep doctor`: what this machine has, and how to get what it lacks.
#include <langinfo.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/command.h"
#include "toolchain/machine.h"
#include "toolchain/opencl.h"

enum { LEAST_COLUMNS = 80, LEAST_ROWS = 24 };
enum { MAJOR = 1000, MINOR = 10, CUDA_13 = 13000, OLDEST_ARCH_OF_CUDA_13 = 75 };

static void print_row(const char *label, const char *format, ...) TS_PRINTF(2);

static void print_row(const char *label, const char *format, ...)
{
    ts_buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    ts_buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    printf("%-11s", label);
    cli_put_text(text.data, stdout);
    putchar('\n');
    free(text.data);
}

// `release` is nvcc's "release 13.0, V13.0.88".
static void compare_with_machine(const char *release)
{
    char *dot;
    unsigned long version = strtoul(release + strcspn(release, " "), &dot, 10) * MAJOR;
    version += *dot ? strtoul(dot + 1, NULL, 10) * MINOR : 0;
    ts_machine machine = ts_this_machine();
    unsigned major = machine.driver / MAJOR, minor = machine.driver % MAJOR / MINOR;
    if (machine.arch && machine.arch < OLDEST_ARCH_OF_CUDA_13 && version >= CUDA_13) {
        print_row("", "It cannot build for this GPU (sm_%u), which takes CUDA 12:", machine.arch);
        major = 12;
        minor = machine.driver < CUDA_13 ? minor : 9;
    } else if (machine.driver && version > machine.driver) {
        print_row("", "It is newer than the driver (CUDA %u.%u). Kernels run all the same, unless",
                  major, minor);
        print_row("", "they use a newer instruction. For those, update the driver, or:");
    } else {
        return;
    }
    print_row("", "  conda create -p ~/cuda -c conda-forge cuda-nvcc=%u.%u", major, minor);
    print_row("", "  export TILESTEP_NVCC=~/cuda/bin/nvcc");
}

static void examine_compiler(void)
{
    char *nvcc = ts_find_nvcc();
    ts_buffer output = {0};
    if (!nvcc) {
        print_row("nvcc", "not found. Scenarios and recordings open and simulate without it.");
        print_row("", "For your own kernels, `tilestep doctor --get-nvcc` downloads it.");
    } else if (ts_spawn((const char *[]){nvcc, "--version", NULL}, &output)) {
        print_row("nvcc", "%s does not run: %s", nvcc, ts_buffer_text(&output));
    } else {
        const char *release = strstr(ts_buffer_text(&output), "release");
        release = release ? release : "";
        print_row("nvcc", "%s, %.*s", nvcc, (int)strcspn(release, ",\n"), release);
        compare_with_machine(release);
    }
    if (nvcc && ts_spawn((const char *[]){"g++", "--version", NULL}, &output))
        print_row("", "nvcc needs a C++ compiler beside it: install g++.");
    free(output.data);
    free(nvcc);
}

static void examine_gpu(void)
{
    ts_error absence = {0};
    ts_backend *gpu = ts_gpu_open(&absence);
    if (gpu) {
        print_row("GPU", "%s, sm_%u", gpu->info.device, gpu->arch);
        print_row("driver", "serves CUDA %s", gpu->info.driver);
        gpu->close(gpu);
    } else {
        print_row("GPU", "none usable: %s", absence.message);
        print_row("driver", "A live run needs an NVIDIA card and its driver (try nvidia-smi).");
        print_row("", "Until then scenarios open their GPU recordings, and kernels are simulated.");
    }
    ts_error_clear(&absence);
}

// `fields` are those of a line that standin/python/tilestep_hooks/__main__.py prints.
static void describe_package(char *fields)
{
    const char *title = strsep(&fields, "\t"), *version = strsep(&fields, "\t");
    const char *known = strsep(&fields, "\t"), *is_known = strsep(&fields, "\t");
    if (!fields)
        return;
    if (*is_known == '1')
        print_row(title, "%s", version);
    else if (*version)
        print_row(title, "%s, which is untried. %s works: %s", version, known, fields);
    else
        print_row(title, "not installed, and optional. %s works: %s", known, fields);
}

static void examine_languages(void)
{
    char *hooks = ts_shipped_path("runtime/python"), *library = ts_find_libclc();
    const char *list =
        "import runpy, sys; sys.path[0] = sys.argv[1]; runpy.run_module('tilestep_hooks')";
    ts_buffer output = {0};
    if (!hooks || ts_spawn((const char *[]){"python3", "-B", "-c", list, hooks, NULL}, &output))
        print_row("Python", "no python3 of 3.9 or later on the PATH. Only .py targets need it.");
    for (char *rest = output.data; rest;)
        describe_package(strsep(&rest, "\n"));
    if (library && !ts_spawn((const char *[]){"clang", "--version", NULL}, &output))
        print_row("OpenCL", "clang, with %s", library);
    else
        print_row("OpenCL", "optional. For .cl kernels, " TS_OPENCL_ADVICE);
    free(output.data);
    free(library);
    free(hooks);
}

static void examine_terminal(void)
{
    const char *name = getenv("TERM"), *no_colour = getenv("NO_COLOR");
    struct winsize size;
    setlocale(LC_CTYPE, "");
    print_row("terminal", "TERM=%s, %s%s", name ? name : "", nl_langinfo(CODESET),
              no_colour && *no_colour ? ", no colour (NO_COLOR)" : "");
    if (!name || !*name || !strcmp(name, "dumb"))
        print_row("", "The explorer needs TERM set, to xterm-256color for example.");
    if (strcmp(nl_langinfo(CODESET), "UTF-8") != 0)
        print_row("", "It draws in ASCII. LANG=C.UTF-8 gives finer lines and marks.");
    if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size))
        print_row("", "%ux%u%s", size.ws_col, size.ws_row,
                  size.ws_col < LEAST_COLUMNS || size.ws_row < LEAST_ROWS
                      ? "; the panes fit side by side from 80x24"
                      : "");
}

static void examine_files(void)
{
    ts_gallery gallery;
    ts_error absence = {0};
    char *scenarios = ts_shipped_path("scenarios"), *cache = ts_cache_folder();
    if (ts_gallery_read(&gallery, NULL, &absence))
        print_row("scenarios", "%zu in %s", gallery.count, scenarios);
    else
        print_row("scenarios", "%s", absence.message);
    print_row("cache", "%s", cache);
    ts_gallery_free(&gallery);
    ts_error_clear(&absence);
    free(scenarios);
    free(cache);
}

static int run_doctor(const cli_arguments *arguments, ts_error *error)
{
    if (cli_value(arguments, "get-nvcc")) {
        char *folder = ts_data_folder();
        cli_say("installing NVIDIA's compiler, under NVIDIA's licence, into %s", folder);
        free(folder);
        if (!ts_get_nvcc(error))
            return EXIT_TROUBLE;
    }
    print_row("tilestep", TILESTEP_VERSION);
    examine_compiler();
    examine_gpu();
    examine_languages();
    examine_terminal();
    examine_files();
    return EXIT_SUCCESS;
}

const cli_command doctor_command = {
    .name = "doctor",
    .operands = "",
    .summary = "what this machine has, and what it lacks",
    .options =
        (const cli_option[]){{"get-nvcc", 0, NULL, "first install nvcc for this user, with pip"},
                             {0}},
    .run = run_doctor,
};
