// Timers in C++. Also built with HOTHEAP_NO_TIMERS, and then without any library.
#include <hotheap/timer.h>
#include <string>
#include <unistd.h>

static void fail(int number) {
    HOTHEAP_TIMER(__func__);
    if (number % 2)
        throw number;
}

int main() {
    for (int number = 0; number < 6; number++) {
        try {
            fail(number);
        } catch (int) {
            HOTHEAP_TIMER(std::string("caught\033[31m").c_str());
        }
    }
    hotheap_timer *timer = hotheap_timer_start("sleep");
    usleep(20000);
    hotheap_timer_stop(timer);
    hotheap_timers_print(stdout);
}
