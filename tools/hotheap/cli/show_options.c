#include "cli/show_options.h"

struct show_settings show_settings = {.limit = -1};

static gboolean set_order(G_GNUC_UNUSED const char *option, const char *value,
                          G_GNUC_UNUSED gpointer data, GError **error) {
    if (!value || !g_ascii_strcasecmp(value, "children") || !g_ascii_strcasecmp(value, "cum")) {
        show_settings.order = ORDER_BY_CUM;
    } else if (!g_ascii_strcasecmp(value, "self") || !g_ascii_strcasecmp(value, "flat")) {
        show_settings.order = ORDER_BY_FLAT;
    } else {
        command_usage_error(error, "cannot sort by '%s'; choose self or children", value);
        return FALSE;
    }
    return TRUE;
}

static gboolean set_limit(G_GNUC_UNUSED const char *option, const char *value,
                          G_GNUC_UNUSED gpointer data, GError **error) {
    guint64 limit;
    if (!g_ascii_string_to_unsigned(value, 10, 0, G_MAXINT, &limit, NULL)) {
        command_usage_error(error, "-n takes a number of rows, or 0 for all, not '%s'", value);
        return FALSE;
    }
    show_settings.limit = (int)limit;
    return TRUE;
}

const OptionGroup limit_options = {"Options", (const GOptionEntry[]){
                                                  {"rows", 'n', 0, G_OPTION_ARG_CALLBACK, set_limit,
                                                   "List this many; 0 for all", "N"},
                                                  G_OPTION_ENTRY_NULL,
                                              }};

const OptionGroup json_options = {
    "Options",
    (const GOptionEntry[]){
        {"json", 0, 0, G_OPTION_ARG_NONE, &show_settings.json, "Print every row as JSON", NULL},
        G_OPTION_ENTRY_NULL,
    }};

const OptionGroup order_options = {"Options",
                                   (const GOptionEntry[]){
                                       {"sort", 0, 0, G_OPTION_ARG_CALLBACK, set_order,
                                        "self (the default) or children", "COLUMN"},
                                       {"cum", 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK,
                                        set_order, "The same as --sort=children", NULL},
                                       G_OPTION_ENTRY_NULL,
                                   }};
