// Our wrappers satisfy every reference to these functions of libc.a, so a fully static link would
// leave them out. Naming a neighbour in the same object file pulls each in, and without a use of
// the name a dynamic link does not miss it.
__asm__(".globl __pthread_create_2_1, __execvpex");
