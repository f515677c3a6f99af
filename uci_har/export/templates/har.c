/* An activity recogniser, written by uci-har {{ version }}. {{ name }}.h says how to use it.
 *
 * The constants and the arithmetic were generated from an ONNX graph by emx-onnx-cgen.
 * har_init and har_push are at the end.
 */
#include <math.h>
#include <string.h>

#include "{{ name }}.h"

#ifdef __FAST_MATH__
#error "-ffast-math would hide NaN from the recogniser. Build this file without it."
#endif

{{ operators }}

{{ function }}

const char *const har_activity_names[HAR_ACTIVITIES] = {
{% for activity in activities %}
    {{ activity | literal }},
{% endfor %}
};

const char *const har_class_names[HAR_CLASSES] = {
{% for class in spec.classes %}
    {{ class | literal }},
{% endfor %}
};

void har_init(har_recogniser *har) {
    memset(har, 0, sizeof *har);
}

int har_push(har_recogniser *har, const float *acceleration, const float *gyroscope,
             har_answer *answer) {
    float activity, unknown, steps;

    for (int axis = 0; axis < 3; ++axis) {
        har->samples[har->count][axis] = acceleration ? acceleration[axis] : 0.0f;
        har->samples[har->count][3 + axis] = gyroscope ? gyroscope[axis] : 0.0f;
    }
    if (++har->count < HAR_WINDOW) {
        return 0;
    }

    recognise(har, (const float (*)[6])har->samples, har->state, &activity, &answer->probability,
              &unknown, &steps, &answer->probabilities, har->next_state);
    answer->activity = (har_activity)activity;
    answer->unknown = (int)unknown;
    answer->steps = (int)steps;

    memcpy(har->state, har->next_state, sizeof har->state);
    har->count -= HAR_STRIDE;
    memmove(har->samples, har->samples + HAR_STRIDE, har->count * sizeof har->samples[0]);
    return 1;
}
