// Leaked memory is never given back, so the test is on the floor: at each point, the least that
// is live then or at any later time. Teeth and bursts leave the floor alone, and a leak lifts it.
#include "analyze/growth.h"

enum {
    RISES_NEEDED = 3,
    // Noise lifts the floor too, by up to the size of its falls.
    GAIN_PER_FALL = 3,
    // A container that doubles waits twice as long for each step as for the one before.
    PAUSE_GROWTH = 2,
    // A rise below this part of an even step is a level curve's creep.
    CREEP_DIVISOR = 8,

    FEWEST_TROUGHS = 6,
    // Growth of this many samples goes unseen one time in twenty.
    SAMPLES_MISSED = 3,
    // Hundreds of stacks are tried, so the 95% interval would let several through.
    LUCKY_DEVIATIONS = 3,
};

struct shape {
    uint32_t last; // point
    double floor[TREND_POINTS];
    double fall; // the most that was given back
};

static struct shape find_shape(const double *points, uint32_t count) {
    struct shape shape = {.last = count - 1};
    double least = INFINITY;
    for (uint32_t i = count; i-- > 0;) {
        shape.floor[i] = least = MIN(least, points[i]);
        if (i >= count / GROWTH_START_UP_DIVISOR)
            shape.fall = MAX(shape.fall, points[i] - least);
    }
    return shape;
}

// What the floor gains after a part of the series, which is less than the whole.
static double gain_after(const struct shape *shape, double part) {
    double position = part * shape->last;
    const double *before = &shape->floor[(uint32_t)position];
    return shape->floor[shape->last] - before[0] - fmod(position, 1) * (before[1] - before[0]);
}

// Whether the floor has risen several times, and has not since paused for unusually long.
static bool still_steps_up(const struct shape *shape, double grain) {
    uint32_t last = shape->last, rises = 0, last_rise = 0, longest_pause = 0;
    double step = MAX(shape->fall, gain_after(shape, 0.25) / (CREEP_DIVISOR * last));
    for (uint32_t i = 1; i <= last; i++) {
        if (shape->floor[i] - shape->floor[last_rise] > step) {
            if (rises++ > 0)
                longest_pause = MAX(longest_pause, i - last_rise);
            last_rise = i;
        }
    }
    uint32_t quiet = last - last_rise;
    if (rises < MIN(RISES_NEEDED, last))
        return false;
    double due = quiet * (shape->floor[last] - shape->floor[0]) / last_rise;
    if (due < SAMPLES_MISSED * grain)
        return true;
    // After growth at every point, even two flat ones are a change.
    return longest_pause <= 1 && rises > RISES_NEEDED ? quiet <= 1
                                                      : quiet <= PAUSE_GROWTH * longest_pause;
}

// Steady growth gains twice as much in the second half as in the second quarter, and growth that
// levels off gains less.
static bool keeps_rising(const struct shape *shape, double least_gain, double grain) {
    double gain = gain_after(shape, 0.25), late_gain = gain_after(shape, 0.5);
    return gain > MAX(least_gain, GAIN_PER_FALL * shape->fall) && late_gain >= gain - late_gain &&
           still_steps_up(shape, grain);
}

bool growth_is_leak(const struct trend *trend, uint32_t count, double grain) {
    if (trend->growth.value <= 0 || amount_is_noise(trend->growth))
        return false;
    struct shape shape = find_shape(trend->points, count);
    // Where blocks come and go, each dump draws new samples, and the last may just be lucky.
    double luck = shape.fall > 0 ? LUCKY_DEVIATIONS * sqrt(trend->growth.variance) : 0;
    if (keeps_rising(&shape, luck, grain))
        return true;

    // A leak may lie under teeth that are taller than its steps: follow the troughs alone.
    for (uint32_t fewer = count / 2; shape.fall > 0 && fewer >= FEWEST_TROUGHS;
         fewer -= fewer / 3) {
        double troughs[TREND_POINTS];
        for (uint32_t i = 0; i < fewer; i++)
            troughs[i] = INFINITY;
        for (uint32_t i = 0; i < count; i++)
            troughs[i * fewer / count] = MIN(troughs[i * fewer / count], trend->points[i]);
        struct shape coarse = find_shape(troughs, fewer);
        // So few points cannot show a pause, so the last quarter must gain half of its due.
        if (keeps_rising(&coarse, MAX(shape.fall, luck), grain) &&
            6 * gain_after(&coarse, 0.75) > gain_after(&coarse, 0.25))
            return true;
    }
    return false;
}
