// With SVE and without a frame pointer, the size of this frame depends on the vector length.
#include "stacks/cases.h"

#include <arm_sve.h>

static OPAQUE svint8_t keep_vector(svint8_t vector) {
    ENTER();
    check_here();
    LEAVE();
    return vector;
}

static OPAQUE void call_with_vector(void) {
    ENTER();
    keep_vector(svdup_s8(1));
    LEAVE();
}

int main(void) {
    static struct truth main_truth;
    truth = &main_truth;
    hh_stacks_start();
    wander(11, 10, 100, call_with_vector);
}
