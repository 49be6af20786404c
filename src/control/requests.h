// What the words that arrive on the control socket do.
#pragma once

#include "profile/output.h"
#include "profile/place.h"

// The head is "ok SIZE\n", "file PATH\n" or "error REASON\n". Only the first has a body.
struct hh_reply {
    char head[HH_PATH_ROOM + 16];
    size_t head_size;
    struct hh_bytes body;
};

// Returns false, without a reply, for a request that has begun to sample the CPU for its client.
// Takes over `file`, the descriptor that came with the request, which may be negative.
bool hh_request_run(const char *request, int file, struct hh_reply *reply);
// Ends that. `reply` is NULL if the client has gone.
void hh_request_end_sampling(struct hh_reply *reply);
