// Pointers that are not ours. Code that bypasses us, such as a plug-in loaded with RTLD_DEEPBIND,
// gets blocks from glibc's malloc and may hand them to the program: those go back to glibc.
// Any other pointer stops the program with a message.
#pragma once

#include "base/compiler.h"

HH_COLD void hh_foreign_free(void *block);
HH_COLD size_t hh_foreign_size(void *block);
