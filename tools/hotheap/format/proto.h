// What the reader and the writer of profile.proto agree on.
#pragma once

#include <pprof.pb-c.h>

// The keys of the labels that carry a sample's fields.
#define LABEL_THREAD "thread"
#define LABEL_COMMAND "command"
#define LABEL_LABEL "label"
#define LABEL_CUT "cut_stack"

// A comment that begins so is one of the profile's notes.
#define NOTE_PREFIX "note: "
