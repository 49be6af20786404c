#include "record/processes.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "model/intern.h"
#include "model/range_map.h"
#include "record/generated_code.h"
#include "record/procfs.h"

struct processes {
    struct code *code;
    bool (*filter)(pid_t, void *);
    void *filter_context;
    GHashTable *by_pid; // each process lives as long as it has a thread
    GHashTable *threads;
    uint64_t batch;
    uint64_t losses; // after each, records may be missing and /proc is read again
};

static void free_thread(void *data) {
    struct thread *thread = data;
    struct process *process = thread->process;
    g_free(thread);
    if (--process->thread_count)
        return;
    void *key = GINT_TO_POINTER(process->pid);
    if (g_hash_table_lookup(process->owner->by_pid, key) == process)
        g_hash_table_remove(process->owner->by_pid, key);
    g_clear_pointer(&process->generated, generated_code_free);
    g_tree_unref(process->mappings);
    g_free(process);
}

struct processes *processes_new(struct code *code, bool (*filter)(pid_t, void *), void *context) {
    struct processes *processes = g_new(struct processes, 1);
    *processes = (struct processes){
        .code = code,
        .filter = filter,
        .filter_context = context,
        .by_pid = g_hash_table_new(NULL, NULL),
        .threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread),
        .losses = 1,
    };
    return processes;
}

void processes_free(struct processes *processes) {
    g_hash_table_unref(processes->threads);
    g_hash_table_unref(processes->by_pid);
    g_free(processes);
}

bool processes_contain(const struct processes *processes, pid_t pid) {
    return g_hash_table_contains(processes->by_pid, GINT_TO_POINTER(pid));
}

static void add_mapping(struct process *process, const struct mapping *mapping) {
    range_map_add(process->mappings,
                  (struct address_range){mapping->start, mapping->limit,
                                         mapping->start - mapping->offset,
                                         code_file(process->owner->code, mapping)});
}

static void read_process(struct process *process, pid_t tid) {
    process->losses_seen = process->owner->losses;
    process->name = procfs_name(process->pid) ?: process->name;
    // Through the thread, because a leader that has ended shows no memory.
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", tid);
    g_autofree char *program = g_file_read_link(link, NULL), *maps = procfs_read(tid, "maps");
    char *rest = maps;
    for (char *line; (line = strsep(&rest, "\n"));) {
        struct mapping mapping = {0};
        int path = 0;
        sscanf(line, "%" SCNx64 "-%" SCNx64 " %*c%*cx%*c %" SCNx64 " %*s %" SCNu64 " %n",
               &mapping.start, &mapping.limit, &mapping.offset, &mapping.inode, &path);
        mapping.path = line + path;
        mapping.is_program = !g_strcmp0(mapping.path, program);
        if (path)
            add_mapping(process, &mapping);
    }
}

static struct process *add_process(struct processes *processes, pid_t pid,
                                   const struct process *parent) {
    struct process *process = g_new(struct process, 1);
    *process = (struct process){
        .owner = processes,
        .pid = pid,
        .name = parent ? parent->name : "[unknown]",
        .wanted = !processes->filter || processes->filter(pid, processes->filter_context),
        .mappings = parent ? range_map_copy(parent->mappings) : range_map_new(),
        .losses_seen = parent ? parent->losses_seen : 0,
    };
    g_hash_table_insert(processes->by_pid, GINT_TO_POINTER(pid), process);
    return process;
}

static struct thread *add_thread(struct process *process, pid_t tid, const char *name) {
    struct thread *thread = g_new(struct thread, 1);
    *thread = (struct thread){.process = process, .name = name};
    process->thread_count++;
    g_hash_table_insert(process->owner->threads, GINT_TO_POINTER(tid), thread);
    return thread;
}

struct thread *processes_thread(struct processes *processes, pid_t pid, pid_t tid) {
    struct thread *thread = g_hash_table_lookup(processes->threads, GINT_TO_POINTER(tid));
    if (!thread || thread->process->pid != pid) {
        struct process *process = g_hash_table_lookup(processes->by_pid, GINT_TO_POINTER(pid))
                                      ?: add_process(processes, pid, NULL);
        thread = add_thread(process, tid, procfs_name(tid) ?: process->name);
    }
    if (thread->process->losses_seen != processes->losses)
        read_process(thread->process, tid);
    return thread;
}

static void follow_fork(struct processes *processes, const struct task_fields *task) {
    struct thread *parent =
        processes_thread(processes, (pid_t)task->parent_pid, (pid_t)task->parent_tid);
    struct process *process = parent->process;
    if (task->pid != task->parent_pid) {
        process = add_process(processes, (pid_t)task->pid, process);
        process->name = parent->name;
    }
    add_thread(process, (pid_t)task->tid, parent->name);
}

static void follow_name(struct processes *processes, const struct name_fields *fields, bool exec) {
    struct thread *thread = processes_thread(processes, (pid_t)fields->pid, (pid_t)fields->tid);
    struct process *process = thread->process;
    thread->name = intern(fields->name);
    if (fields->tid == fields->pid)
        process->name = thread->name;
    if (exec) {
        g_tree_remove_all(process->mappings);
        g_clear_pointer(&process->generated, generated_code_free);
    }
}

static void follow_mapping(struct processes *processes, const struct mapping_fields *fields) {
    struct process *process =
        processes_thread(processes, (pid_t)fields->pid, (pid_t)fields->tid)->process;
    add_mapping(process, &(struct mapping){
                             .start = fields->start,
                             .limit = fields->start + fields->length,
                             .offset = fields->offset,
                             .inode = fields->inode,
                             .inode_generation = fields->inode_generation,
                             .path = fields->path,
                             .is_program = g_tree_nnodes(process->mappings) == 0,
                         });
}

void processes_follow(struct processes *processes, const struct record *record) {
    const void *body = record->body;
    switch (record->header.type) {
    case PERF_RECORD_FORK:
        follow_fork(processes, body);
        break;
    case PERF_RECORD_EXIT:
        g_hash_table_remove(processes->threads,
                            GUINT_TO_POINTER(((const struct task_fields *)body)->tid));
        break;
    case PERF_RECORD_COMM:
        follow_name(processes, body, record->header.misc & PERF_RECORD_MISC_COMM_EXEC);
        break;
    case PERF_RECORD_MMAP2:
        follow_mapping(processes, body);
        break;
    case PERF_RECORD_LOST:
        processes->losses++;
        break;
    default:
        break;
    }
}

void processes_begin_batch(struct processes *processes) {
    processes->batch++;
}

void processes_catch_up(struct processes *processes) {
    GHashTableIter each;
    g_hash_table_iter_init(&each, processes->by_pid);
    for (void *value; g_hash_table_iter_next(&each, NULL, &value);) {
        struct process *process = value;
        if (process->generated)
            generated_code_catch_up(process->generated);
    }
}

struct site *process_site(struct process *process, uint64_t address, bool certain) {
    struct code *code = process->owner->code;
    const struct address_range *mapping = range_map_find(process->mappings, address);
    if (!mapping && !certain)
        return NULL;
    struct site *site = NULL;
    if (mapping && mapping->value)
        site = code_file_site(code, mapping->value, process->pid, address - mapping->bias, address);
    if (site)
        return site;
    if (!process->generated)
        process->generated = generated_code_new(code, process->pid);
    return generated_code_site(process->generated, address, process->owner->batch);
}
