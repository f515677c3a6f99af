/* An activity recogniser, written by uci-har {{ version }}. It uses no heap and no global state.
 *
 * Call har_init, then give har_push each sample, at HAR_RATE samples a second. After a pause in
 * the samples, call har_init again.
 *
 * One call of har_push in HAR_STRIDE runs the whole network, so call it from a task or the main
 * loop, not from an interrupt handler.
 *
 * Flash: {{ flash }}, without the C library.
 * RAM: {{ ram }} for one har_recogniser, and a little stack.
 */
#ifndef HAR_H
#define HAR_H

#ifdef __cplusplus
extern "C" {
typedef bool har_truth;
#else
typedef _Bool har_truth;
#endif

#define HAR_RATE {{ spec.sample_rate | float }}f /* samples a second */
#define HAR_WINDOW {{ spec.window }} /* samples in a window */
#define HAR_STRIDE {{ spec.stride }} /* samples from one answer to the next */
#define HAR_CLASSES {{ spec.classes | length }}
#define HAR_ACTIVITIES {{ activities | length }}

typedef enum {
{% for identifier in identifiers %}
    HAR_IS_{{ identifier }}{{ "," if not loop.last }}
{% endfor %}
} har_activity;

/* In UTF-8. The activities are the network's classes, and the answers that it has besides. */
extern const char *const har_activity_names[HAR_ACTIVITIES];
extern const char *const har_class_names[HAR_CLASSES];

typedef struct {
    har_activity activity; /* smoothed over the windows so far */
    float probability; /* of that activity, or 0 if it is unknown */
    int unknown; /* 1 for an unfamiliar movement, or a window with a broken sample */
    int steps; /* counted since the last answer; each about two seconds after it was taken */
    float probabilities[HAR_CLASSES]; /* of this window alone, in the order of har_class_names */
} har_answer;

/* All the memory that it needs. Make it static, as it is too large for most stacks. */
typedef struct {
    float samples[HAR_WINDOW][6];
    int count;
    float state[{{ state }}], next_state[{{ state }}];
{% for kind, arena, length in arenas %}
    {{ kind }} {{ arena }}[{{ length }}];
{% endfor %}
} har_recogniser;

void har_init(har_recogniser *har);

/* Add a sample. If it completes a window, this fills in the answer and returns 1; otherwise 0.
 *
 * acceleration: x, y and z in g, with gravity. A device that lies face up reads +1 on z.
 * gyroscope: x, y and z in rad/s. Give NULL for a sensor that is not there.
 * This model needs {{ needed }}.
 * Without that, every answer is unknown.
 */
int har_push(har_recogniser *har, const float *acceleration, const float *gyroscope,
             har_answer *answer);

#ifdef __cplusplus
}
#endif

#endif
