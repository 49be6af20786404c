#include "analyze/callgraph.h"

#include "analyze/memo.h"

// More calls than this for each site make a tangle, which also takes Graphviz seconds to lay out.
static const double EDGES_PER_NODE = 1.6, SMALL_GRAPH_EDGES = 20;
// What merely passing a value on earns a site, beside one that takes, splits or gathers it.
static const double PASSING_CREDIT = 0.01;
// A way into a module earns as much as a leaf, so that `free` is drawn before its insides.
static const double ENTRY_CREDIT = 2;
// A chain of this many sites that only pass a value on keeps its first and its last few.
enum { LONG_CHAIN = 6, CHAIN_TAIL = 2 };
// Nearly every site reaches every other somehow, so an indirect edge must be this much wider than
// a direct one, or be this part of its callee's widest.
static const double INDIRECT_FACTOR = 10, INDIRECT_PART = 0.5;

struct open_edge {
    struct edge edge;
    uint32_t open; // how often the stack being visited makes the call
};

// A frame of the stack being visited whose site is drawn.
struct step {
    uint32_t node;
    struct open_edge *call; // that led to it, or NULL
};

struct linking {
    const struct weights *weights;
    const bool *drawn; // by site; NULL for all
    GHashTable *edges;
    GArray *steps;
    uint32_t depth;
};

static struct open_edge *find_edge(GHashTable *edges, uint32_t caller, uint32_t callee) {
    struct open_edge *call = g_hash_table_lookup(edges, pair_key(caller, callee));
    if (!call) {
        call = g_memdup2(&(struct open_edge){.edge = {.caller = caller, .callee = callee}},
                         sizeof *call);
        g_hash_table_insert(edges, pair_key(caller, callee), call);
    }
    return call;
}

static bool enter_node(uint32_t node, void *context) {
    struct linking *linking = context;
    const struct weights *weights = linking->weights;
    const struct tree_node *nodes = weights->tree->nodes;
    if (weights->width[node] == 0 && amount_is_empty(weights->total[node]))
        return false;
    if (linking->drawn && !linking->drawn[nodes[node].site])
        return true;

    struct step *steps = memo_cover(linking->steps, linking->depth + 1);
    uint32_t above = linking->depth ? steps[linking->depth - 1].node : ROOT_NODE;
    struct open_edge *call = NULL;
    if (above != ROOT_NODE && nodes[above].site != nodes[node].site) {
        call = find_edge(linking->edges, nodes[above].site, nodes[node].site);
        call->edge.indirect |= above != nodes[node].parent;
        if (call->open++ == 0) {
            amount_add(&call->edge.amount, weights->total[node]);
            call->edge.width += weights->width[node];
        }
    }
    steps[linking->depth++] = (struct step){node, call};
    return true;
}

static void leave_node(uint32_t node, void *context) {
    struct linking *linking = context;
    if (linking->drawn && !linking->drawn[linking->weights->tree->nodes[node].site])
        return;
    struct open_edge *call = g_array_index(linking->steps, struct step, --linking->depth).call;
    if (call)
        call->open--;
}

static int compare_edges(gconstpointer left, gconstpointer right) {
    const struct edge *a = left, *b = right;
    int order = table_compare_values(a->amount.value, b->amount.value);
    if (order)
        return order;
    return pair_key(a->caller, a->callee) < pair_key(b->caller, b->callee) ? -1 : 1;
}

static GArray *link_sites(const struct weights *weights, const bool *drawn) {
    g_autoptr(GHashTable) calls = g_hash_table_new_full(pair_hash, NULL, NULL, g_free);
    g_autoptr(GArray) steps = memo_new(struct step);
    tree_walk(weights->tree, enter_node, leave_node,
              &(struct linking){weights, drawn, calls, steps, 0});

    GArray *edges = g_array_new(FALSE, FALSE, sizeof(struct edge));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, calls);
    for (struct open_edge *call; g_hash_table_iter_next(&iterator, NULL, (gpointer *)&call);)
        if (call->edge.width > 0)
            g_array_append_val(edges, call->edge);
    g_array_sort(edges, compare_edges);
    return edges;
}

// By site, the widest edge into it and out of it, and the sites at their other ends.
struct widest {
    double in, out;
    uint32_t caller, callee;
};

static struct widest *widest_edges(const GArray *edges, uint32_t site_count) {
    struct widest *widest = g_new0(struct widest, site_count);
    for (guint i = 0; i < edges->len; i++) {
        const struct edge *edge = &g_array_index(edges, struct edge, i);
        struct widest *callee = &widest[edge->callee], *caller = &widest[edge->caller];
        if (edge->width > callee->in) {
            callee->in = edge->width;
            callee->caller = edge->caller;
        }
        if (edge->width > caller->out) {
            caller->out = edge->width;
            caller->callee = edge->callee;
        }
    }
    return widest;
}

struct choice {
    const struct site *sites;
    const struct row *rows; // by site
    const struct widest *widest;
};

// Readers find their way from main, and from the functions through which a module is entered.
static bool is_entry(const struct choice *choice, uint32_t site) {
    uint32_t caller = choice->widest[site].caller;
    return g_str_equal(choice->sites[site].name, "main") ||
           (caller && choice->sites[caller].module != choice->sites[site].module);
}

// A reader learns most where a value ends, splits or gathers, and little from a link in a chain.
static double interest(const struct choice *choice, uint32_t site) {
    const struct row *row = &choice->rows[site];
    double splits = row->width - choice->widest[site].out;
    double gathers = row->width - choice->widest[site].in;
    double credit = is_entry(choice, site) ? ENTRY_CREDIT : PASSING_CREDIT;
    return fabs(row->flat.value) + splits + gathers / 2 + credit * row->width;
}

static int compare_interest(gconstpointer left, gconstpointer right, gpointer choice) {
    const struct row *a = left, *b = right;
    return table_compare_values(interest(choice, a->site), interest(choice, b->site));
}

static bool is_link(const struct choice *choice, uint32_t site) {
    return site && interest(choice, site) < 2 * PASSING_CREDIT * choice->rows[site].width;
}

// How many links in a row lie above a site, or below it. Stops counting at LONG_CHAIN.
static int count_links(const struct choice *choice, uint32_t site, bool above) {
    int count = 0;
    for (; count < LONG_CHAIN; count++) {
        site = above ? choice->widest[site].caller : choice->widest[site].callee;
        if (!is_link(choice, site))
            break;
    }
    return count;
}

static bool is_inside_long_chain(const struct choice *choice, uint32_t site) {
    int above = count_links(choice, site, true), below = count_links(choice, site, false);
    return is_link(choice, site) && above > 0 && below >= CHAIN_TAIL &&
           above + 1 + below >= LONG_CHAIN;
}

static void choose_rows(GArray *rows, const struct weights *weights, const struct row *all,
                        uint32_t most) {
    g_autoptr(GArray) edges = link_sites(weights, NULL);
    g_autofree struct widest *widest = widest_edges(edges, weights->tree->site_count);
    struct choice choice = {weights->tree->sites, all, widest};
    guint kept = 0;
    for (guint i = 0; i < rows->len; i++)
        if (!is_inside_long_chain(&choice, g_array_index(rows, struct row, i).site))
            g_array_index(rows, struct row, kept++) = g_array_index(rows, struct row, i);
    g_array_set_size(rows, kept);
    g_array_sort_with_data(rows, compare_interest, &choice);
    g_array_set_size(rows, MIN(kept, most));
}

static int compare_flat(gconstpointer left, gconstpointer right) {
    const struct row *a = left, *b = right;
    int order = table_compare_values(a->flat.value, b->flat.value);
    return order ? order : table_compare_widths(a, b);
}

// Drops the narrow edges, but never the widest way into a site or out of it.
static void trim_edges(struct callgraph *graph, double least, uint32_t site_count) {
    GArray *edges = graph->edges;
    g_autofree struct widest *widest = widest_edges(edges, site_count);
    guint kept = 0;
    for (guint i = 0; i < edges->len; i++) {
        struct edge edge = g_array_index(edges, struct edge, i);
        bool wide =
            edge.width >= least && (!edge.indirect || edge.width >= INDIRECT_FACTOR * least ||
                                    edge.width >= INDIRECT_PART * widest[edge.callee].in);
        bool fits = i < SMALL_GRAPH_EDGES + EDGES_PER_NODE * graph->rows->len;
        if (least == 0 || (wide && fits) || edge.width == widest[edge.callee].in ||
            edge.width == widest[edge.caller].out)
            g_array_index(edges, struct edge, kept++) = edge;
    }
    g_array_set_size(edges, kept);
}

struct callgraph *callgraph_new(const struct weights *weights,
                                const struct callgraph_limits *limits) {
    static const struct callgraph_limits none;
    if (!limits)
        limits = &none;
    uint32_t site_count = weights->tree->site_count, with_value = 0;
    double whole = weights->width[ROOT_NODE];
    g_autofree struct row *all = table_by_site(weights);
    struct callgraph *graph = g_new0(struct callgraph, 1);
    graph->rows = g_array_new(FALSE, FALSE, sizeof(struct row));
    for (uint32_t site = 1; site < site_count; site++) {
        with_value += all[site].width > 0;
        if (all[site].width > 0 && all[site].width >= limits->node_fraction * whole)
            g_array_append_val(graph->rows, all[site]);
    }
    if (limits->node_count)
        choose_rows(graph->rows, weights, all, limits->node_count);
    g_array_sort(graph->rows, compare_flat);
    graph->sites_left_out = with_value - graph->rows->len;

    g_autofree bool *drawn = g_new0(bool, site_count);
    for (guint i = 0; i < graph->rows->len; i++)
        drawn[g_array_index(graph->rows, struct row, i).site] = true;
    graph->edges = link_sites(weights, drawn);
    trim_edges(graph, limits->edge_fraction * whole, site_count);
    return graph;
}

void callgraph_free(struct callgraph *graph) {
    if (!graph)
        return;
    g_array_unref(graph->rows);
    g_array_unref(graph->edges);
    g_free(graph);
}
