#include "analyze/origins.h"

// What one command or module gives to one site.
struct part {
    const char *name;
    double self, total;
    uint32_t last_sample; // 1 + the last one in `total`, so that a recursive stack counts once
};

// `parts` is the site's list. It is short, and what was added to last stays at its front.
static void add_part(GSList **parts, const char *name, uint32_t sample, double value,
                     bool is_leaf) {
    if (!name)
        return;
    GSList *link = *parts;
    while (link && ((struct part *)link->data)->name != name)
        link = link->next;
    if (!link)
        *parts =
            g_slist_prepend(*parts, g_memdup2(&(struct part){.name = name}, sizeof(struct part)));
    else if (link != *parts)
        *parts = g_slist_concat(link, g_slist_remove_link(*parts, link));
    struct part *part = (*parts)->data;
    part->self += is_leaf ? value : 0;
    part->total += part->last_sample == sample + 1 ? 0 : value;
    part->last_sample = sample + 1;
}

// Frees the list.
static struct origin choose(GSList *parts) {
    struct part best = {0};
    for (GSList *link = parts; link; link = link->next) {
        const struct part *part = link->data;
        if (part->self > best.self || (part->self == best.self && part->total >= best.total))
            best = *part;
    }
    struct origin origin = {best.name, g_slist_length(parts)};
    g_slist_free_full(parts, g_free);
    return origin;
}

struct origins *origins_new(const struct weights *weights) {
    const struct tree *tree = weights->tree;
    const struct catalog *catalog = tree->catalog;
    g_autofree GSList **commands = g_new0(GSList *, tree->site_count);
    g_autofree GSList **modules = g_new0(GSList *, tree->site_count);
    for (uint32_t id = 0; id < weights->measure->length; id++) {
        const struct sample *sample = &catalog->samples[id];
        double value = fabs(weights->measure->samples[id].value);
        bool is_leaf = true;
        for (uint32_t node = sample->node; value != 0 && node != ROOT_NODE;
             node = catalog->nodes[node].parent) {
            uint32_t location = catalog->nodes[node].location, count;
            const char *module = catalog->modules[catalog->locations[location].module].path;
            const uint32_t *sites = tree_location_sites(tree, location, &count);
            for (; count-- > 0; is_leaf = false) {
                add_part(&commands[sites[count]], sample->command, id, value, is_leaf);
                add_part(&modules[sites[count]], module, id, value, is_leaf);
            }
        }
    }
    struct origins *origins = g_new(struct origins, tree->site_count);
    for (uint32_t site = 0; site < tree->site_count; site++)
        origins[site] = (struct origins){choose(commands[site]), choose(modules[site])};
    return origins;
}
