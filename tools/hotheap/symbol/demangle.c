#include "symbol/demangle.h"

#include <glib.h>
#include <libiberty/demangle.h>
#include <setjmp.h>

// The demangler's stack grows with the symbol, and back references can make its output exponential.
enum { MAX_SYMBOL_LENGTH = 16 << 10, MAX_NAME_LENGTH = 256 << 10 };

#define ANONYMOUS "(anonymous namespace)"

struct output {
    GString *text;
    jmp_buf too_long;
};

static void append_piece(const char *piece, size_t length, void *data) {
    struct output *output = data;
    if (output->text->len > MAX_NAME_LENGTH)
        longjmp(output->too_long, 1);
    g_string_append_len(output->text, piece, (gssize)length);
}

typedef int demangler(const char *, int, demangle_callbackref, void *);

static bool try_demangler(demangler *demangle, const char *symbol, int options, GString *text) {
    struct output output = {.text = g_string_truncate(text, 0)};
    if (setjmp(output.too_long))
        return false;
    return demangle(symbol, options, append_piece, &output);
}

// Cuts off what compilers add to the copies and pieces of a function. Other dots stay: Go and JIT
// names have them.
static void cut_clone_suffix(char *symbol) {
    static const char *const suffixes[] = {"cold",     "isra", "part",   "constprop",
                                           "lto_priv", "llvm", "__uniq", "localalias"};
    char *end = symbol + strlen(symbol);
    for (char *dot; (dot = memrchr(symbol, '.', end - symbol)) && dot > symbol; end = dot) {
        size_t length = end - dot - 1, i = 0;
        while (i < G_N_ELEMENTS(suffixes) &&
               (strlen(suffixes[i]) != length || memcmp(dot + 1, suffixes[i], length) != 0))
            i++;
        if (i < G_N_ELEMENTS(suffixes))
            *dot = '\0';
        else if (strspn(dot + 1, "0123456789") < length)
            return;
    }
}

static bool is_word(char c) {
    return g_ascii_isalnum(c) || c == '_';
}

// The length of `operator<<` or the like at `at`, whose brackets have no partners; or 0.
static size_t operator_length(const char *name, const char *at) {
    static const char *const symbols[] = {"()", "[]", "<=>", "<<=", ">>=", "->*", "<<",
                                          ">>", "<=", ">=",  "->",  "<",   ">"};
    if (*at != 'o' || !g_str_has_prefix(at, "operator") || (at > name && is_word(at[-1])))
        return 0;
    for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++)
        if (g_str_has_prefix(at + strlen("operator"), symbols[i]))
            return strlen("operator") + strlen(symbols[i]);
    return 0;
}

// The character after the bracket that closes the one at `at`, or NULL. Inside parentheses `<` and
// `>` may compare; outside them they do so only between two, as in `(a)<(b)`.
static const char *skip_brackets(const char *name, const char *at) {
    int angles = 0, others = 0;
    for (const char *open = at; *at; at++) {
        size_t word = operator_length(name, at);
        size_t symbols = at > open && at[-1] == ')' ? strspn(at, "<>=") : 0;
        if (word || (symbols && at[symbols] == '(' && (*at == '<' || at[1] == '=')))
            at += MAX(word, symbols) - 1;
        else if (*at == '(' || *at == '[' || *at == '{')
            others++;
        else if (*at == ')' || *at == ']' || *at == '}')
            others--;
        else if (*at == '<' && others == 0)
            angles++;
        else if (*at == '>' && others == 0 && at[-1] != '-')
            angles--;
        if (angles <= 0 && others <= 0)
            return at + 1;
    }
    return NULL;
}

static const char *skip_qualifiers(const char *at) {
    static const char *const qualifiers[] = {" const", " volatile", " &&", " &"};
    for (size_t i = 0; i < G_N_ELEMENTS(qualifiers); i++)
        if (g_str_has_prefix(at, qualifiers[i]))
            at += strlen(qualifiers[i]);
    return at;
}

// Drops template arguments, parameters, ABI tags and a return type. False if brackets do not match.
static bool shorten_cpp(const char *name, GString *text) {
    bool in_operator = false, has_parameters = false;
    size_t start = 0;
    for (const char *at = name; *at;) {
        size_t kept =
            g_str_has_prefix(at, ANONYMOUS) ? strlen(ANONYMOUS) : operator_length(name, at);
        in_operator |= g_str_has_prefix(at, "operator");
        if (kept) {
            g_string_append_len(text, at, (gssize)kept);
            at += kept + g_str_has_prefix(at + kept, " <");
        } else if (at > name && (*at == '<' || *at == '(' || g_str_has_prefix(at, "[abi:"))) {
            has_parameters |= *at == '(';
            if (!(at = skip_brackets(name, at)))
                return false;
            at = skip_qualifiers(at);
        } else {
            if (*at == ' ' && !in_operator && !has_parameters && !memchr(text->str, '{', text->len))
                start = text->len + 1;
            g_string_append_c(text, *at++);
        }
    }
    if (has_parameters && !strstr(text->str, "thunk to ") && !strstr(text->str, " for "))
        g_string_erase(text, 0, (gssize)start);
    return true;
}

// Drops generic arguments but keeps `<Type as Trait>`. `<Type>::method` becomes `Type::method`,
// as in the older mangling.
static bool shorten_rust(const char *name, GString *text) {
    for (const char *at = name; *at;) {
        bool turbofish = g_str_has_prefix(at, "::<") && !g_str_has_prefix(at, "::<impl ");
        if (!turbofish && !(*at == '<' && at > name && is_word(at[-1])))
            g_string_append_c(text, *at++);
        else if (!(at = skip_brackets(name, turbofish ? at + 2 : at)))
            return false;
    }
    size_t type = text->len ? strcspn(text->str + 1, "<> ") + 1 : 0;
    if (text->str[0] == '<' && g_ascii_isalpha(text->str[1]) && text->str[type] == '>')
        g_string_erase(g_string_erase(text, (gssize)type, 1), 0, 1);
    return true;
}

// Whether a name that is not mangled reads as C++: `ns::f<int>`, `f<int>` or `f(int)`.
static bool looks_like_cpp(const char *name) {
    size_t head = strcspn(name, "<(");
    return strstr(name, "::")
               ? !strchr(name, '/') && !strchr(name, ';')
               : head > 0 && name[head] && is_word(name[head - 1]) && !strpbrk(name, ".:/");
}

char *demangle_symbol(const char *symbol, bool full) {
    bool stub = g_str_has_suffix(symbol, "@plt");
    g_autofree char *bare = g_strndup(symbol, strlen(symbol) - (stub ? strlen("@plt") : 0));
    cut_clone_suffix(bare);

    g_autoptr(GString) name = g_string_new(NULL);
    bool mangled = bare[0] == '_' && strlen(bare) <= MAX_SYMBOL_LENGTH;
    bool rust = mangled && try_demangler(rust_demangle_callback, bare, 0, name);
    // Where the parameters defeat the demangler, the name alone may not.
    int options = DMGL_ANSI | DMGL_NO_RECURSE_LIMIT | DMGL_RET_DROP;
    bool cpp =
        mangled && !rust &&
        ((full && try_demangler(cplus_demangle_v3_callback, bare, options | DMGL_PARAMS, name)) ||
         try_demangler(cplus_demangle_v3_callback, bare, options, name));
    if (!rust && !cpp) {
        g_string_assign(name, bare);
        rust = bare[0] == '<' && strstr(bare, ">::");
        cpp = !rust && looks_like_cpp(bare);
    }

    GString *shown = g_string_new(NULL);
    bool shortened =
        !full && (rust ? shorten_rust(name->str, shown) : cpp && shorten_cpp(name->str, shown));
    if (!shortened || shown->len == 0)
        g_string_assign(shown, name->str);
    return g_string_free(g_string_append(shown, stub ? "@plt" : ""), false);
}
