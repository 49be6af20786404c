// Built twice, with the same instructions at the same places but different frames.
void plugin_was_loaded(char **argv) __attribute__((weak));

__attribute__((constructor)) static void announce(int argc, char **argv) {
    (void)argc;
    if (plugin_was_loaded)
        plugin_was_loaded(argv);
}

__attribute__((noinline)) static void NAME(void (*function)(void)) {
    char room[FRAME_SIZE];
    __asm__ volatile("" : : "r"(room) : "memory");
    function();
}

void call_back(void (*function)(void)) {
    NAME(function);
}
