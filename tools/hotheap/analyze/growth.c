// Leaked memory is never given back, so the test is on the floor: at each point, the least that
// is live then or at any later time. Teeth and bursts leave the floor alone, and a leak lifts it.
#include "analyze/growth.h"

enum {
    RISES_NEEDED = 3,
    FEWEST_COARSE_POINTS = 6,
    // A container that doubles waits twice as long for each step as for the one before.
    PAUSE_GROWTH = 2,
    // A rise below this part of an even step is a level curve's creep.
    CREEP_DIVISOR = 8,
};

struct shape {
    double floor[TREND_POINTS];
    double fall; // the most that was given back, after the first quarter with its start-up bursts
};

static struct shape find_shape(const double *points, uint32_t count) {
    struct shape shape = {.fall = 0};
    double least = INFINITY;
    for (uint32_t i = count; i-- > 0;) {
        shape.floor[i] = least = MIN(least, points[i]);
        if (i >= count / 4)
            shape.fall = MAX(shape.fall, points[i] - least);
    }
    return shape;
}

static double floor_at(const struct shape *shape, double position) {
    uint32_t before = (uint32_t)position;
    return shape->floor[before] +
           (position - before) * (shape->floor[before + 1] - shape->floor[before]);
}

// `least_gain` is what the floor must gain after the first quarter.
static bool keeps_rising(const double *points, uint32_t count, double least_gain) {
    struct shape shape = find_shape(points, count);
    uint32_t last = count - 1;
    double end = shape.floor[last];
    double quarter = floor_at(&shape, last / 4.0), half = floor_at(&shape, last / 2.0);
    // Steady growth gains twice as much in the second half as in the second quarter.
    if (end - quarter <= least_gain || end - half < half - quarter)
        return false;

    // Only a rise that is larger than any fall counts.
    double step = MAX(shape.fall, (end - quarter) / (CREEP_DIVISOR * last));
    uint32_t rises = 0, last_rise = 0, longest_pause = 0;
    for (uint32_t i = 1; i <= last; i++) {
        if (shape.floor[i] - shape.floor[last_rise] > step) {
            if (rises++ > 0)
                longest_pause = MAX(longest_pause, i - last_rise);
            last_rise = i;
        }
    }
    uint32_t quiet = last - last_rise;
    return rises >= MIN(RISES_NEEDED, last) && quiet <= PAUSE_GROWTH * longest_pause &&
           (quiet == 0 || 2 * quiet < last) &&
           (quiet <= 1 || longest_pause > 1 || 4 * quiet < last);
}

bool growth_is_leak(const struct trend *trend, uint32_t count) {
    if (trend->growth.value <= 0 || amount_is_noise(trend->growth))
        return false;
    if (keeps_rising(trend->points, count, 0))
        return true;

    // A leak may lie under teeth that are taller than its steps: follow the troughs alone.
    double fall = find_shape(trend->points, count).fall;
    for (uint32_t fewer = count / 2; fall > 0 && fewer >= FEWEST_COARSE_POINTS;
         fewer -= fewer / 3) {
        double troughs[TREND_POINTS];
        for (uint32_t i = 0; i < fewer; i++)
            troughs[i] = INFINITY;
        for (uint32_t i = 0; i < count; i++)
            troughs[i * fewer / count] = MIN(troughs[i * fewer / count], trend->points[i]);
        if (keeps_rising(troughs, fewer, fall / 2))
            return true;
    }
    return false;
}
