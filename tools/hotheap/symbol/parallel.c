#include "symbol/parallel.h"

#include <glib.h>
#include <stdatomic.h>

enum { MAX_THREADS = 16 };

struct queue {
    char *array;
    size_t count, element_size;
    void (*work)(void *element);
    atomic_size_t next;
};

static void *drain(void *data) {
    struct queue *queue = data;
    for (size_t i; (i = atomic_fetch_add(&queue->next, 1)) < queue->count;)
        queue->work(queue->array + i * queue->element_size);
    return NULL;
}

void parallel_each(void *array, size_t count, size_t element_size, void (*work)(void *element)) {
    struct queue queue = {array, count, element_size, work, 0};
    GThread *threads[MAX_THREADS] = {0};
    size_t wanted = count > 1 ? MIN(MIN(count, MAX_THREADS), g_get_num_processors()) : 1;
    for (size_t i = 1; i < wanted; i++)
        threads[i] = g_thread_try_new("symbols", drain, &queue, NULL);
    drain(&queue);
    for (size_t i = 1; i < wanted; i++)
        if (threads[i])
            g_thread_join(threads[i]);
}
