#include "analyze/wrappers.h"

#define ENTRY_POINTS                                                                               \
    "(malloc|calloc|realloc|reallocarray|memalign|posix_memalign|aligned_alloc|p?valloc|"          \
    "[mr]allocx|strn?dup|wcsdup)"
#define RUST_LIBRARY                                                                               \
    "(alloc::(alloc|borrow|boxed|collections|ffi|fmt|raw_vec|rc|slice|str|string|sync|vec)|"       \
    "core::(alloc|clone|convert|fmt|iter|ops|option|ptr|result|slice|str)|hashbrown)::"

static const char wrapper_names[] =
    "^("
    // C, with glibc's aliases and the prefixes of allocators that are linked statically
    "(__GI_)?(__libc_|__|tc_|je_|_rjem_|mi_)?" ENTRY_POINTS "$"
    // C++
    "|operator new|(std|__gnu_cxx)::"
    // Rust
    "|(__rustc::)?__(rust|rdl|rg)_(alloc|realloc)|(<&?(mut )?|<[^:]* as )?" RUST_LIBRARY "|<std::"
    // gperftools
    "|tcmalloc::|TCMalloc|MallocHook|tc_new|(\\(anonymous namespace\\)::)?"
    "(do_(malloc|calloc|realloc|memalign)(_[a-z_]+)?|DoSampledAllocation|cpp_alloc)$"
    "|malloc_fast_path$|memalign_fast_path$|dispatch_allocate_full$|do_allocate_full$"
    // jemalloc
    "|(_rjem_)?je_|prof_(backtrace|alloc_prep|tctx_create)|imalloc(_[a-z_]+)?$|malloc_default$"
    "|do_rallocx$|(fallback_?|new)[iI]mpl$"
    ")";

// These call the program back. Without debug information its code is inlined into them unseen.
static const char callback_names[] = "::(_M_run|_M_invoke|lang_start|__rust_begin_short_backtrace)";

static const char runtime_files[] = "/include/c\\+\\+/|^/rustc/[0-9a-f]+/library/";
static const char allocator_modules[] = "(^|/)lib(tcmalloc|jemalloc|mimalloc|hotheap)[^/]*\\.so";

static const char hotheap_modules[] = "(^|/)libhotheap(_cpu)?\\.so";
static const char system_modules[] =
    "(^|/)(lib(c|m|mvec|dl|rt|pthread|gcc_s|stdc\\+\\+|c\\+\\+(abi)?)|ld-linux[^/]*|libstd-\\w+)"
    "(-[0-9.]+)?\\.so|^\\[(vdso|kernel)";
// Beyond the wrappers: stubs, the whole of Rust's library, and glibc's fortified inline functions.
static const char system_names[] = "@plt$|^(<&?(mut )?|<[^:]* as )?(core|alloc|std)::|^(__rustc::)?"
                                   "__(rust|rdl)_|^operator delete";
static const char system_files[] = "^/usr/include/(\\w+-linux-gnu/)?bits/|^/rust/deps/";

static bool matches(GRegex **compiled, const char *pattern, const char *text) {
    if (!*compiled)
        *compiled = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    return text && g_regex_match(*compiled, text, 0, NULL);
}

static bool is_wrapper(const struct catalog *catalog, const struct frame *frame) {
    static GRegex *wrappers, *callbacks, *files;
    const char *name = catalog->functions[frame->function].short_name;
    return (matches(&wrappers, wrapper_names, name) ||
            matches(&files, runtime_files, frame->file)) &&
           !matches(&callbacks, callback_names, name);
}

static bool is_of_system(const struct catalog *catalog, const struct frame *frame) {
    static GRegex *names, *callbacks, *files;
    const char *name = catalog->functions[frame->function].short_name;
    return is_wrapper(catalog, frame) || matches(&files, system_files, frame->file) ||
           (matches(&names, system_names, name) && !matches(&callbacks, callback_names, name));
}

static const char *module_path(const struct catalog *catalog, uint32_t location) {
    return catalog->modules[catalog->locations[location].module].path;
}

static uint32_t count_at_leaf(const struct catalog *catalog, uint32_t location,
                              bool (*counts)(const struct catalog *, const struct frame *)) {
    static GRegex *modules;
    const struct location *place = &catalog->locations[location];
    if (matches(&modules, allocator_modules, module_path(catalog, location)))
        return place->frame_count;
    const struct frame *frames = catalog_frames(catalog, location);
    uint32_t count = 0;
    while (count < place->frame_count && counts(catalog, &frames[count]))
        count++;
    return count;
}

uint32_t wrappers_at_leaf(const struct catalog *catalog, uint32_t location) {
    return count_at_leaf(catalog, location, is_wrapper);
}

uint32_t wrappers_of_system(const struct catalog *catalog, uint32_t location) {
    static GRegex *modules;
    return matches(&modules, system_modules, module_path(catalog, location))
               ? catalog->locations[location].frame_count
               : count_at_leaf(catalog, location, is_of_system);
}

bool wrappers_is_hotheap(const struct catalog *catalog, uint32_t location) {
    static GRegex *modules;
    const char *path = module_path(catalog, location);
    return path && strstr(path, "libhotheap") && matches(&modules, hotheap_modules, path);
}
