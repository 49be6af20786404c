// The place where everything to do with files happens: one job at a time, on a stack of its own,
// with signals blocked. So a job may be started from anywhere, and may use a large stack.
#pragma once

#include "base/compiler.h"

// Before the first job; may be repeated.
void hh_writer_start(void);

// False if the job was not run: the writer is busy and `wait` is not set, or this is a child that
// was made without fork's handlers and so shares or has copied its parent's state.
bool hh_writer_run(void (*job)(void *argument), void *argument, bool wait);

// Whether this is the process that the writer works for, rather than such a child.
bool hh_writer_is_ours(void);

// In a forked child. Forgets a job that another thread was running.
void hh_writer_after_fork(void);
